package pattern

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer/internal/charset"
)

// A node is a part of a parsed pattern: one of the five types below.
type node any

type (
	// A class matches one of its characters.
	class []charset.Range
	// A sequence matches its parts one after another.
	sequence []node
	// A choice matches the first of its parts that lets the whole pattern match.
	choice []node
	// A repeat matches its body from min to max times.
	repeat struct {
		body     node
		min, max int
		lazy     bool
	}
	// A lookaround matches no characters, where its body matches next to the position. Anchors are written with it.
	lookaround struct {
		body            node
		behind, negated bool
	}
)

const (
	unbounded = -1
	maxDepth  = 64   // of groups and classes within each other
	maxCount  = 1000 // in a counted repeat
)

// A parser reads Oniguruma's default syntax, by recursive descent. After an error it has no input left.
type parser struct {
	rest       string
	ignoreCase bool
	depth      int
	err        error
}

func parse(pattern string) (node, error) {
	p := parser{rest: pattern}
	tree := p.choice()
	if p.rest != "" {
		return nil, errors.New("a ) closes no group")
	}
	return tree, p.err
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.rest = ""
}

func (p *parser) accept(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) next() rune {
	if p.rest == "" {
		p.fail("it ends too soon")
	}
	c, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return c
}

// descend enters a group or class, and returns the function that leaves it.
func (p *parser) descend() (leave func()) {
	if p.depth++; p.depth > maxDepth {
		p.fail("it nests more than %d deep", maxDepth)
	}
	ignoreCase := p.ignoreCase
	return func() { p.depth, p.ignoreCase = p.depth-1, ignoreCase }
}

func (p *parser) choice() node {
	alternatives := choice{p.sequence()}
	for p.accept("|") {
		alternatives = append(alternatives, p.sequence())
	}
	return alternatives
}

func (p *parser) sequence() node {
	var parts sequence
	for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
		parts = append(parts, p.repeats(p.atom()))
	}
	return parts
}

func (p *parser) atom() node {
	for _, spelling := range []string{`^`, `$`, `\A`, `\z`, `\Z`, `\b`, `\B`} {
		if p.accept(spelling) {
			return anchor(spelling)
		}
	}
	switch c := p.next(); c {
	case '(':
		return p.group()
	case '[':
		return p.bracketed()
	case '.':
		return notNewline()
	case '\\':
		if members, ok := p.namedClass(); ok {
			return members
		}
		return p.folded(only(p.escaped()))
	case '*', '+', '?':
		p.fail("%c has nothing to repeat", c)
		return nil
	default:
		return p.folded(only(c))
	}
}

// anchor writes an anchor as lookarounds. As in Ruby, ^ and $ match at every line.
func anchor(spelling string) node {
	before := func(n node) node { return lookaround{body: n} }
	after := func(n node) node { return lookaround{body: n, behind: true} }
	notBefore := func(n node) node { return lookaround{body: n, negated: true} }
	notAfter := func(n node) node { return lookaround{body: n, behind: true, negated: true} }
	anything := class(charset.Complement(nil))
	switch spelling {
	case `^`:
		return choice{notAfter(anything), sequence{after(only('\n')), before(anything)}}
	case `$`:
		return notBefore(notNewline())
	case `\A`:
		return notAfter(anything)
	case `\z`:
		return notBefore(anything)
	case `\Z`:
		return choice{notBefore(anything), before(sequence{only('\n'), notBefore(anything)})}
	case `\b`:
		return choice{sequence{after(word()), notBefore(word())}, sequence{notAfter(word()), before(word())}}
	}
	return notBefore(anchor(`\b`))
}

// group reads what follows a (.
func (p *parser) group() node {
	defer p.descend()()
	var look *lookaround
	switch {
	case p.accept("?i)"): // It holds for the rest of the group around it, alternatives included.
		p.ignoreCase = true
		return p.choice()
	case p.accept("?i:"):
		p.ignoreCase = true
	case p.accept("?-i:"):
		p.ignoreCase = false
	case p.accept("?="):
		look = &lookaround{}
	case p.accept("?!"):
		look = &lookaround{negated: true}
	case p.accept("?<="):
		look = &lookaround{behind: true}
	case p.accept("?<!"):
		look = &lookaround{behind: true, negated: true}
	case p.accept("?:"):
	case p.accept("?"):
		p.fail("groups that begin (?%c are not supported", p.next())
	}
	body := p.choice()
	if !p.accept(")") {
		p.fail("a ( is not closed")
	}
	if look == nil {
		return body
	}
	look.body = body
	return *look
}

// repeats reads the quantifiers that follow an atom. In this syntax {n,m}+ is two of them, and so is {n}?.
func (p *parser) repeats(body node) node {
	for {
		r := repeat{body: body, max: unbounded}
		switch {
		case p.accept("*"):
		case p.accept("+"):
			r.min = 1
		case p.accept("?"):
			r.max = 1
		case p.counts(&r):
			body = r
			continue
		default:
			return body
		}
		if r.lazy = p.accept("?"); !r.lazy && p.accept("+") {
			body = p.possessive(r)
		} else {
			body = r
		}
	}
}

// counts reads {n}, {n,}, {,m} or {n,m} into r. Any other brace is an ordinary character.
func (p *parser) counts(r *repeat) bool {
	inside, rest, closed := strings.Cut(p.rest, "}")
	inside, opened := strings.CutPrefix(inside, "{")
	low, high, isRange := strings.Cut(inside, ",")
	if !opened || !closed || low+high == "" || strings.Trim(low+high, "0123456789") != "" {
		return false
	}
	p.rest = rest
	r.min, _ = strconv.Atoi(low) // An empty count is 0, and one that overflows is the greatest int.
	if !isRange {
		r.max = r.min
	} else if high != "" {
		r.max, _ = strconv.Atoi(high)
	}
	r.lazy = isRange && p.accept("?")
	if max(r.min, r.max) > maxCount || r.max != unbounded && r.max < r.min {
		p.fail("the counts {%s} are out of order or above %d", inside, maxCount)
	}
	return true
}

// possessive rewrites a repeat that never gives characters back as one that may stop only where no more match.
func (p *parser) possessive(r repeat) node {
	if _, ok := r.body.(class); !ok {
		p.fail("a possessive repeat of a group is not supported")
	}
	noMore := lookaround{body: r.body, negated: true}
	if r.max == 1 {
		return choice{r.body, noMore}
	}
	return sequence{r, noMore}
}
