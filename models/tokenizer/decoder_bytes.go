package tokenizer

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

const replacementChar = string(utf8.RuneError)

// decodeByteLevel turns spelled bytes into text. It holds back the start of a character until the rest has come.
func decodeByteLevel(emit func(string), _ bool) decoder {
	var held, whole []byte
	release := func(atEnd bool) {
		rest := held
		for whole = whole[:0]; len(rest) > 0 && (atEnd || utf8.FullRune(rest)); {
			c, size := utf8.DecodeRune(rest)
			if c == utf8.RuneError && size == 1 {
				size = brokenLength(rest)
			}
			whole, rest = utf8.AppendRune(whole, c), rest[size:]
		}
		held = append(held[:0], rest...)
		emit(string(whole))
	}
	return decoder{
		push:  func(token string) { held = appendSpelled(held, token); release(false) },
		flush: func() { release(true) },
	}
}

// brokenLength returns how many bytes at the start of s, which begins with no character, become one U+FFFD: all that
// could have been the start of one. Unicode recommends this, and Rust and Python do it, while Go takes one at a time.
func brokenLength(s []byte) int {
	n := 1
	for n < len(s) && !utf8.FullRune(s[:n+1]) {
		n++
	}
	return n
}

// decodeByteFallback turns each run of tokens such as <0xE2> into text. If the run is not valid UTF-8, every byte of it
// becomes U+FFFD.
func decodeByteFallback(emit func(string), eager bool) decoder {
	var run []byte
	broken := false // An eager decoder has met a broken character in this run.
	release := func() {
		if broken = broken || !utf8.Valid(run); broken {
			for range run {
				emit(replacementChar)
			}
		} else if len(run) > 0 {
			emit(string(run))
		}
		run = run[:0]
	}
	return decoder{flush: release, push: func(token string) {
		if b, ok := parseByteToken(token); ok {
			if run = append(run, b); eager && utf8.FullRune(run) {
				release()
			}
			return
		}
		release()
		broken = false
		emit(token)
	}}
}

func parseByteToken(token string) (b byte, ok bool) {
	if len(token) != len("<0x00>") || !strings.HasPrefix(token, "<0x") || token[5] != '>' {
		return 0, false
	}
	value, err := strconv.ParseUint(token[3:5], 16, 8)
	return byte(value), err == nil
}
