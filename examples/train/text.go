package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxTextBytes = 100 << 20

// A text is a file's characters, each as its place in the alphabet of those that it has.
type text struct {
	alphabet []rune
	ids      []int32
	checksum uint32
}

// heldOut returns where the last tenth starts, which is never trained on.
func (t *text) heldOut() int { return len(t.ids) - len(t.ids)/10 }

// readText reads UTF-8, or UTF-16 with a byte order mark. Both its parts must be longer
// than the context.
func readText(path string, context int) (*text, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxTextBytes+1))
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(data, 0):
		return nil, fmt.Errorf("%s is not plain text", path)
	case len(data) > maxTextBytes:
		return nil, fmt.Errorf("%s is above the limit of %d MiB", path, maxTextBytes>>20)
	case !utf8.Valid(data):
		return nil, fmt.Errorf("%s is not UTF-8 in line %d: save it as UTF-8", path, firstInvalidLine(data))
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	t, places := &text{ids: bytes.Runes(data), checksum: crc32.ChecksumIEEE(data)}, map[rune]int32{}
	if least := 10 * (context + 1); len(t.ids) < least {
		return nil, fmt.Errorf("%s has %d characters, and --context %d needs at least %d", path, len(t.ids), context, least)
	}
	for _, r := range t.ids {
		places[r] = 0
	}
	t.alphabet = slices.Sorted(maps.Keys(places))
	for i, r := range t.alphabet {
		places[r] = int32(i)
	}
	for i, r := range t.ids {
		t.ids[i] = places[r]
	}
	return t, nil
}

// firstInvalidLine returns the number of the first line that is not UTF-8.
func firstInvalidLine(data []byte) (number int) {
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) {
			break
		}
	}
	return number
}
