package tokenizer

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

// unigram is SentencePiece's model. It finds the tokens with the highest sum of scores, by the Viterbi algorithm.
type unigram struct {
	vocabulary   *vocabulary
	tokens       *trie
	scores       []float64 // log probabilities, by id
	unknown      int32
	unknownScore float64
	bytes        *byteTokens // nil without byte fallback
}

// unknownPenalty is how far an unknown character's score is below the lowest token's.
const unknownPenalty = 10

func newUnigram(spec *modelSpec, v *vocabulary, entries []entry, scores []float64) (*unigram, error) {
	if id := spec.UnknownID; id != nil && (*id < 0 || int(*id) >= len(scores)) {
		return nil, fmt.Errorf("unk_id is %d, in a vocabulary of %d", *id, len(scores))
	}
	m := &unigram{vocabulary: v, tokens: newTrie(entries), scores: scores, unknown: valueOr(spec.UnknownID, noToken)}
	lowest := math.Inf(1)
	for _, score := range scores {
		lowest = min(lowest, score)
	}
	m.unknownScore = lowest - unknownPenalty
	if spec.ByteFallback {
		m.bytes = v.byteTokens()
	}
	return m, nil
}

// A path is the best way yet to split the start of a word: its score, and its last token.
type path struct {
	score      float64
	id, length int32 // The length is 0 until there is a way.
}

// offer keeps the better path. Of equal ones it keeps the first, whose last token is the longer.
func (p *path) offer(other path) {
	if p.length == 0 || other.score > p.score {
		*p = other
	}
}

// bestPaths returns the best path to each character boundary of a word.
func (m *unigram) bestPaths(w *workspace, word []byte) []path {
	w.paths = slices.Grow(w.paths[:0], len(word)+1)[:len(word)+1]
	best := w.paths
	clear(best)
	for start := 0; start < len(word); {
		_, size := utf8.DecodeRune(word[start:])
		score, known := best[start].score, false
		for end, node := start+1, int32(root); end <= len(word); end++ {
			if node = m.tokens.child(node, word[end-1]); node == noNode {
				break
			}
			if id := m.tokens.nodes[node].id; id != noToken {
				best[end].offer(path{score + m.scores[id], id, int32(end - start)})
				known = known || end == start+size
			}
		}
		if !known {
			best[start+size].offer(path{score + m.unknownScore, m.unknown, int32(size)})
		}
		start += size
	}
	return best
}

func (m *unigram) split(w *workspace, dst []piece, word []byte) ([]piece, error) {
	best, first := m.bestPaths(w, word), len(dst)
	for end := int32(len(word)); end > 0; {
		id, start := best[end].id, end-best[end].length
		if id == m.unknown { // Unknown characters side by side are one token.
			for start > 0 && best[start].id == m.unknown {
				start -= best[start].length
			}
			id = m.vocabulary.id(string(word[start:end]))
		}
		switch s := word[start:end]; {
		case id != noToken:
			dst = append(dst, piece{id, start, end})
		case m.bytes.spell(s):
			for _, b := range slices.Backward(s) {
				dst = append(dst, piece{m.bytes[b], start, end})
			}
		case m.unknown != noToken:
			dst = append(dst, piece{m.unknown, start, end})
		default:
			return nil, noUnknownError(s)
		}
		end = start
	}
	slices.Reverse(dst[first:])
	return dst, nil
}
