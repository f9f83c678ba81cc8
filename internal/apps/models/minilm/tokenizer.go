package minilm

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWord is the length in characters past which BERT calls a word unknown.
const maxWord = 100

// markers are the tokens that stand for themselves wherever they are written.
var markers = []string{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}

// A Tokenizer is BERT's uncased WordPiece.
type Tokenizer struct {
	ids map[string]int32
}

// NewTokenizer takes the lines of vocab.txt.
func NewTokenizer(vocabulary []string) (*Tokenizer, error) {
	t := &Tokenizer{ids: make(map[string]int32, len(vocabulary))}
	for id, piece := range vocabulary {
		t.ids[piece] = int32(id)
	}
	for _, marker := range markers {
		if _, ok := t.ids[marker]; !ok {
			return nil, fmt.Errorf("this is not a BERT vocabulary: it lacks %s", marker)
		}
	}
	return t, nil
}

// Encode returns the tokens of text between [CLS] and [SEP], cut to limit in all.
func (t *Tokenizer) Encode(text string, limit int) []int32 {
	ids := []int32{t.ids["[CLS]"]}
	for word := range words(text) {
		if ids = t.appendPieces(ids, word); len(ids) >= limit {
			ids = ids[:limit-1]
			break
		}
	}
	return append(ids, t.ids["[SEP]"])
}

// appendPieces covers word with the longest pieces that the vocabulary has,
// from left to right. A word that cannot be covered is one unknown token.
func (t *Tokenizer) appendPieces(ids []int32, word string) []int32 {
	before := len(ids)
	if utf8.RuneCountInString(word) > maxWord {
		return append(ids, t.ids["[UNK]"])
	}
	for prefix := ""; word != ""; prefix = "##" {
		id, n := t.longestPiece(prefix, word)
		if n == 0 {
			return append(ids[:before], t.ids["[UNK]"])
		}
		ids, word = append(ids, id), word[n:]
	}
	return ids
}

func (t *Tokenizer) longestPiece(prefix, word string) (id int32, n int) {
	for n := len(word); n > 0; n-- {
		if id, ok := t.ids[prefix+word[:n]]; ok {
			return id, n
		}
	}
	return 0, 0
}

// words yields the markers, words and punctuation marks of text.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			var plain, marker string
			plain, marker, text = cutMarker(text)
			for word := range strings.FieldsSeq(normalize(plain)) {
				if !yield(word) {
					return
				}
			}
			if marker != "" && !yield(marker) {
				return
			}
		}
	}
}

func cutMarker(text string) (before, marker, after string) {
	for i := range len(text) {
		if text[i] != '[' {
			continue
		}
		for _, marker := range markers {
			if after, ok := strings.CutPrefix(text[i:], marker); ok {
				return text[:i], marker, after
			}
		}
	}
	return text, "", ""
}

// normalize drops accents and invisible characters, lowers the case, and puts
// spaces around each character that is a word by itself.
func normalize(text string) string {
	var b strings.Builder
	for _, r := range norm.NFD.String(strings.Map(dropInvisible, text)) {
		switch {
		case unicode.Is(unicode.Mn, r):
		case isPunctuation(r), unicode.Is(ideographs, r):
			b.WriteString(" " + string(r) + " ")
		default:
			b.WriteRune(unicode.ToLower(r))
		}
	}
	return b.String()
}

func dropInvisible(r rune) rune {
	switch {
	case r == '\t', r == '\n', r == '\r':
		return ' '
	case r == utf8.RuneError, unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
		return -1
	}
	return r
}

// isPunctuation counts ASCII's symbols too, such as $ and +.
func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// ideographs are the CJK characters that the reference tokenizer sets apart.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4dbf, Stride: 1},
		{Lo: 0x4e00, Hi: 0x9fff, Stride: 1},
		{Lo: 0xf900, Hi: 0xfaff, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1},
		{Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1},
		{Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}
