package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// maxFile keeps a stray log or data dump from taking hours.
const maxFile = 16 << 20

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readText returns a file's text as UTF-8 with plain newlines.
func readText(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s: not a regular file", path)
	case info.Size() > maxFile:
		return "", fmt.Errorf("%s: larger than %d MiB", path, maxFile>>20)
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, err := encodingOf(raw).NewDecoder().Bytes(raw)
	if err != nil || isBinary(text) {
		return "", fmt.Errorf("%s: not text", path)
	}
	return newlines.Replace(string(text)), nil
}

// encodingOf goes by the byte order mark, if there is one.
func encodingOf(raw []byte) encoding.Encoding {
	begins := func(mark string) bool { return bytes.HasPrefix(raw, []byte(mark)) }
	switch {
	case begins("\xff\xfe\x00\x00"), begins("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case begins("\xff\xfe"), begins("\xfe\xff"), len(raw) >= 4 && raw[0] != 0 && raw[1]|raw[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case isMostlyUTF8(raw):
		return unicode.UTF8BOM
	}
	return charmap.Windows1252 // the usual "ANSI", and a superset of Latin-1's letters
}

// isMostlyUTF8 forgives a few broken bytes among many good characters.
func isMostlyUTF8(raw []byte) bool {
	balance := 0
	for _, r := range string(raw) {
		if r == utf8.RuneError {
			balance--
		} else if r >= utf8.RuneSelf {
			balance++
		}
	}
	return balance >= 0
}

// isBinary looks for control characters that text does without.
func isBinary(text []byte) bool {
	controls := 0
	for _, b := range text {
		if b < '\t' || '\r' < b && b < '\x1a' {
			controls++
		}
	}
	return controls*100 > len(text) || bytes.HasPrefix(text, []byte("%PDF-"))
}
