package tokenizer

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// bpe is byte-pair encoding. A word starts as one token for each character. Of all the pairs of neighbours, the one that
// comes first in the list of merges is then joined, again and again.
type bpe struct {
	vocabulary     *vocabulary
	merges         map[pair]merge
	letters        [alphabetEnd]int32 // the ids of the first characters, which include the byte-level alphabet
	prefix, suffix string             // of each character but a word's first, and of its last
	unknown        *int32             // nil if unknown characters are dropped
	fuseUnknown    bool
	ignoreMerges   bool        // a word that is a token stays whole
	bytes          *byteTokens // nil without byte fallback
}

type pair struct{ left, right int32 }

// A merge is a pair's place in the list, and the token that it becomes.
type merge struct{ rank, id int32 }

func newBPE(spec *modelSpec, v *vocabulary) (*bpe, error) {
	if spec.Dropout != 0 {
		return nil, errors.New("dropout, which makes tokens random for training, is not supported")
	}
	m := &bpe{
		vocabulary: v, merges: make(map[pair]merge, v.count), prefix: valueOr(spec.Prefix, ""), suffix: spec.Suffix,
		fuseUnknown: spec.FuseUnknown, ignoreMerges: spec.IgnoreMerges,
	}
	for c := range rune(alphabetEnd) {
		m.letters[c] = v.id(string(c))
	}
	if spec.Unknown != nil {
		m.unknown = new(v.id(*spec.Unknown))
	}
	if spec.ByteFallback {
		m.bytes = v.byteTokens()
	}
	return m, m.parseMerges(spec.Merges)
}

// parseMerges reads a list of ["left", "right"], or of the older "left right". Weft also takes ["left", "right", rank],
// since SentencePiece's merges may tie, which an order alone cannot say.
func (m *bpe) parseMerges(data []byte) error {
	s := newScanner(data)
	s.expect('[')
	for place := int32(0); s.more(']'); place++ {
		var left, right string
		rank := place
		if s.accept('[') {
			left = s.string()
			s.expect(',')
			right = s.string()
			if s.accept(',') {
				rank = int32(max(0, min(s.number(), math.MaxInt32)))
			}
			s.expect(']')
		} else {
			line := s.string()
			if strings.HasPrefix(line, "#version") {
				continue
			}
			if strings.Count(line, " ") != 1 {
				s.fail()
			}
			left, right, _ = strings.Cut(line, " ")
		}
		if s.failed {
			return fmt.Errorf("merge %d is not a pair of tokens", place)
		}
		tokens := [...]string{left, right, left + strings.TrimPrefix(right, m.prefix)}
		var ids [len(tokens)]int32
		for i, token := range tokens {
			if ids[i] = m.vocabulary.id(token); ids[i] == noToken {
				return fmt.Errorf("merge %d needs the token %.100q, which is not in the vocabulary", place, token)
			}
		}
		m.merges[pair{ids[0], ids[1]}] = merge{rank, ids[2]}
	}
	if s.failed {
		return errors.New("merges is not a list")
	}
	return nil
}

// A symbol is a token in the linked list that a word is while it is being merged.
type symbol struct {
	id         int32 // noToken once it has been merged into the one before
	length     int32
	prev, next int32
	merge      merge // with the next symbol
}

var noMerge = merge{rank: -1}

func (m *bpe) split(w *workspace, dst []piece, word []byte) ([]piece, error) {
	if m.ignoreMerges {
		if id := m.vocabulary.id(string(word)); id != noToken {
			return append(dst, piece{id, 0, int32(len(word))}), nil
		}
	}
	if err := m.startSymbols(w, word); err != nil {
		return nil, err
	}
	m.mergeSymbols(w.symbols, &w.queue)
	dst = slices.Grow(dst, len(w.symbols))
	start, size := int32(0), int32(len(word))
	for _, s := range w.symbols {
		if s.id != noToken {
			// The bytes of a prefix or suffix that fell back to byte tokens could carry the count past the word.
			dst = append(dst, piece{s.id, min(start, size-1), min(start+s.length, size)})
			start += s.length
		}
	}
	return dst, nil
}

