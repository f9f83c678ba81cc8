package tokenizer

import (
	"bytes"
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer/internal/charset"
	"github.com/weftgpu/weft/models/tokenizer/internal/pattern"
)

// A wordStep is a step of pre-tokenization. It either rewrites each word, or splits each at what it finds.
type wordStep struct {
	rewrite rewriter

	find     finder
	behavior behavior
	invert   bool // the delimiters are what lies between the matches
}

// A behavior says what becomes of the delimiters at which a word is split.
type behavior string

const (
	removed            behavior = "Removed"
	isolated           behavior = "Isolated"
	contiguous         behavior = "Contiguous"
	mergedWithPrevious behavior = "MergedWithPrevious"
	mergedWithNext     behavior = "MergedWithNext"
)

func (b behavior) check() error {
	switch b {
	case removed, isolated, contiguous, mergedWithPrevious, mergedWithNext:
		return nil
	}
	return fmt.Errorf("the behavior %q is not supported", b)
}

// joins reports whether two neighbouring stretches of a word stay together, given which of them are delimiters.
func (b behavior) joins(left, right bool) bool {
	switch b {
	case contiguous:
		return left == right
	case mergedWithPrevious:
		return !left && right
	case mergedWithNext:
		return left && !right
	}
	return false
}

func newPreTokenizer(c *component) ([]wordStep, error) {
	split := func(find finder, b behavior) []wordStep { return []wordStep{{find: find, behavior: b}} }
	switch c.Type {
	case "BertPreTokenizer":
		spaces := split(findCharacters(charset.Space().Has), removed)
		return append(spaces, split(findCharacters(charset.Punctuation().Has), isolated)...), nil
	case "WhitespaceSplit":
		return split(findCharacters(charset.Space().Has), removed), nil
	case "Whitespace":
		return []wordStep{{find: findWordsAndSymbols, behavior: removed, invert: true}}, nil
	case "UnicodeScripts":
		return []wordStep{{find: findScripts, behavior: removed, invert: true}}, nil
	case "Punctuation":
		b := cmp.Or(c.Behavior, isolated)
		return split(findCharacters(charset.Punctuation().Has), b), b.check()
	case "Digits":
		if c.IndividualDigits {
			return split(findCharacters(charset.Number().Has), isolated), nil
		}
		return split(findCharacters(charset.Number().Has), contiguous), nil
	case "CharDelimiterSplit":
		return split(findString(c.Delimiter), removed), checkOneCharacter("delimiter", c.Delimiter)
	case "FixedLength":
		length := valueOr(c.Length, 5)
		if length < 1 {
			return nil, fmt.Errorf("its length is %d", length)
		}
		return split(findChunks(length), isolated), nil
	case "Split":
		find, err := c.Pattern.finder()
		return []wordStep{{find: find, behavior: c.Behavior, invert: c.Invert}}, cmp.Or(err, c.Behavior.check())
	case "Metaspace":
		return metaspaceSteps(c)
	case "ByteLevel":
		return byteLevelSteps(c)
	}
	return nil, errUnknownType
}

func metaspaceSteps(c *component) ([]wordStep, error) {
	scheme, err := c.prependScheme()
	if err := cmp.Or(err, checkOneCharacter("replacement", c.Replacement)); err != nil {
		return nil, err
	}
	mark, replaceSpaces := []byte(c.Replacement), replace(findString(" "), c.Replacement)
	steps := []wordStep{{rewrite: func(w *workspace, dst *text, src text) {
		wanted := scheme == "always" || scheme == "first" && src.origins[0].start == 0
		if wanted && src.bytes[0] != ' ' && !bytes.HasPrefix(src.bytes, mark) {
			dst.appendString(c.Replacement, src.origins[0])
		}
		replaceSpaces(w, dst, src)
	}}}
	if valueOr(c.Split, true) {
		steps = append(steps, wordStep{find: findString(c.Replacement), behavior: mergedWithNext})
	}
	return steps, nil
}

func byteLevelSteps(c *component) ([]wordStep, error) {
	var steps []wordStep
	if valueOr(c.AddPrefixSpace, true) {
		steps = append(steps, wordStep{rewrite: func(_ *workspace, dst *text, src text) {
			if src.bytes[0] != ' ' {
				dst.appendRune(' ', src.origins[0])
			}
			dst.append(src)
		}})
	}
	if valueOr(c.UseRegex, true) {
		find, err := findPattern(gpt2Pattern)
		if err != nil {
			return nil, err
		}
		steps = append(steps, wordStep{find: find, behavior: isolated})
	}
	return append(steps, wordStep{rewrite: spellBytes}), nil
}

// split appends the parts of a word of t to dst. None is empty.
func (s *wordStep) split(w *workspace, dst []span, t text, word span) []span {
	w.matches = s.find(&w.matcher, w.matches[:0], t.bytes[word.Start:word.End])
	if len(w.matches) == 0 && !s.invert {
		return append(dst, word)
	}
	part := span{Start: word.Start, End: word.Start}
	wasDelimiter := false
	extend := func(end int, isDelimiter bool) {
		if !s.behavior.joins(wasDelimiter, isDelimiter) {
			if part.Start < part.End {
				dst = append(dst, part)
			}
			part.Start = part.End
		}
		part.End, wasDelimiter = end, isDelimiter
		if isDelimiter && s.behavior == removed {
			part.Start = end
		}
	}
	for _, match := range w.matches {
		if start := word.Start + match.Start; part.End < start {
			extend(start, s.invert)
		}
		extend(word.Start+match.End, !s.invert)
	}
	if part.End < word.End {
		extend(word.End, s.invert)
	}
	if part.Start < part.End {
		dst = append(dst, part)
	}
	return dst
}

// findWordsAndSymbols finds what \w+|[^\w\s]+ does, with the \w of Rust's regex crate.
func findWordsAndSymbols(_ *pattern.Matcher, dst []span, s []byte) []span {
	space, word := charset.Space(), charset.Word()
	open, inWord := false, false
	for i := 0; i < len(s); {
		c, size := utf8.DecodeRune(s[i:])
		if space.Has(c) {
			open = false
		} else {
			if !open || inWord != word.Has(c) {
				dst = append(dst, span{Start: i})
			}
			dst[len(dst)-1].End, open, inWord = i+size, true, word.Has(c)
		}
		i += size
	}
	return dst
}

// findScripts finds the runs of one script. A character of no script belongs to the run before it, if there is one.
func findScripts(_ *pattern.Matcher, dst []span, s []byte) []span {
	open, current := false, int32(0)
	for i := 0; i < len(s); {
		c, size := utf8.DecodeRune(s[i:])
		if script, ok := charset.Script(c); ok && (!open || script != current) {
			dst = append(dst, span{Start: i})
			open, current = true, script
		}
		if i += size; open {
			dst[len(dst)-1].End = i
		}
	}
	return dst
}

// findChunks finds every so many characters.
func findChunks(length int) finder {
	return func(_ *pattern.Matcher, dst []span, s []byte) []span {
		for end := 0; end < len(s); {
			start := end
			for n := 0; n < length && end < len(s); n++ {
				_, size := utf8.DecodeRune(s[end:])
				end += size
			}
			dst = append(dst, span{Start: start, End: end})
		}
		return dst
	}
}
