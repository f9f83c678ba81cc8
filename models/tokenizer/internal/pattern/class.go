package pattern

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer/internal/charset"
)

func only(c rune) class { return class{{First: c, Last: c}} }

func notNewline() class { return charset.Complement(only('\n')) }

// word is what \w matches outside brackets, where Oniguruma also takes Latin-1's superscripts and fractions.
func word() class {
	return slices.Concat(charset.Table("pattern-word"), class{{First: '²', Last: '³'}, {First: '¼', Last: '¾'}}, only('¹'))
}

// bracketed reads what follows a [.
func (p *parser) bracketed() class {
	defer p.descend()()
	negated := p.accept("^")
	members := p.union(true)
	for p.accept("&&") {
		members = charset.Intersection(members, p.union(false))
	}
	if !p.accept("]") {
		p.fail("a [ is not closed")
	}
	if members = p.folded(members); negated {
		return charset.Complement(members)
	}
	return members
}

// union reads the members of a class up to its end or an &&. A ] that comes first is a member.
func (p *parser) union(first bool) class {
	var members class
	for ; p.rest != "" && (first || p.rest[0] != ']') && !strings.HasPrefix(p.rest, "&&"); first = false {
		switch {
		case p.accept("[:"):
			p.fail("POSIX classes are not supported")
		case p.accept("["):
			members = append(members, p.bracketed()...)
		case p.accept(`\w`):
			members = append(members, charset.Table("pattern-word")...)
		case p.accept(`\W`):
			members = append(members, charset.Complement(charset.Table("pattern-word"))...)
		case p.accept(`\`):
			named, ok := p.namedClass()
			if !ok {
				named = p.rangeFrom(p.escaped())
			}
			members = append(members, named...)
		default:
			members = append(members, p.rangeFrom(p.next())...)
		}
	}
	return members
}

// rangeFrom reads the end of a range that begins with first, if there is one.
func (p *parser) rangeFrom(first rune) class {
	if strings.HasPrefix(p.rest, "-]") || !p.accept("-") {
		return only(first)
	}
	last := p.next()
	if last == '\\' {
		last = p.escaped()
	}
	if last < first {
		p.fail("the range %q-%q is out of order", first, last)
		return nil
	}
	return class{{First: first, Last: last}}
}

// namedClass reads what follows a backslash, if that names a class.
func (p *parser) namedClass() (members class, ok bool) {
	if p.rest == "" || !strings.Contains("sSdDwWpP", p.rest[:1]) {
		return nil, false
	}
	letter := p.next()
	negated := letter < 'a'
	switch letter {
	case 's', 'S':
		members = charset.Table("space")
	case 'd', 'D':
		members = charset.Property("Nd")
	case 'w', 'W':
		members = word()
	default:
		opened := p.accept("{")
		negated = negated != p.accept("^")
		name, rest, closed := strings.Cut(p.rest, "}")
		p.rest = rest
		if !opened || !closed {
			p.fail(`\%c needs a name in braces`, letter)
		} else if members = charset.Property(name); members == nil {
			p.fail("the property %q is not supported", name)
		}
	}
	if negated {
		members = charset.Complement(members)
	}
	return members, true
}

// escaped reads what follows a backslash, as one character.
func (p *parser) escaped() rune {
	c := p.next()
	if i := strings.IndexRune("tnvfrae", c); i >= 0 {
		return rune("\t\n\v\f\r\a\x1b"[i])
	}
	switch {
	case c == 'u':
		return p.hexadecimal(4, unicode.MaxRune)
	case c == 'x' && p.accept("{"):
		c = p.hexadecimal(strings.IndexByte(p.rest, '}'), unicode.MaxRune)
		p.accept("}")
	case c == 'x': // This is a byte, so only ASCII is a whole character.
		return p.hexadecimal(2, unicode.MaxASCII)
	case c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c)):
		p.fail(`\%c is not supported`, c)
	}
	return c
}

func (p *parser) hexadecimal(digits int, limit rune) rune {
	if 0 < digits && digits <= len(p.rest) {
		if code, err := strconv.ParseUint(p.rest[:digits], 16, 32); err == nil && code <= uint64(limit) {
			p.rest = p.rest[digits:]
			return rune(code)
		}
	}
	p.fail("a hexadecimal escape is not a character")
	return 0
}

// folded adds the other cases of the members, if case is being ignored.
func (p *parser) folded(members class) class {
	if !p.ignoreCase {
		return members
	}
	all := slices.Clone(members)
	for _, cased := range unicode.CaseRanges {
		for _, r := range members {
			for c := max(r.First, rune(cased.Lo)); c <= min(r.Last, rune(cased.Hi)); c++ {
				for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
					all = append(all, charset.Range{First: other, Last: other})
				}
			}
		}
	}
	return all
}
