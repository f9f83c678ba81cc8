package tokenizer

import (
	"bytes"
	"errors"
	"fmt"
	"math"
)

// A vocabulary is a model's tokens.
type vocabulary struct {
	ids    map[string]int32
	tokens []string // by id, with "" for an id that is not used
	count  int      // how many the file lists
}

// maxUnusedIDs keeps a small file from asking for a huge table.
const maxUnusedIDs = 1 << 20

func newVocabulary(entries []entry) (*vocabulary, error) {
	size := 0
	for _, e := range entries {
		if int(e.id) >= len(entries)+maxUnusedIDs {
			return nil, fmt.Errorf("the token %.100q has the id %d, in a vocabulary of %d", e.token, e.id, len(entries))
		}
		size = max(size, int(e.id)+1)
	}
	v := &vocabulary{ids: make(map[string]int32, len(entries)), tokens: make([]string, size), count: len(entries)}
	for _, e := range entries {
		v.ids[e.token], v.tokens[e.id] = e.id, e.token
	}
	return v, nil
}

func (v *vocabulary) token(id int32) (string, bool) {
	if id < 0 || int(id) >= len(v.tokens) {
		return "", false
	}
	return v.tokens[id], v.tokens[id] != "" || v.id("") == id
}

// id returns the id of a token, or noToken.
func (v *vocabulary) id(token string) int32 {
	if id, ok := v.ids[token]; ok {
		return id
	}
	return noToken
}

// byteTokens are the ids of <0x00> to <0xFF>, with which byte fallback spells characters that have no token.
type byteTokens [256]int32

func (v *vocabulary) byteTokens() *byteTokens {
	var ids byteTokens
	for b := range ids {
		ids[b] = v.id(fmt.Sprintf("<0x%02X>", b))
	}
	return &ids
}

// spell reports whether there is a token for each byte of s. If ids is nil, there are none.
func (ids *byteTokens) spell(s []byte) bool {
	for _, b := range s {
		if ids == nil || ids[b] == noToken {
			return false
		}
	}
	return true
}

// parseIDs reads a vocabulary of the form {"token": id}.
func parseIDs(data []byte) ([]entry, error) {
	entries := make([]entry, 0, bytes.Count(data, []byte(":")))
	s := newScanner(data)
	for s.expect('{'); s.more('}'); {
		token := s.string()
		s.expect(':')
		id := s.number()
		if id < 0 || id > math.MaxInt32 || id != math.Trunc(id) {
			return nil, fmt.Errorf("the token %.100q has the id %v", token, id)
		}
		entries = append(entries, entry{token, int32(id)})
	}
	if s.failed {
		return nil, errors.New("vocab is not an object of tokens and their ids")
	}
	return entries, nil
}

// parseScores reads a vocabulary of the form [["token", score]].
func parseScores(data []byte) (entries []entry, scores []float64, err error) {
	n := bytes.Count(data, []byte("["))
	entries, scores = make([]entry, 0, n), make([]float64, 0, n)
	s := newScanner(data)
	for s.expect('['); s.more(']'); s.expect(']') {
		s.expect('[')
		entries = append(entries, entry{s.string(), int32(len(entries))})
		s.expect(',')
		scores = append(scores, s.number())
	}
	if s.failed {
		return nil, nil, errors.New("vocab is not a list of tokens and their scores")
	}
	return entries, scores, nil
}
