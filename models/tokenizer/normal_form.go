package tokenizer

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/weftgpu/weft/models/tokenizer/internal/charset"
)

// normalForm returns the rewriter for a Unicode normalization form: a decomposition, and then perhaps composition.
//
// Package norm is asked only about single characters and pairs. On whole texts it would not tell where each character
// came from, would put U+034F into long runs of accents, and would change characters that are newer than the
// reference's Unicode 9. What it says of the older ones can never change.
func normalForm(decomposition norm.Form, composed bool) rewriter {
	known := charset.Normalizable()
	return func(w *workspace, dst *text, src text) {
		if isASCII(src.bytes) {
			dst.append(src)
			return
		}
		w.edits = decompose(w.edits[:0], src.bytes, decomposition, known)
		sortAccents(w.edits, known)
		if composed {
			w.edits = compose(w.edits, known)
		}
		dst.appendEdits(src, w.edits)
	}
}

// Hangul syllables decompose by arithmetic, into two or three letters.
const (
	firstSyllable, lastSyllable = 0xAC00, 0xD7A3
	firstLeading                = 0x1100
	firstVowel, vowels          = 0x1161, 21
	noTrailing, trailings       = 0x11A7, 28 // the count includes having none
)

func decompose(dst []edit, s []byte, form norm.Form, known *charset.Set) []edit {
	for len(s) > 0 {
		c, size := utf8.DecodeRune(s)
		first := len(dst)
		if firstSyllable <= c && c <= lastSyllable {
			n := c - firstSyllable
			dst = append(dst, edit{char: firstLeading + n/trailings/vowels}, edit{char: firstVowel + n/trailings%vowels})
			if n%trailings != 0 {
				dst = append(dst, edit{char: noTrailing + n%trailings})
			}
		} else if known.Has(c) {
			for _, part := range string(form.Properties(s).Decomposition()) {
				dst = append(dst, edit{char: part})
			}
		}
		if len(dst) == first {
			dst = append(dst, edit{char: c})
		}
		dst[first].replaces = 1
		s = s[size:]
	}
	return dst
}

func combiningClass(c rune, known *charset.Set) uint8 {
	if !known.Has(c) {
		return 0
	}
	return norm.NFD.PropertiesString(string(c)).CCC()
}

// sortAccents puts each run of combining characters in canonical order.
func sortAccents(edits []edit, known *charset.Set) {
	for start := 0; start < len(edits); start++ {
		end := start
		for end < len(edits) && combiningClass(edits[end].char, known) != 0 {
			end++
		}
		if end-start > 1 {
			sortByClass(edits[start:end], known)
		}
		start = end
	}
}

// sortByClass is a stable sort. With the index in its key it takes n log n steps, and looks each class up once.
func sortByClass(run []edit, known *charset.Set) {
	type keyed struct {
		edit
		key int64
	}
	sorted := make([]keyed, len(run))
	for i, e := range run {
		sorted[i] = keyed{e, int64(combiningClass(e.char, known))<<32 | int64(i)}
	}
	slices.SortFunc(sorted, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	for i := range run {
		run[i] = sorted[i].edit
	}
}

// compose applies canonical composition, in place, to characters that are decomposed and in order.
func compose(edits []edit, known *charset.Set) []edit {
	out := edits[:0]
	starter := -1       // the index in out of the latest character of class 0
	var lastClass uint8 // the class of the last character in out
	for _, e := range edits {
		class := combiningClass(e.char, known)
		if starter >= 0 && (starter == len(out)-1 || lastClass < class) {
			if composite, ok := composePair(out[starter].char, e.char, known); ok {
				out[starter] = edit{composite, out[starter].replaces + e.replaces}
				continue
			}
		}
		if lastClass = class; class == 0 {
			starter = len(out)
		}
		out = append(out, e)
	}
	return out
}

func composePair(a, b rune, known *charset.Set) (rune, bool) {
	if b < utf8.RuneSelf || norm.NFC.PropertiesString(string(b)).BoundaryBefore() {
		return 0, false
	}
	composed := norm.NFC.String(string(a) + string(b))
	c, size := utf8.DecodeRuneInString(composed)
	return c, size == len(composed) && known.Has(c)
}
