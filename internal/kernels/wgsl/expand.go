// Package wgsl specialises shader templates and links them with a library.
//
// A template reads as WGSL. Its placeholders are upper-case identifiers, or
// upper-case parts of one: with I = 2, acc_I becomes acc_2. Its directives are
// comments on lines of their own:
//
//	//#if A && !B || MODE == sum    also != < <= > >=; && binds tighter
//	//#elif I < 3
//	//#else
//	//#end
//
//	//#for I in ROWS                a count: I runs from 0 up to it
//	//#for I, C in x y z w          or words, with their index if wanted
//	//#end
//
//	//#let J = I * 4 + 1            + - * / % on integers, from left to right
//
// A #let lasts to the end of its block. Old drivers do not convert a bare
// integer in a call or a shift, so templates write u32(I), which becomes 2u.
package wgsl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Expand specialises a template and drops its comments.
func Expand(template string, vars Vars) (string, error) {
	var e expansion
	if err := e.block(strings.Split(template, "\n"), vars); err != nil {
		return "", err
	}
	return e.String(), nil
}

type expansion struct{ strings.Builder }

// A clause is a directive and the lines that it governs.
type clause struct {
	verb, argument string
	body           []string
}

func (e *expansion) block(lines []string, vars Vars) (err error) {
	vars = slices.Clip(vars)
	for len(lines) > 0 {
		line, taken := lines[0], 1
		switch verb, argument := directive(line); verb {
		case "":
			e.line(line, vars)
		case "let":
			err = let(argument, &vars)
		case "if", "for":
			taken, err = e.compound(lines, vars)
		default:
			err = fmt.Errorf("unexpected %q", strings.TrimSpace(line))
		}
		if err != nil {
			return err
		}
		lines = lines[taken:]
	}
	return nil
}

func (e *expansion) line(line string, vars Vars) {
	code, _, commented := strings.Cut(line, "//")
	code = strings.TrimRight(code, " \t\r")
	if code != "" || !commented {
		e.WriteString(shortenLiterals(vars.Substitute(code)))
		e.WriteByte('\n')
	}
}

// compound expands the #if or #for that lines start with, and returns its length.
func (e *expansion) compound(lines []string, vars Vars) (int, error) {
	var clauses []clause
	depth, start := 0, 0
	for i, line := range lines {
		verb, _ := directive(line)
		if depth == 1 && (verb == "elif" || verb == "else" || verb == "end") {
			opening, argument := directive(lines[start])
			clauses, start = append(clauses, clause{opening, argument, lines[start+1 : i]}), i
		}
		switch verb {
		case "if", "for":
			depth++
		case "end":
			depth--
		}
		switch {
		case depth > 0:
		case clauses[0].verb == "for":
			return i + 1, e.repeat(clauses[0], vars)
		default:
			return i + 1, e.choose(clauses, vars)
		}
	}
	return 0, fmt.Errorf("%q has no #end", strings.TrimSpace(lines[0]))
}

func (e *expansion) choose(clauses []clause, vars Vars) error {
	for _, c := range clauses {
		if c.verb != "else" {
			ok, err := holds(vars.Substitute(c.argument))
			if err != nil {
				return fmt.Errorf("#%s %s: %w", c.verb, c.argument, err)
			}
			if !ok {
				continue
			}
		}
		return e.block(c.body, vars)
	}
	return nil
}

func (e *expansion) repeat(c clause, vars Vars) error {
	left, right, ok := strings.Cut(c.argument, " in ")
	if !ok {
		return fmt.Errorf("#for %s: want NAME in VALUES", c.argument)
	}
	index, name, indexed := strings.Cut(left, ", ")
	if !indexed {
		name = left
	}
	for i, value := range loopValues(vars.Substitute(right)) {
		inner := slices.Clip(vars)
		inner.Set(index, i)
		inner.Set(name, value)
		if err := e.block(c.body, inner); err != nil {
			return err
		}
	}
	return nil
}

func loopValues(text string) []string {
	count, err := evaluate(text)
	if err != nil {
		return strings.Fields(text)
	}
	values := make([]string, max(count, 0))
	for i := range values {
		values[i] = strconv.Itoa(i)
	}
	return values
}

func let(argument string, vars *Vars) error {
	name, formula, _ := strings.Cut(argument, " = ")
	value, err := evaluate(vars.Substitute(formula))
	if err != nil {
		return fmt.Errorf("#let %s: %w", argument, err)
	}
	vars.Set(name, value)
	return nil
}

func directive(line string) (verb, argument string) {
	if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "//#"); ok {
		verb, argument, _ = strings.Cut(rest, " ")
	}
	return verb, argument
}

// shortenLiterals rewrites u32(7) as 7u.
func shortenLiterals(line string) string {
	var out strings.Builder
	for line != "" {
		before, word, after := nextWord(line)
		if word == "u32" {
			open, number, rest := nextWord(after)
			if _, err := strconv.Atoi(number); err == nil && open == "(" && strings.HasPrefix(rest, ")") {
				word, after = number+"u", rest[1:]
			}
		}
		out.WriteString(before + word)
		line = after
	}
	return out.String()
}
