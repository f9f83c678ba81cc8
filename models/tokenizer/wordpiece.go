package tokenizer

import "unicode/utf8"

// wordPiece is BERT's model. It takes the longest token that a word begins with, and then the longest continuations.
type wordPiece struct {
	tokens        *trie
	continuations int32 // the node that their prefix, usually ##, leads to
	unknown       int32
	maxChars      int // A longer word is unknown.
}

func newWordPiece(spec *modelSpec, v *vocabulary, entries []entry) *wordPiece {
	m := &wordPiece{tokens: newTrie(entries), unknown: v.id(valueOr(spec.Unknown, "[UNK]")), maxChars: valueOr(spec.MaxWordChars, 100)}
	for _, b := range []byte(valueOr(spec.Prefix, "##")) {
		if m.continuations != noNode {
			m.continuations = m.tokens.child(m.continuations, b)
		}
	}
	return m
}

func (m *wordPiece) split(_ *workspace, dst []piece, word []byte) ([]piece, error) {
	if len(word) > m.maxChars && utf8.RuneCount(word) > m.maxChars {
		return appendUnknown(dst, m.unknown, word)
	}
	pieces := dst
	for start, node := 0, int32(root); start < len(word); node = m.continuations {
		id, length := m.tokens.longest(node, word[start:])
		if length == 0 {
			return appendUnknown(dst, m.unknown, word)
		}
		pieces = append(pieces, piece{id, int32(start), int32(start + length)})
		start += length
	}
	return pieces, nil
}
