package main

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readLines returns the lines of a text file. It guesses no encoding, since a wrong
// guess would give wrong results and no error.
func readLines(path string) ([]string, error) {
	f, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer closeInput(f)
	if path == standardStream {
		path = "standard input"
	}
	var text strings.Builder
	if _, err := io.Copy(&text, transform.NewReader(f, unicode.BOMOverride(transform.Nop))); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if text.Len() == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	lines := strings.Split(strings.TrimSuffix(newlines.Replace(text.String()), "\n"), "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("%s: line %d is not UTF-8 text: save the file as UTF-8, or as UTF-16 with a byte order mark", path, i+1)
		}
		lines[i] = strings.TrimPrefix(line, "\ufeff") // where files were joined
	}
	return lines, nil
}
