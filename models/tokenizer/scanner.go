package tokenizer

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A scanner reads the vocabulary and the merges, which are nearly all of a file, out of JSON that is known to be valid.
// It is several times as fast as package json, and its strings share one allocation. Once it has met a value of the
// wrong kind, it has no input left.
type scanner struct {
	rest   string
	failed bool
}

func newScanner(data []byte) *scanner { return &scanner{rest: string(data)} }

func (s *scanner) fail() { s.rest, s.failed = "", true }

// peek returns the first byte of the next token, or 0.
func (s *scanner) peek() byte {
	for ; s.rest != ""; s.rest = s.rest[1:] {
		if s.rest[0] > ' ' {
			return s.rest[0]
		}
	}
	return 0
}

func (s *scanner) accept(b byte) bool {
	if s.peek() != b {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) expect(b byte) {
	if !s.accept(b) {
		s.fail()
	}
}

// more reports whether a list or object has another element before its closing bracket.
func (s *scanner) more(closing byte) bool {
	s.accept(',')
	return !s.failed && !s.accept(closing)
}

func (s *scanner) string() string {
	if s.peek() != '"' {
		s.fail()
		return ""
	}
	end, escaped := 1, false
	for ; s.rest[end] != '"'; end++ {
		if s.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	quoted := s.rest[:end+1]
	s.rest = s.rest[end+1:]
	if !escaped && utf8.ValidString(quoted) {
		return quoted[1:end]
	}
	var unquoted string
	if json.Unmarshal([]byte(quoted), &unquoted) != nil {
		s.fail()
	}
	return unquoted
}

// number rounds twice, as the reference's JSON library does: the digits to a float, and then their quotient by a power
// of ten. A quarter of real Unigram scores come out one bit off the nearest float, which decides between the ways to
// split a word such as "aaa".
func (s *scanner) number() float64 {
	sign := 1.0
	if s.accept('-') {
		sign = -1
	}
	var digits uint64
	length, exponent, inFraction := 0, 0, false
	for ; length < len(s.rest) && ('0' <= s.rest[length] && s.rest[length] <= '9' || s.rest[length] == '.'); length++ {
		if s.rest[length] == '.' {
			inFraction = true
			continue
		}
		if digit := uint64(s.rest[length] - '0'); digits <= (math.MaxUint64-digit)/10 {
			digits = digits*10 + digit
		} else {
			exponent++
		}
		if inFraction {
			exponent--
		}
	}
	if s.rest = s.rest[length:]; length == 0 {
		s.fail()
	}
	if s.accept('e') || s.accept('E') {
		rest := strings.TrimLeft(s.rest, "+-0123456789")
		written, _ := strconv.ParseInt(s.rest[:len(s.rest)-len(rest)], 10, 16) // One that overflows is clamped.
		exponent, s.rest = exponent+int(written), rest
	}
	if exponent < 0 {
		return sign * float64(digits) / math.Pow10(-exponent)
	}
	return sign * float64(digits) * math.Pow10(min(exponent, 308))
}
