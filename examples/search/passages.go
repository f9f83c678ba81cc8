package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/weftgpu/weft/examples/search/prose"
)

// minPassage is the size in bytes below which a paragraph, such as a heading,
// joins the next.
const minPassage = 60

type passage struct {
	path string
	line int
	text string
}

// readPassages reads the text files under root, hidden ones aside, and tells
// skip of each that it cannot read.
func readPassages(ctx context.Context, root string, skip func(error)) ([]passage, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	start := root
	if info.IsDir() {
		start += string(filepath.Separator) // so that a link to a folder is followed
	}
	var passages []passage
	err = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && path != start && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return filepath.SkipDir
		}
		if err == nil && !hidden && !entry.IsDir() {
			var text string
			text, err = readText(path)
			passages = append(passages, split(path, text)...)
		}
		if err != nil {
			skip(err)
		}
		return ctx.Err()
	})
	if err == nil && len(passages) == 0 {
		err = fmt.Errorf("%s holds no text", root)
	}
	return passages, err
}

// split cuts text at blank lines, and a long paragraph between sentences.
func split(path, text string) []passage {
	var passages []passage
	var paragraph strings.Builder
	var lines []int // of each word in the paragraph
	flush := func() {
		for piece := range prose.Cut(paragraph.String()) {
			if strings.ContainsFunc(piece, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
				passages = append(passages, passage{path, lines[0], strings.TrimSpace(piece)})
			}
			lines = lines[strings.Count(piece, " "):]
		}
		paragraph.Reset()
	}
	for i, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 && paragraph.Len() >= minPassage {
			flush()
		}
		for _, word := range words {
			paragraph.WriteString(word + " ")
			lines = append(lines, i+1)
		}
	}
	flush()
	return passages
}
