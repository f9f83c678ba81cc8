package npy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxDepth bounds the recursion. Only structured types nest at all.
const maxDepth = 32

// parseLiteral reads the Python literals that headers are made of. The result
// is a string, a bool, an int, a []any or a map[string]any.
func parseLiteral(text string) (any, error) {
	p := &parser{rest: text}
	v, err := p.value(0)
	if p.skipSpace(); err == nil && p.rest != "" {
		err = p.unexpected()
	}
	return v, err
}

type parser struct{ rest string }

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t\r\n\x00") }

// accept consumes token if it comes next.
func (p *parser) accept(token string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *parser) unexpected() error {
	if p.rest == "" {
		return errors.New("it ends too soon")
	}
	return fmt.Errorf("unexpected %.16q", p.rest)
}

func (p *parser) value(depth int) (any, error) {
	switch {
	case depth > maxDepth:
		return nil, errors.New("it is nested too deeply")
	case p.accept("{"):
		return p.dict(depth)
	case p.accept("("):
		return p.list(")", depth)
	case p.accept("["):
		return p.list("]", depth)
	case p.accept("'"), p.accept("u'"):
		return p.quoted('\'')
	case p.accept(`"`):
		return p.quoted('"')
	case p.accept("True"):
		return true, nil
	case p.accept("False"):
		return false, nil
	}
	return p.integer()
}

// items calls item for each of the comma-separated items before end.
func (p *parser) items(end string, item func() error) error {
	for !p.accept(end) {
		if err := item(); err != nil {
			return err
		}
		if !p.accept(",") && !strings.HasPrefix(p.rest, end) {
			return p.unexpected()
		}
	}
	return nil
}

func (p *parser) list(end string, depth int) ([]any, error) {
	var list []any
	err := p.items(end, func() error {
		v, err := p.value(depth + 1)
		list = append(list, v)
		return err
	})
	return list, err
}

func (p *parser) dict(depth int) (map[string]any, error) {
	dict := map[string]any{}
	err := p.items("}", func() error {
		key, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		name, ok := key.(string)
		if !ok || !p.accept(":") {
			return p.unexpected()
		}
		dict[name], err = p.value(depth + 1)
		return err
	})
	return dict, err
}

// quoted leaves escapes as they are: only the names of fields have any.
func (p *parser) quoted(quote byte) (string, error) {
	for i := 0; i < len(p.rest); i++ {
		switch p.rest[i] {
		case '\\':
			i++
		case quote:
			s := p.rest[:i]
			p.rest = p.rest[i+1:]
			return s, nil
		}
	}
	return "", errors.New("a string has no end")
}

func (p *parser) integer() (int, error) {
	rest := strings.TrimLeft(p.rest, "-0123456789")
	digits := p.rest[:len(p.rest)-len(rest)]
	n, err := strconv.Atoi(digits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("the number %.32s is too large", digits)
	case err != nil:
		return 0, p.unexpected()
	}
	p.rest = strings.TrimPrefix(rest, "L") // as Python 2 wrote long integers
	return n, nil
}
