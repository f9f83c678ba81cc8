package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A passage's size trades context against precision. The largest is about what
// the model's 256 tokens hold of English prose.
const (
	minPassage = 60  // bytes; a shorter paragraph, such as a heading, joins the next
	maxPassage = 700 // bytes
)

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

// split cuts text at blank lines, and a long paragraph between words.
func split(path, text string) []passage {
	var passages []passage
	var current passage
	flush := func() {
		if strings.ContainsFunc(current.text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
			current.text = strings.TrimSpace(current.text)
			passages = append(passages, current)
		}
		current = passage{}
	}
	for i, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 && len(current.text) >= minPassage {
			flush()
		}
		for _, word := range words {
			for word != "" {
				piece := firstBytes(word, maxPassage) // Chinese and Japanese have no spaces
				if len(current.text)+len(piece) > maxPassage {
					flush()
				}
				if current.text == "" {
					current = passage{path: path, line: i + 1}
				}
				current.text, word = current.text+piece+" ", word[len(piece):]
			}
		}
	}
	flush()
	return passages
}

// firstBytes returns up to n bytes of s, in whole characters.
func firstBytes(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}
