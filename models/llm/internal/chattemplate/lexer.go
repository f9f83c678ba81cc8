package chattemplate

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

type tokenKind int

const (
	endOfSource tokenKind = iota
	text                  // outside the tags
	symbol                // a name, an operator, or a tag's delimiter
	literal               // a string or a number
)

type token struct {
	kind  tokenKind
	text  string
	value any // of a literal
	line  int
}

// A lexer cuts a source into tokens, and removes the spaces that tags remove.
type lexer struct {
	rest      string
	line      int
	lineStart bool // rest begins a line
	tokens    []token
}

var (
	tagStart = regexp.MustCompile(`\{[{%#][-+]?`)
	rawStart = regexp.MustCompile(`^\s*raw\s*(-%\}\s*|%\})`)
	rawEnd   = regexp.MustCompile(`(\{%[-+]?)\s*endraw\s*([-+]?%\})`)
	tagEnd   = regexp.MustCompile(`^([-+]?%\}|-?\}\})`)
	number   = regexp.MustCompile(`^\d+(_\d+)*(\.\d+)?([eE][-+]?\d+)?`)
	word     = regexp.MustCompile(`^([\pL_][\pL\pN_]*|\*\*|//|[=!<>]=|[-+*/%~<>=.,:|()\[\]{}])`)
)

// isSpace is Python's, which adds the four separator controls to Unicode's.
func isSpace(c rune) bool { return unicode.IsSpace(c) || 0x1c <= c && c <= 0x1f }

func (l *lexer) lex(source string) {
	l.rest = strings.TrimSuffix(newlines.Replace(source), "\n")
	l.lineStart = true
	for at := tagStart.FindStringIndex(l.rest); at != nil; at = tagStart.FindStringIndex(l.rest) {
		opening := l.rest[at[0]:at[1]]
		l.text(at[0], opening)
		l.take(len(opening))
		switch {
		case opening[1] == '#':
			l.comment()
		case opening[1] == '%' && rawStart.MatchString(l.rest):
			l.raw()
		default:
			l.tag(opening[:2])
		}
	}
	l.text(len(l.rest), "{{")
	l.emit(endOfSource, "", nil)
}

func (l *lexer) take(n int) string {
	taken := l.rest[:n]
	if n > 0 {
		l.rest, l.line, l.lineStart = l.rest[n:], l.line+strings.Count(taken, "\n"), taken[n-1] == '\n'
	}
	return taken
}

func (l *lexer) skipSpaces() { l.take(len(l.rest) - len(strings.TrimLeftFunc(l.rest, isSpace))) }

func (l *lexer) emit(kind tokenKind, s string, value any) {
	l.tokens = append(l.tokens, token{kind, s, value, l.line})
}

// text takes the n bytes before a tag's opening. A block or a comment takes the indentation of its line.
func (l *lexer) text(n int, opening string) {
	s := l.rest[:n]
	if strings.HasSuffix(opening, "-") {
		s = strings.TrimRightFunc(s, isSpace)
	} else if opening == "{%" || opening == "{#" {
		if start := strings.LastIndexByte(s, '\n') + 1; (start > 0 || l.lineStart) && strings.TrimFunc(s[start:], isSpace) == "" {
			s = s[:start]
		}
	}
	if s != "" {
		l.emit(text, s, nil)
	}
	l.take(n)
}

// trimAfter takes the spaces that a tag's closing removes. A block or a comment takes one newline.
func (l *lexer) trimAfter(closing string) {
	if closing[0] == '-' {
		l.skipSpaces()
	} else if closing[0] != '+' && closing != "}}" && strings.HasPrefix(l.rest, "\n") {
		l.take(1)
	}
}

func (l *lexer) comment() {
	end := strings.Index(l.rest, "#}")
	if end < 0 {
		panic(failf("a comment is not closed"))
	}
	l.trimAfter(l.take(end + 2)[max(end-1, 0):])
}

func (l *lexer) raw() {
	l.take(len(rawStart.FindString(l.rest)))
	at := rawEnd.FindStringSubmatchIndex(l.rest)
	if at == nil {
		panic(failf("a raw block is not closed"))
	}
	opening, closing := l.rest[at[2]:at[3]], l.rest[at[4]:at[5]]
	l.text(at[0], opening)
	l.take(at[1] - at[0])
	l.trimAfter(closing)
}

func (l *lexer) tag(opening string) {
	l.emit(symbol, opening, nil)
	for braces := 0; ; {
		l.skipSpaces()
		if closing := tagEnd.FindString(l.rest); closing != "" && braces == 0 {
			l.emit(symbol, strings.TrimLeft(l.take(len(closing)), "-+"), nil)
			l.trimAfter(closing)
			return
		}
		switch w := word.FindString(l.rest); {
		case l.rest == "":
			panic(failf("a tag is not closed"))
		case w != "":
			braces += strings.Count(w, "{") - strings.Count(w, "}")
			l.emit(symbol, l.take(len(w)), nil)
		case l.rest[0] == '"', l.rest[0] == '\'':
			l.string()
		default:
			l.number()
		}
	}
}

func (l *lexer) number() {
	s := l.take(len(number.FindString(l.rest)))
	digits := strings.ReplaceAll(s, "_", "")
	if n, err := strconv.Atoi(digits); err == nil {
		l.emit(literal, s, n)
	} else if x, err := strconv.ParseFloat(digits, 64); err == nil && strings.ContainsAny(s, ".eE") {
		l.emit(literal, s, x)
	} else {
		panic(failf("unexpected %.20q", s+l.rest))
	}
}

// string reads a literal with Python's escapes, in which an unknown one keeps its backslash.
func (l *lexer) string() {
	var value strings.Builder
	quote, rest := l.rest[0], l.rest[1:]
	for rest != "" && rest[0] != quote {
		switch {
		case rest[0] != '\\' || len(rest) == 1:
			value.WriteByte(rest[0])
			rest = rest[1:]
		case rest[1] == '\n':
			rest = rest[2:]
		default:
			c, _, tail, err := strconv.UnquoteChar(rest, rest[1]) // so that either quote may be escaped
			if err != nil {
				c, tail = '\\', rest[1:]
			}
			value.WriteRune(c)
			rest = tail
		}
	}
	if rest == "" {
		panic(failf("a string is not closed"))
	}
	l.emit(literal, l.take(len(l.rest)-len(rest)+1), value.String())
}
