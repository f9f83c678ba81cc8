package kernel

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
)

// Every edit in this file keeps lines where they were, so that a compiler's
// messages about the result hold for what the user wrote.

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}

// blankComments returns the source with spaces for its comments. Block comments nest.
func blankComments(source string) []byte {
	code := []byte(source)
	depth := 0
	for i := 0; i < len(code); {
		n, rest := 1, code[i:]
		switch {
		case bytes.HasPrefix(rest, []byte("/*")):
			n, depth = 2, depth+1
		case depth > 0 && bytes.HasPrefix(rest, []byte("*/")):
			n, depth = 2, depth-1
		case depth == 0 && bytes.HasPrefix(rest, []byte("//")):
			line, _, _ := bytes.Cut(rest, []byte("\n"))
			n = len(line)
		case depth == 0:
			i++
			continue
		}
		blank(rest[:n])
		i += n
	}
	return code
}

var functionHead = regexp.MustCompile(`\bfn\s[^{]*\{`)

// blankBodies returns the source with its functions empty.
func blankBodies(source string) string {
	code := blankComments(source)
	for _, head := range functionHead.FindAllIndex(code, -1) {
		start, end := head[1], head[1]
		for depth := 1; end < len(code); end++ {
			if code[end] == '{' {
				depth++
			} else if code[end] == '}' {
				if depth--; depth == 0 {
					break
				}
			}
		}
		blank(code[start:end])
	}
	return string(code)
}

var (
	resource = regexp.MustCompile(`((?:@\s*\w+\s*\([^@;{}]*?\)\s*)+)var\s*(?:<[^>]*>)?\s*([\pL\pN\pM_]+)`)
	slotPart = regexp.MustCompile(`@\s*(group|binding)\s*\(([^@]*)\)`)
)

// renumber gives each variable that has a group and a binding those that slot
// returns for its name.
func renumber(source string, slot func(name string) (group, binding int)) string {
	code := blankComments(source)
	for _, v := range slices.Backward(resource.FindAllSubmatchIndex(code, -1)) {
		start, end := v[2], v[3]
		group, binding := slot(string(code[v[4]:v[5]]))
		for _, part := range slices.Backward(slotPart.FindAllSubmatchIndex(code[start:end], -1)) {
			n := binding
			if code[start+part[2]] == 'g' {
				n = group
			}
			from, to := start+part[4], start+part[5]
			blank(code[from:to])
			number := fmt.Append(nil, n)
			room := len(code[from:to]) - len(bytes.TrimLeft(code[from:to], " "))
			code = slices.Replace(code, from, from+min(room, len(number)), number...)
		}
	}
	return string(code)
}
