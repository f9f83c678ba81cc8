package tokenizer

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer/internal/charset"
)

// An addedToken is found in a text whole, before the text is split into words.
type addedToken struct {
	Content    string `json:"content"`
	Special    bool   `json:"special"`
	Normalized bool   `json:"normalized"`  // it is looked for after normalization
	SingleWord bool   `json:"single_word"` // it is not found within a word
	StripLeft  bool   `json:"lstrip"`      // it takes the spaces before it
	StripRight bool   `json:"rstrip"`

	spelling string // Content, normalized if Normalized
}

type addedTokens struct {
	byID            map[int32]*addedToken
	ids             map[string]int32 // by content
	raw, normalized *trie            // by spelling
	nextID          int32
}

// addTokens numbers the tokens as the reference does, whatever ids the file gives them: those that the model has keep
// its ids, and the others follow its vocabulary in order.
func (t *Tokenizer) addTokens(tokens []addedToken) error {
	a := &t.added
	*a = addedTokens{byID: map[int32]*addedToken{}, ids: map[string]int32{}, nextID: int32(t.vocabulary.count)}
	var w workspace
	var content text
	for _, token := range tokens {
		if token.Content == "" {
			continue
		}
		token.spelling = token.Content
		if token.Normalized {
			content.set(token.Content)
			normalized, err := t.normalize(&w, content)
			if err != nil {
				return fmt.Errorf("the added token %.100q: %w", token.Content, err)
			}
			token.spelling = string(normalized.bytes)
		}
		id, ok := t.ID(token.Content)
		if !ok {
			id = a.nextID
			a.nextID++
		}
		a.ids[token.Content], a.byID[id] = id, &token
	}
	var raw, normalized []entry
	for id, token := range a.byID {
		if token.Normalized {
			normalized = append(normalized, entry{token.spelling, id})
		} else {
			raw = append(raw, entry{token.spelling, id})
		}
	}
	a.raw, a.normalized = newTrie(raw), newTrie(normalized)
	return nil
}

// split finds the leftmost longest tokens of a trie in t, and adds them to the workspace's. It calls between, in order,
// for each stretch of t that they leave.
func (a *addedTokens) split(w *workspace, tokens *trie, t text, between func(text) error) error {
	s, space := t.bytes, charset.Space()
	done := 0      // where the last token ended, with the spaces that it took
	spacesEnd := 0 // where the last spaces to be taken ended, so that none are scanned twice
	for next := 0; next < len(s); {
		if tokens.child(root, s[next]) == noNode {
			next++
			continue
		}
		id, length := tokens.longest(root, s[next:])
		start, end := next, next+length
		next += max(length, 1)
		token := a.byID[id]
		if length == 0 || token.Special && w.specialAsText || token.SingleWord && touchesWord(s, start, end) {
			continue
		}
		if token.StripLeft {
			start = done + len(bytes.TrimRightFunc(s[done:max(start, done)], space.Has))
		}
		if token.StripRight {
			spacesEnd = len(s) - len(bytes.TrimLeftFunc(s[max(end, spacesEnd):], space.Has))
			end = spacesEnd
		}
		if done < start {
			if err := between(t.slice(done, start)); err != nil {
				return err
			}
		}
		if start < end {
			w.addToken(id, t.origin(start, end), s[start:end])
			done = end
		}
	}
	if done < len(s) {
		return between(t.slice(done, len(s)))
	}
	return nil
}

func touchesWord(s []byte, start, end int) bool {
	before, _ := utf8.DecodeLastRune(s[:start])
	after, _ := utf8.DecodeRune(s[end:])
	return charset.Word().Has(before) || charset.Word().Has(after)
}
