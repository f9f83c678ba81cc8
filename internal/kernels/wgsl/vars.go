package wgsl

import (
	"strconv"
	"strings"
)

// Vars gives values to a template's placeholders. A later entry hides an
// earlier one of the same name.
type Vars []Var

// A Var is a placeholder and the text that replaces it.
type Var struct{ Name, Value string }

// Set gives a name an int, a bool, a string, or a []string for a loop to visit.
func (v *Vars) Set(name string, value any) {
	var text string
	switch value := value.(type) {
	case int:
		text = strconv.Itoa(value)
	case bool:
		text = strconv.FormatBool(value)
	case []string:
		text = strings.Join(value, " ")
	default:
		text = value.(string)
	}
	*v = append(*v, Var{name, text})
}

func (v Vars) lookup(name string) (string, bool) {
	for i := len(v) - 1; i >= 0; i-- {
		if v[i].Name == name {
			return v[i].Value, true
		}
	}
	return name, false
}

// Substitute replaces the placeholders in text: whole identifiers, or else
// their parts between underscores.
func (v Vars) Substitute(text string) string {
	var out strings.Builder
	for {
		before, word, after := nextWord(text)
		out.WriteString(before)
		if word == "" {
			return out.String()
		}
		out.WriteString(v.replace(word))
		text = after
	}
}

func (v Vars) replace(word string) string {
	if value, ok := v.lookup(word); ok || !strings.Contains(word, "_") {
		return value
	}
	parts := strings.Split(word, "_")
	for i, part := range parts {
		parts[i], _ = v.lookup(part)
	}
	return strings.Join(parts, "_")
}

// nextWord cuts text around its first identifier or number.
func nextWord(text string) (before, word, after string) {
	start := 0
	for start < len(text) && !isWordByte(text[start]) {
		start++
	}
	end := start
	for end < len(text) && isWordByte(text[end]) {
		end++
	}
	return text[:start], text[start:end], text[end:]
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
