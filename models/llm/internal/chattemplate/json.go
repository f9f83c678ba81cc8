package chattemplate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// toJSON is Python's json.dumps, with the options and defaults that transformers gives it.
func (r *renderer) toJSON(value any, args arguments) string {
	a := r.bind(args, "ensure_ascii", "indent", "separators", "sort_keys")
	ascii := truth(or(a[0], false))
	p := printer{renderer: r, comma: ", ", colon: ": ", sortKeys: truth(or(a[3], false))}
	p.scalar = func(value any) string { return jsonScalar(value, ascii) }
	p.key = func(key any) any {
		if is[string](key) {
			return key
		}
		return p.scalar(key)
	}
	if or(a[1], nil) != nil {
		p.indent, p.comma = new(r.indentation(a[1])), ","
	}
	if or(a[2], nil) != nil {
		p.comma, p.colon = asString(r.item(a[2], 0)), asString(r.item(a[2], 1))
	}
	p.print(value, 0)
	return p.text.String()
}

func jsonScalar(value any, ascii bool) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case bool:
		return strconv.FormatBool(v)
	case int, float64:
		return pythonScalar(v)
	case string:
		return jsonString(v, ascii)
	}
	panic(mismatch(value, "a value that JSON has"))
}

// jsonString differs from package json, which always escapes U+2028 and cannot keep to ASCII.
func jsonString(s string, ascii bool) string {
	b := []byte{'"'}
	for _, c := range s {
		switch i := strings.IndexRune("\"\\\n\r\t\b\f", c); {
		case i >= 0:
			b = append(b, '\\', `"\nrtbf`[i])
		case c < ' ' || ascii && c > '~':
			for _, unit := range utf16.AppendRune(nil, c) {
				b = fmt.Appendf(b, `\u%04x`, unit)
			}
		default:
			b = append(b, string(c)...)
		}
	}
	return string(append(b, '"'))
}

// fromGo returns the value that a Go value's JSON encoding stands for.
func fromGo(value any) (result any, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	defer catch(&err, new(0))
	return decodeJSON(d), nil
}

// decodeJSON reads one value of valid JSON. It goes by tokens, since a map would lose the order of the keys.
func decodeJSON(d *json.Decoder) any {
	token, _ := d.Token()
	switch t := token.(type) {
	case json.Number:
		if n, err := strconv.Atoi(string(t)); err == nil {
			return n
		}
		x, _ := t.Float64() // too large a number is infinite
		return x
	case json.Delim:
		items := []any{}
		for d.More() {
			items = append(items, decodeJSON(d))
		}
		if _, _ = d.Token(); t == '{' {
			return newDict(items...)
		}
		return items
	}
	return token
}
