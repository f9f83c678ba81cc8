package tokenizer

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"strings"
)

// A vocabulary is a model's tokens. It takes under half the memory of a map and a slice of
// strings, and has no pointers for the collector to follow: that shows beside a small language model.
type vocabulary struct {
	// The file's entries are numbered from 1, so that 0 is none. Entry i is text[ends[i-1]:ends[i]].
	text string
	ends []uint32
	ids  []int32 // by entry

	byID    []int32 // entries
	byToken []int32 // entries, in a hash table with linear probing that is at most half full
	seed    maphash.Seed

	count int // how many the file lists
}

// maxUnusedIDs keeps a small file from asking for a huge table.
const maxUnusedIDs = 1 << 20

func newVocabulary(entries []entry) (*vocabulary, error) {
	size, length := 0, 0
	for _, e := range entries {
		if int(e.id) >= len(entries)+maxUnusedIDs {
			return nil, fmt.Errorf("the token %.100q has the id %d, in a vocabulary of %d", e.token, e.id, len(entries))
		}
		size, length = max(size, int(e.id)+1), length+len(e.token)
	}
	v := &vocabulary{
		ends: make([]uint32, len(entries)+1), ids: make([]int32, len(entries)+1), count: len(entries),
		byID: make([]int32, size), byToken: make([]int32, 2<<bits.Len(uint(len(entries)))), seed: maphash.MakeSeed(),
	}
	v.ids[0] = noToken
	var text strings.Builder
	text.Grow(length)
	for i, e := range entries { // of two with one token or one id, the later wins
		text.WriteString(e.token)
		v.text, v.ends[i+1], v.ids[i+1] = text.String(), uint32(text.Len()), e.id
		v.byID[e.id], *v.slot(e.token) = int32(i+1), int32(i+1)
	}
	return v, nil
}

func (v *vocabulary) spelling(entry int32) string { return v.text[v.ends[entry-1]:v.ends[entry]] }

// slot returns the place in byToken that has a token, or else the empty one where it belongs.
func (v *vocabulary) slot(token string) *int32 {
	for i := maphash.String(v.seed, token); ; i++ {
		if slot := &v.byToken[i&uint64(len(v.byToken)-1)]; *slot == 0 || v.spelling(*slot) == token {
			return slot
		}
	}
}

func (v *vocabulary) token(id int32) (string, bool) {
	if id < 0 || int(id) >= len(v.byID) || v.byID[id] == 0 {
		return "", false
	}
	token := v.spelling(v.byID[id])
	return token, token != "" || v.id("") == id
}

// id returns the id of a token, or noToken.
func (v *vocabulary) id(token string) int32 { return v.ids[*v.slot(token)] }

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
