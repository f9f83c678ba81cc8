package charset

import (
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestSetAlgebra(t *testing.T) {
	a, b := []Range{{'k', 'p'}, {0xFFF0, 0x10010}, {'a', 'm'}}, []Range{{0, 'c'}, {'p', 0x10000}}
	inA, inB, outside, both := Of(a...), Of(b...), Of(Complement(a)...), Of(Intersection(a, b)...)
	for c := range unicode.MaxRune + 1 {
		want := 'a' <= c && c <= 'p' || 0xFFF0 <= c && c <= 0x10010
		if inA.Has(c) != want || outside.Has(c) == want || both.Has(c) != (want && inB.Has(c)) {
			t.Fatalf("%U is misplaced", c)
		}
	}
}

// The tables are of other versions of Unicode than Go's, but the oldest characters have not changed.
func TestTablesAgreeWithGoOnOldCharacters(t *testing.T) {
	letters := Of(Property("L")...)
	for c := range rune(0x180) {
		if letters.Has(c) != unicode.IsLetter(c) || Space().Has(c) != unicode.IsSpace(c) || Number().Has(c) != unicode.IsNumber(c) {
			t.Errorf("%U is misplaced", c)
		}
		if c != 'İ' && Lower(c) != unicode.ToLower(c) {
			t.Errorf("the lower case of %U is %U", c, Lower(c))
		}
	}
}

func TestGraphemes(t *testing.T) {
	for _, want := range [][]string{
		{"a", "\r\n", "\u0301", "\n", "\r"},
		{"e\u0301\u0903", "\u0600\u0600a", "\u0600", "\t"},
		{"\u1100\uAC00\u1161\u11A8", "\uAC01\u11A8", "\u1161"},
		{"🇩🇪", "🇫🇷", "🇮\u0301", "🇹"},
		{"👩🏽\u200D💻", "a\u200D", "©", "©"},
		{"क\u094D\u200Dष", "क\u094D\u200C", "ष", "a\u094D", "ष"},
		{"a", "\u05C8"}, // which is an accent only after Unicode 17
	} {
		var got []string
		for rest := strings.Join(want, ""); rest != ""; {
			n := GraphemeRules().Len([]byte(rest))
			got, rest = append(got, rest[:n]), rest[n:]
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %+q, want %+q", got, want)
		}
	}
}
