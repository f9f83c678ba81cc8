package prose

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Widths in columns. Text is hard-wrapped between the narrowest and the widest,
// and mostly at the usual one, which only a long word such as a URL overruns.
const narrowestWrap, usualWrap, widestWrap = 30, 72, 130

var listItem = regexp.MustCompile(`^([-*+•–#]+|\(?(\d{1,3}|[a-z])[.)]) `)

// Paragraphs returns the paragraphs of text, each as one line. Lines that were
// hard-wrapped, as in an email, are joined, and lose the marks that quote them.
// Any other line, such as an item of a list, is a paragraph of its own.
func Paragraphs(text string) []string {
	var paragraphs []string
	var block []string // lines with no blank one between them, quoted alike
	depth := 0
	for line := range strings.Lines(text) {
		line = strings.Join(strings.Fields(line), " ")
		unquoted := strings.TrimLeft(line, "> ")
		quotes := strings.Count(line[:len(line)-len(unquoted)], ">")
		if unquoted == "" || quotes != depth {
			paragraphs, block, depth = append(paragraphs, unwrap(block)...), nil, quotes
		}
		if unquoted != "" {
			block = append(block, unquoted)
		}
	}
	return append(paragraphs, unwrap(block)...)
}

// unwrap returns the paragraphs in a block of lines.
func unwrap(lines []string) (paragraphs []string) {
	wraps := findWraps(lines)
	var paragraph strings.Builder
	for i, line := range lines {
		paragraph.WriteString(line)
		if !wraps[i] {
			paragraphs = append(paragraphs, paragraph.String())
			paragraph.Reset()
		} else if !isUnspaced(firstRune(lines[i+1])) {
			paragraph.WriteByte(' ')
		}
	}
	return paragraphs
}

// findWraps reports, for each line, whether it ends only because it is full.
// Whole sentences or headlines of like length look full too, so none counts as
// wrapped unless some sentence runs on from a full line to the next. In a list,
// only a line that runs on in lower case does.
func findWraps(lines []string) []bool {
	width := 0
	for _, line := range lines {
		width = max(width, min(uniseg.StringWidth(line), usualWrap))
	}
	punctuated := slices.ContainsFunc(lines, endsSentence)
	wraps, runsOn := make([]bool, len(lines)), false
	for i := range len(lines) - 1 {
		line, next := lines[i], lines[i+1]
		wraps[i] = isFull(line, next, width) && !listItem.MatchString(next)
		if wraps[i] && !endsSentence(line) && (punctuated || unicode.IsLower(firstRune(next))) {
			runsOn = true
		}
	}
	if !runsOn || isList(lines, wraps) {
		for i := range len(lines) - 1 {
			wraps[i] = wraps[i] && !endsSentence(lines[i]) && unicode.IsLower(firstRune(lines[i+1]))
		}
	}
	return wraps
}

// isList reports whether the lines that look full end a sentence, or come before
// a capitalised word, too often for wrapped prose, which breaks at any word.
func isList(lines []string, full []bool) bool {
	const fewest = 3 // below which it could be chance
	var breaks, ends, capitals int
	for i := range len(lines) - 1 {
		if !full[i] {
			continue
		}
		breaks++
		if endsSentence(lines[i]) {
			ends++
		}
		if next := lines[i+1]; unicode.IsUpper(firstRune(next)) && strings.ContainsFunc(next, unicode.IsLower) {
			capitals++
		}
	}
	return ends >= fewest && ends > breaks/2 || capitals >= fewest && capitals > breaks*3/4
}

// isFull reports whether the next line's first word would have brought a line
// near the width. Near is enough, since letters may have differed in width.
func isFull(line, next string, width int) bool {
	word, _, _ := strings.Cut(next, " ")
	if isUnspaced(firstRune(next)) {
		word = string(firstRune(next))
	}
	used := uniseg.StringWidth(line)
	return width >= narrowestWrap && used <= widestWrap && used+1+uniseg.StringWidth(word) > width*4/5
}

// isUnspaced reports whether r is of a script with no spaces between its words.
func isUnspaced(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}
