// Package prose cuts text into passages that MiniLM reads whole, and keeps its
// paragraphs and sentences whole where they fit.
package prose

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

const (
	// MaxTokens is how much of a passage MiniLM reads.
	MaxTokens = 256

	// MaxPassage is about how many bytes of English those hold.
	MaxPassage = 700
)

// abbreviations usually stand before a name or a number, where Unicode's rules
// take their full stop for the end of a sentence.
const abbreviations = " Mr Mrs Ms Mx Dr Prof Rev Hon Sen Rep Gov Pres Gen Col Capt Lt Sgt St Mt Mme Mlle Messrs" +
	" Jan Feb Aug Sep Sept Oct Nov Dec Fig fig Eq eq Vol vol Ch ch Sec pp vs cf approx al "

// Cut yields a paragraph in pieces of up to MaxPassage bytes, which add up to it.
// It cuts between sentences, or failing that between words, or else characters.
func Cut(paragraph string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for paragraph != "" {
			n := firstPiece(paragraph)
			if !yield(paragraph[:n]) {
				return
			}
			paragraph = paragraph[n:]
		}
	}
}

// firstPiece returns the length of the first piece that Cut makes of text.
func firstPiece(text string) int {
	if len(text) <= MaxPassage {
		return len(text)
	}
	if n := lastSentenceEnd(text); n > 0 {
		return n
	}
	if space := strings.LastIndexByte(text[:MaxPassage], ' '); space >= 0 {
		return space + 1
	}
	n := MaxPassage // Chinese and Japanese have no spaces
	for n > MaxPassage-utf8.UTFMax && !utf8.RuneStart(text[n]) {
		n--
	}
	return n
}

// lastSentenceEnd returns the length of the sentences that fit in a passage.
func lastSentenceEnd(text string) (end int) {
	// The rules look ahead, but need not read all of a sentence that has no end.
	rest := text[:min(len(text), 2*MaxPassage)]
	for n, state := 0, -1; rest != ""; {
		var sentence string
		sentence, rest, state = uniseg.FirstSentenceInString(rest, state)
		if n += len(sentence); n > MaxPassage {
			break
		}
		if !endsInAbbreviation(sentence) {
			end = n
		}
	}
	return end
}

// endsSentence reports whether text ends as a sentence does.
func endsSentence(text string) bool {
	text = strings.TrimRightFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Pe, unicode.Pf, unicode.Quotation_Mark)
	})
	last, _ := utf8.DecodeLastRuneInString(text)
	return unicode.Is(unicode.Sentence_Terminal, last) && !endsInAbbreviation(text)
}

// endsInAbbreviation also counts single letters, as in "J. Smith" and "e.g.".
func endsInAbbreviation(text string) bool {
	text, ok := strings.CutSuffix(strings.TrimSpace(text), ".")
	if !ok {
		return false
	}
	before := strings.TrimRightFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '\'' || r == '’'
	})
	word := text[len(before):]
	first, size := utf8.DecodeRuneInString(word)
	return size == len(word) && unicode.IsLetter(first) || strings.Contains(abbreviations, " "+word+" ")
}
