package chattemplate

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// A parser turns tokens into closures, by recursive descent.
type parser struct {
	lexer
	nesting int
	inLoop  bool
}

func (p *parser) template(source string) block {
	p.lex(source)
	body, _ := p.block()
	return body
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if p.line = t.line; t.kind != endOfSource {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (t token) is(symbols ...string) bool {
	return t.kind == symbol && slices.Contains(symbols, t.text)
}

func (t token) isName() bool {
	first, _ := utf8.DecodeRuneInString(t.text)
	return t.kind == symbol && (first == '_' || unicode.IsLetter(first))
}

// accept takes a sequence of symbols, if all of it comes next.
func (p *parser) accept(sequence ...string) bool {
	for i, s := range sequence {
		if !p.tokens[i].is(s) { // the last token is no symbol
			return false
		}
	}
	for range sequence {
		p.next()
	}
	return true
}

func (p *parser) expect(s string) {
	if !p.accept(s) {
		panic(p.unexpected(s))
	}
}

func (p *parser) unexpected(want string) failure {
	t := p.next()
	if t.kind == endOfSource {
		return failf("expected %s, but the template ends", want)
	}
	return failf("expected %s, but found %.40q", want, t.text)
}

func (p *parser) name() string {
	if !p.peek().isName() {
		panic(p.unexpected("a name"))
	}
	return p.next().text
}

// commaSeparated calls item for each one up to the closing bracket.
func (p *parser) commaSeparated(closing string, item func()) {
	for !p.accept(closing) {
		if item(); !p.accept(",") {
			p.expect(closing)
			return
		}
	}
}

// nest bounds the parser's own recursion. The caller defers the result.
func (p *parser) nest() (leave func()) {
	if p.nesting++; p.nesting > maxNesting {
		panic(failf("it is nested more than %d deep", maxNesting))
	}
	return func() { p.nesting-- }
}
