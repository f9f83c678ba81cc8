package charset

import (
	"sync"
	"unicode/utf8"
)

// Graphemes finds extended grapheme clusters, by the rules of Unicode Standard Annex 29.
type Graphemes struct {
	control, extend, spacingMark, prepend, regional *Set
	leading, vowel, trailing                        *Set // the parts of Hangul syllables
	pictographic, consonant, linker                 *Set
}

// GraphemeRules returns the one Graphemes.
var GraphemeRules = sync.OnceValue(func() *Graphemes {
	set := func(name string, more ...Range) *Set { return Of(append(Table("grapheme/"+name), more...)...) }
	return &Graphemes{
		control:      set("Control", Range{'\n', '\n'}, Range{'\r', '\r'}),
		extend:       set("Extend", Range{joiner, joiner}),
		spacingMark:  set("SpacingMark"),
		prepend:      set("Prepend"),
		regional:     set("Regional_Indicator"),
		leading:      set("L"),
		vowel:        set("V"),
		trailing:     set("T"),
		pictographic: set("Pictographic"),
		consonant:    set("Consonant"),
		linker:       set("Linker"),
	}
})

const (
	nonJoiner = '\u200C'
	joiner    = '\u200D'

	firstSyllable, lastSyllable = '\uAC00', '\uD7A3'
	syllableEndings             = 28 // Of each 28 Hangul syllables, the first has no trailing consonant.
)

// Len returns the length in bytes of the first cluster of s, which is valid UTF-8 and not empty.
func (g *Graphemes) Len(s []byte) int {
	if len(s) > 1 && s[0]|s[1] < utf8.RuneSelf {
		if s[0] == '\r' && s[1] == '\n' {
			return 2
		}
		return 1
	}
	last, n := utf8.DecodeRune(s)
	if g.control.Has(last) {
		return n
	}
	base := last    // the latest character that is not an extender
	linked := false // whether a linker follows base, with no non-joiner between
	unpaired := g.regional.Has(last)
	for blocked := false; n < len(s); {
		c, size := utf8.DecodeRune(s[n:])
		switch {
		case g.control.Has(c):
			return n
		case g.extend.Has(c):
			blocked = blocked || c == nonJoiner
			linked = !blocked && (linked || g.linker.Has(c))
		case g.spacingMark.Has(c), g.prepend.Has(last), g.continuesSyllable(last, c),
			linked && g.consonant.Has(base) && g.consonant.Has(c),
			last == joiner && g.pictographic.Has(base) && g.pictographic.Has(c),
			unpaired && g.regional.Has(c):
			base, linked, blocked = c, false, false
		default:
			return n
		}
		unpaired = !unpaired && g.regional.Has(c)
		last = c
		n += size
	}
	return n
}

func (g *Graphemes) continuesSyllable(last, c rune) bool {
	isSyllable := func(c rune) bool { return firstSyllable <= c && c <= lastSyllable }
	switch {
	case g.leading.Has(last):
		return g.leading.Has(c) || g.vowel.Has(c) || isSyllable(c)
	case g.vowel.Has(last), isSyllable(last) && (last-firstSyllable)%syllableEndings == 0:
		return g.vowel.Has(c) || g.trailing.Has(c)
	}
	return (isSyllable(last) || g.trailing.Has(last)) && g.trailing.Has(c)
}
