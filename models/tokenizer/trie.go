package tokenizer

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// An entry is a token and its id.
type entry struct {
	token string
	id    int32
}

// A trie finds the tokens that a text begins with. The children of a node lie side by side, so one search of their
// labels finds the next.
type trie struct {
	nodes  []trieNode
	labels []byte     // the byte that leads to each node
	first  [256]int32 // the children of the root, which has the most
}

type trieNode struct {
	childrenStart, childrenEnd int32
	id                         int32 // of the token that ends here, or noToken
}

const (
	root    = 0
	noNode  = -1
	noToken = -1
)

// newTrie reorders the entries. Of equal tokens, the one with the highest id counts.
func newTrie(entries []entry) *trie {
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(strings.Compare(a.token, b.token), cmp.Compare(a.id, b.id)) })
	size := countNodes(entries)
	t := &trie{nodes: make([]trieNode, 1, size), labels: make([]byte, 1, size)}

	// A task is a node that has yet to get its children, and the entries that begin with its depth bytes.
	type task struct {
		node, depth int
		entries     []entry
	}
	for stack := []task{{root, 0, entries}}; len(stack) > 0; {
		next := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		node, rest := trieNode{childrenStart: int32(len(t.nodes)), id: noToken}, next.entries
		for ; len(rest) > 0 && len(rest[0].token) == next.depth; rest = rest[1:] {
			node.id = rest[0].id
		}
		for len(rest) > 0 {
			label, n := rest[0].token[next.depth], 1
			for n < len(rest) && rest[n].token[next.depth] == label {
				n++
			}
			stack = append(stack, task{len(t.nodes), next.depth + 1, rest[:n]})
			t.nodes, t.labels, rest = append(t.nodes, trieNode{}), append(t.labels, label), rest[n:]
		}
		node.childrenEnd = int32(len(t.nodes))
		t.nodes[next.node] = node
	}
	for b := range t.first {
		t.first[b] = t.search(root, byte(b))
	}
	return t
}

// countNodes returns how many different prefixes some sorted entries have.
func countNodes(entries []entry) int {
	count, previous := 1, ""
	for _, e := range entries {
		shared := 0
		for shared < min(len(previous), len(e.token)) && previous[shared] == e.token[shared] {
			shared++
		}
		count, previous = count+len(e.token)-shared, e.token
	}
	return count
}

// child returns the node that a byte leads to, or noNode.
func (t *trie) child(node int32, b byte) int32 {
	if node == root {
		return t.first[b]
	}
	return t.search(node, b)
}

func (t *trie) search(node int32, b byte) int32 {
	n := &t.nodes[node]
	if i := bytes.IndexByte(t.labels[n.childrenStart:n.childrenEnd], b); i >= 0 {
		return n.childrenStart + int32(i)
	}
	return noNode
}

// longest returns the token that the longest prefix of s leads to from a node, and the prefix's length, or 0.
func (t *trie) longest(node int32, s []byte) (id int32, length int) {
	for i := 0; i < len(s) && node != noNode; i++ {
		if node = t.child(node, s[i]); node != noNode && t.nodes[node].id != noToken {
			id, length = t.nodes[node].id, i+1
		}
	}
	return id, length
}
