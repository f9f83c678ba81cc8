package tokenizer

import (
	"errors"
	"math"
	"strings"
	"unicode"
)

// A model reads a few hundred tokens, and a document may have millions. This file finds a text's first tokens without
// working through the rest. They are exactly those that the whole text would give.

// unlimited is more tokens than any text can have.
const unlimited = math.MaxInt32

// errEnough ends the tokenizing of a text at the start of a word, once the words before it have passed the limit.
var errEnough = errors.New("there are enough tokens")

// bytesPerToken is a generous guess, so that the first prefix to be tried is nearly always long enough.
const bytesPerToken = 8

// tokenizeUpTo appends the tokens of s to w.tokens. It may stop once it has appended more than limit.
//
// It tries prefixes of growing length. Cutting a text can change only the last word of the prefix, and errEnough shows
// that this word was not reached.
func (t *Tokenizer) tokenizeUpTo(w *workspace, s string, limit int) error {
	start := len(w.tokens)
	w.limit = start + min(limit, unlimited-start)
	for size := bytesPerToken * (min(limit, len(s)) + 1); ; size *= 4 {
		end := len(s)
		if t.splitsLocally && size < len(s)/2 {
			end = nextCut(s, size)
		}
		w.tokens = w.tokens[:start]
		if err := t.tokenize(w, s[:end]); errors.Is(err, errEnough) {
			return nil
		} else if end == len(s) {
			return err
		}
		size = end
	}
}

// nextCut returns the first place after an offset that no normalizer looks across, or the length of s. That is between
// a letter and a space or line break, or else between two ideographs, since Chinese has no spaces.
func nextCut(s string, offset int) int {
	var previous rune
	for i, c := range s[offset:] {
		if (c == ' ' || c == '\n') && unicode.IsLetter(previous) || isCommonIdeograph(c) && isCommonIdeograph(previous) {
			return offset + i
		}
		previous = c
	}
	return len(s)
}

func isCommonIdeograph(c rune) bool { return 0x4E00 <= c && c <= 0x9FA5 }

// splitsLocally reports whether cutting a text where [nextCut] says leaves all but the last word as they were. That
// cannot be said of patterns in general, which may look any distance ahead.
func splitsLocally(f *file, added *addedTokens) bool {
	errFar := errors.New("a step may look far ahead")
	normalizerErr := f.Normalizer.walk("normalizer", func(c *component) error {
		joinsSpaces := valueOr(c.Pattern.Regex, "") == " {2,}" && (c.Content == " " || c.Content == "▁") // as SentencePiece does
		if c.Type == "Replace" && !joinsSpaces || c.Type == "ByteLevel" {
			return errFar
		}
		return nil
	})
	hasWords := false
	preTokenizerErr := f.PreTokenizer.walk("pre_tokenizer", func(c *component) error {
		switch c.Type {
		case "BertPreTokenizer", "Whitespace", "WhitespaceSplit", "ByteLevel", "Metaspace":
			hasWords = hasWords || valueOr(c.UseRegex, true) && valueOr(c.Split, true)
		case "Digits", "Punctuation":
		default:
			return errFar
		}
		return nil
	})
	for _, token := range added.byID {
		if mayCrossCut(token.spelling) {
			return false
		}
	}
	return hasWords && normalizerErr == nil && preTokenizerErr == nil
}

func mayCrossCut(token string) bool {
	const spaces = " \n▁"
	return strings.ContainsAny(strings.TrimLeft(token, spaces), spaces) || strings.ContainsFunc(token, isCommonIdeograph)
}
