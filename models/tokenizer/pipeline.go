package tokenizer

import (
	"errors"
	"slices"

	"github.com/weftgpu/weft/models/tokenizer/internal/pattern"
)

// A token is one of a text's own, before post-processing.
type token struct {
	id int32
	origin
	leading, trailing int32 // how many spaces it begins and ends with, if offsets are to be trimmed
}

// A workspace is the state of one call of Encode. Its memory is used again by later calls.
type workspace struct {
	specialAsText bool
	trims         bool // tokens need their counts of spaces
	tokens        []token
	limit         int // no word is begun once there are more tokens than this

	input             text
	normalized        [2]text // Each step reads one of a pair, and writes the other.
	rewritten         [2]text
	words, spareWords []span
	matcher           pattern.Matcher
	matches           []span
	edits             []edit

	cache    wordCache
	pieces   []piece
	paths    []path
	symbols  []symbol
	queue    mergeQueue
	spelling []byte
}

func (w *workspace) addToken(id int32, from origin, spelling []byte) {
	t := token{id: id, origin: from}
	if w.trims {
		t.leading, t.trailing = countSpaces(spelling)
	}
	w.tokens = append(w.tokens, t)
}

// tokenize appends the tokens of s to w.tokens.
func (t *Tokenizer) tokenize(w *workspace, s string) error {
	w.input.set(s)
	return t.added.split(w, t.added.raw, w.input, func(raw text) error {
		normalized, err := t.normalize(w, raw)
		if err != nil {
			return err
		}
		return t.added.split(w, t.added.normalized, normalized, func(plain text) error { return t.tokenizePlain(w, plain) })
	})
}

// checkGrowth stops steps that each multiply the length of a text, before they exhaust memory. No real tokenizer comes
// near the limit: NFKD makes a text at most 11 times as long.
func checkGrowth(before, after text) error {
	if n := int64(len(after.bytes)); n > 64*int64(len(before.bytes))+1024 || n > 1<<30 {
		return errors.New("normalizing makes the text too long")
	}
	return nil
}

func (t *Tokenizer) normalize(w *workspace, raw text) (text, error) {
	current := raw
	for i, rewrite := range t.normalizer {
		if len(current.bytes) == 0 {
			break
		}
		next := &w.normalized[i%2]
		next.reset(len(current.bytes))
		rewrite(w, next, current)
		current = *next
		if err := checkGrowth(raw, current); err != nil {
			return text{}, err
		}
	}
	return current, nil
}

// preTokenize returns a text and its words.
func (t *Tokenizer) preTokenize(w *workspace, plain text) (text, []span, error) {
	current, rewrites := plain, 0
	w.words = append(w.words[:0], span{End: len(plain.bytes)})
	for i := range t.preTokenizer {
		step := &t.preTokenizer[i]
		if step.rewrite == nil {
			parts := w.spareWords[:0]
			for _, word := range w.words {
				parts = step.split(w, parts, current, word)
			}
			w.words, w.spareWords = parts, w.words
			continue
		}
		next := &w.rewritten[rewrites%2]
		next.reset(len(current.bytes))
		for j, word := range w.words {
			start := len(next.bytes)
			step.rewrite(w, next, current.slice(word.Start, word.End))
			w.words[j] = span{Start: start, End: len(next.bytes)}
		}
		current, rewrites = *next, rewrites+1
		if err := checkGrowth(plain, current); err != nil {
			return text{}, nil, err
		}
	}
	return current, w.words, nil
}

// tokenizePlain appends the tokens of a normalized text that has no added tokens in it.
func (t *Tokenizer) tokenizePlain(w *workspace, plain text) error {
	all, words, err := t.preTokenize(w, plain)
	if err != nil {
		return err
	}
	for _, bounds := range words {
		if len(w.tokens) > w.limit {
			return errEnough
		}
		word := all.slice(bounds.Start, bounds.End)
		if w.pieces, err = t.model.split(w, w.pieces[:0], word.bytes); err != nil {
			return err
		}
		w.tokens = slices.Grow(w.tokens, len(w.pieces))
		for _, p := range w.pieces {
			if w.trims {
				token, _ := t.vocabulary.token(p.id) // the model chose it
				w.spelling = append(w.spelling[:0], token...)
			}
			w.addToken(p.id, word.origin(int(p.start), int(p.end)), w.spelling)
		}
	}
	return nil
}
