package charset

import (
	_ "embed"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Each line of tables is a name and hexadecimal ranges. A table is parsed when a tokenizer first needs it.
//
//go:embed tables.txt
var tables string

// The sets that normalizers, pre-tokenizers and added tokens go by.
var (
	Space        = lazySet("space")
	Word         = lazySet("word")
	Punctuation  = lazySet("punctuation")
	Number       = lazySet("number")
	Mark         = lazySet("mark")         // what StripAccents removes
	Nonspacing   = lazySet("nonspacing")   // what BERT removes as accents
	Control      = lazySet("control")      // what BERT removes when it cleans text
	Ideograph    = lazySet("ideograph")    // what BERT puts spaces around
	Normalizable = lazySet("normalizable") // those with a decomposition or a combining class
)

func lazySet(name string) func() *Set {
	return sync.OnceValue(func() *Set { return Of(Table(name)...) })
}

// Table returns the ranges of a table, or nil if there is none of that name.
func Table(name string) []Range {
	for rest, ranges := range withPrefix(name) {
		if rest == "" {
			return parseRanges(ranges)
		}
	}
	return nil
}

// Property returns the characters of a general category or a script, as \p{name} means it in a pattern, or nil.
func Property(name string) []Range {
	var members []Range
	for property, ranges := range withPrefix("pattern/") {
		// A category of one letter is the union of those of two that begin with it.
		if strings.EqualFold(property, name) || len(property) == 2 && strings.EqualFold(property[:1], name) {
			members = append(members, parseRanges(ranges)...)
		}
	}
	return members
}

// withPrefix yields the tables whose names have a prefix: the rest of each name, and the text of its ranges.
func withPrefix(prefix string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(tables) {
			name, ranges, _ := strings.Cut(line, " ")
			if rest, ok := strings.CutPrefix(name, prefix); ok && !yield(rest, ranges) {
				return
			}
		}
	}
}

func parseRanges(text string) []Range {
	var ranges []Range
	for field := range strings.FieldsSeq(text) {
		first, last, isRange := strings.Cut(field, "-")
		if !isRange {
			last = first
		}
		ranges = append(ranges, Range{number(first, 16), number(last, 16)})
	}
	return ranges
}

func number(digits string, base int) int32 {
	n, err := strconv.ParseInt(digits, base, 32)
	if err != nil {
		panic("charset: tables.txt is damaged: " + err.Error())
	}
	return int32(n)
}

// A mapping gives numbers to the characters of some ranges, which are in order.
type mapping []mappedRange

type mappedRange struct {
	Range
	value int32
}

// lazyMapping joins the tables with a prefix. The rest of a table's name is its number, in the given base.
func lazyMapping(prefix string, base int) func() mapping {
	return sync.OnceValue(func() mapping {
		var m mapping
		for name, ranges := range withPrefix(prefix) {
			for _, r := range parseRanges(ranges) {
				m = append(m, mappedRange{r, number(name, base)})
			}
		}
		slices.SortFunc(m, func(a, b mappedRange) int { return int(a.First - b.First) })
		return m
	})
}

func (m mapping) find(c rune) (value int32, ok bool) {
	i, ok := slices.BinarySearchFunc(m, c, mappedRange.compare)
	if !ok {
		return 0, false
	}
	return m[i].value, true
}

var (
	lowercaseDistances = lazyMapping("lowercase/", 10)
	scripts            = lazyMapping("script/", 16)
)

// Lower returns the lower case of c. It leaves U+0130 alone, the only character whose lower case is two.
func Lower(c rune) rune {
	distance, _ := lowercaseDistances().find(c)
	return c + distance
}

// Script returns a number that the characters of one script share, as the pre-tokenizer UnicodeScripts groups them.
// A space and an unassigned character have none.
func Script(c rune) (script int32, ok bool) { return scripts().find(c) }
