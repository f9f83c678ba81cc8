package tokenizer

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer/internal/pattern"
)

// A finder appends the successive matches of something in s to dst.
type finder func(m *pattern.Matcher, dst []span, s []byte) []span

// A patternSpec is what a Split or a Replace looks for.
type patternSpec struct{ String, Regex *string }

func (p patternSpec) finder() (finder, error) {
	switch {
	case p.Regex != nil:
		return findPattern(*p.Regex)
	case p.String == nil:
		return nil, errors.New("its pattern is neither a String nor a Regex")
	case *p.String == "":
		return findPattern("")
	}
	return findString(*p.String), nil
}

func findPattern(expression string) (finder, error) {
	compiled, err := pattern.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("the pattern %#.200q: %w", expression, err)
	}
	return func(m *pattern.Matcher, dst []span, s []byte) []span {
		if len(s) == 0 { // The reference finds nothing in an empty text, not even an empty match.
			return dst
		}
		return m.AppendMatches(dst, compiled, s)
	}, nil
}

// findString finds a string that is not empty.
func findString(wanted string) finder {
	needle := []byte(wanted)
	return func(_ *pattern.Matcher, dst []span, s []byte) []span {
		for end := 0; ; {
			i := bytes.Index(s[end:], needle)
			if i < 0 {
				return dst
			}
			end += i + len(needle)
			dst = append(dst, span{Start: end - len(needle), End: end})
		}
	}
}

// findCharacters finds each character that passes a test.
func findCharacters(test func(rune) bool) finder {
	return func(_ *pattern.Matcher, dst []span, s []byte) []span {
		for i := 0; i < len(s); {
			c, size := utf8.DecodeRune(s[i:])
			if test(c) {
				dst = append(dst, span{Start: i, End: i + size})
			}
			i += size
		}
		return dst
	}
}