// startSymbols fills w.symbols with the tokens of a word's characters.
func (m *bpe) startSymbols(w *workspace, word []byte) error {
	w.symbols, w.queue = slices.Grow(w.symbols[:0], len(word)), slices.Grow(w.queue, len(word))
	add := func(id int32, length int) {
		n := int32(len(w.symbols))
		w.symbols = append(w.symbols, symbol{id: id, length: int32(length), prev: n - 1, next: n + 1, merge: noMerge})
	}
	unknownLength := 0 // of the unknown characters that are yet to be added
	addUnknown := func() {
		if unknownLength > 0 {
			add(*m.unknown, unknownLength)
			unknownLength = 0
		}
	}
	for start, end := 0, 0; start < len(word); start = end {
		c, size := utf8.DecodeRune(word[start:])
		end = start + size
		token := m.spelling(w, word, start, end)
		var id int32
		if c < alphabetEnd && len(token) == size {
			id = m.letters[c]
		} else {
			id = m.vocabulary.id(string(token))
		}
		switch {
		case id != noToken:
			addUnknown()
			add(id, size)
		case m.bytes.spell(token):
			for _, b := range token {
				add(m.bytes[b], 1)
			}
		case m.unknown == nil:
		case *m.unknown == noToken:
			return noUnknownError(token)
		case m.fuseUnknown:
			unknownLength += size
		default:
			addUnknown()
			unknownLength = size
		}
	}
	addUnknown()
	return nil
}

// spelling returns the token for the character word[start:end].
func (m *bpe) spelling(w *workspace, word []byte, start, end int) []byte {
	if m.prefix == "" && m.suffix == "" {
		return word[start:end]
	}
	w.spelling = w.spelling[:0]
	if start > 0 {
		w.spelling = append(w.spelling, m.prefix...)
	}
	w.spelling = append(w.spelling, word[start:end]...)
	if end == len(word) {
		w.spelling = append(w.spelling, m.suffix...)
	}
	return w.spelling
}

// mergeSymbols applies the merges in order of rank, and then from the left. With a priority queue, that takes n log n
// steps for n symbols. A pair that has changed is left in the queue, and skipped when it comes out.
func (m *bpe) mergeSymbols(symbols []symbol, queue *mergeQueue) {
	consider := func(i int32) {
		s := &symbols[i]
		if s.merge = noMerge; int(s.next) < len(symbols) {
			if found, ok := m.merges[pair{s.id, symbols[s.next].id}]; ok {
				s.merge = found
				queue.push(found.rank, i)
			}
		}
	}
	for i := range int32(len(symbols)) {
		consider(i)
	}
	for len(*queue) > 0 {
		rank, i := queue.pop()
		s := &symbols[i]
		if s.merge.rank != rank {
			continue
		}
		right := &symbols[s.next]
		s.id, s.length, s.next = s.merge.id, s.length+right.length, right.next
		right.id, right.merge = noToken, noMerge
		if int(s.next) < len(symbols) {
			symbols[s.next].prev = i
		}
		if s.prev >= 0 {
			consider(s.prev)
		}
		consider(i)
	}
}

// A mergeQueue is a binary heap of ranks, each with a symbol's index in its low bits. Package heap would allocate for each.
type mergeQueue []int64

func (q *mergeQueue) push(rank, index int32) {
	key := int64(rank)<<32 | int64(index)
	heap := append(*q, key)
	i := len(heap) - 1
	for ; i > 0 && heap[(i-1)/2] > key; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i], *q = key, heap
}

func (q *mergeQueue) pop() (rank, index int32) {
	heap, n := *q, len(*q)-1
	least, last := heap[0], heap[n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && heap[child+1] < heap[child] {
			child++
		}
		if last <= heap[child] {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i], *q = last, heap[:n]
	return int32(least >> 32), int32(least)
}
