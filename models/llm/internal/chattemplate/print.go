package chattemplate

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// str returns a value as Python prints it.
func (r *renderer) str(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case undefined:
		return ""
	}
	p := printer{renderer: r, comma: ", ", colon: ": ", scalar: pythonScalar, tuples: true}
	p.print(value, 0)
	return p.text.String()
}

// A printer spells lists and dicts, for Python's repr and for JSON alike.
type printer struct {
	*renderer
	text         strings.Builder
	comma, colon string
	indent       *string // nil keeps all on one line
	scalar       func(value any) string
	key          func(key any) any // nil prints keys as they are
	tuples       bool              // they have round brackets
	sortKeys     bool
}

func (p *printer) print(value any, level int) {
	p.descend()
	defer p.ascend()
	if d, ok := value.(*dict); ok {
		keys := d.keys
		if p.sortKeys {
			keys = p.sorted(keys, false, true, nil)
		}
		p.members("{", "}", keys, level, func(key any) {
			spelled := key
			if p.key != nil {
				spelled = p.key(key)
			}
			p.print(spelled, level+1)
			p.write(&p.text, p.colon)
			p.print(d.values[key], level+1)
		})
		return
	}
	opening, closing := "[", "]"
	items, isList := elements(value)
	if !isList {
		const longestEscape = 6 // for one byte
		p.spend(weight(value), longestEscape)
		p.text.WriteString(p.scalar(value))
		return
	}
	if p.tuples && is[tuple](value) {
		if opening, closing = "(", ")"; len(items) == 1 {
			closing = ",)"
		}
	}
	p.members(opening, closing, items, level, func(item any) { p.print(item, level+1) })
}

func (p *printer) members(opening, closing string, items []any, level int, member func(any)) {
	p.write(&p.text, opening)
	for i, item := range items {
		if i > 0 {
			p.write(&p.text, p.comma)
		}
		p.breakLine(level + 1)
		member(item)
	}
	if len(items) > 0 {
		p.breakLine(level)
	}
	p.write(&p.text, closing)
}

func (p *printer) breakLine(level int) {
	if p.indent != nil {
		p.spend(len(*p.indent), level)
		p.write(&p.text, "\n"+strings.Repeat(*p.indent, level))
	}
}

func pythonScalar(value any) string {
	switch v := value.(type) {
	case nil:
		return "None"
	case undefined:
		return "Undefined"
	case bool:
		return [...]string{"False", "True"}[asInt(v)]
	case int:
		return strconv.Itoa(v)
	case float64:
		return pythonFloat(v)
	case string:
		return pythonString(v)
	}
	panic(mismatch(value, "something to print"))
}

func pythonFloat(x float64) string {
	if size := math.Abs(x); size != 0 && !(1e-4 <= size && size < 1e16) {
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(x, 'e', -1, 64), "+"))
	}
	s := strconv.FormatFloat(x, 'f', -1, 64)
	if !strings.Contains(s, ".") {
		s += ".0"
	}
	return s
}

func pythonString(s string) string {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	b := []byte{byte(quote)}
	for _, c := range s {
		switch i := strings.IndexRune("\\\n\r\t", c); {
		case i >= 0:
			b = append(b, '\\', `\nrt`[i])
		case c == quote:
			b = append(b, '\\', byte(c))
		case unicode.IsPrint(c):
			b = append(b, string(c)...)
		case c <= 0xff:
			b = fmt.Appendf(b, `\x%02x`, c)
		case c <= 0xffff:
			b = fmt.Appendf(b, `\u%04x`, c)
		default:
			b = fmt.Appendf(b, `\U%08x`, c)
		}
	}
	return string(append(b, byte(quote)))
}

// interpolate is Python's % operator, with %s, %d and %%.
func (r *renderer) interpolate(format string, values []any) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		r.write(&b, before)
		switch verb := after[:min(len(after), 1)]; {
		case !found && len(values) == 0:
			return b.String()
		case verb == "%":
			r.write(&b, verb)
		case verb == "s" && len(values) > 0:
			r.write(&b, r.str(values[0]))
			values = values[1:]
		case verb == "d" && len(values) > 0:
			r.write(&b, r.str(toInteger(asFloat(values[0]))))
			values = values[1:]
		default:
			panic(failf("a format does not match its values, or has more than %%s and %%d"))
		}
		format = after[1:]
	}
}

// format is Python's str.format, with fields that are empty, a number or a name.
func (r *renderer) format(format string, args arguments) string {
	var b strings.Builder
	for next := 0; ; {
		at := strings.IndexAny(format, "{}")
		if at < 0 {
			r.write(&b, format)
			return b.String()
		}
		r.write(&b, format[:at])
		brace, rest := format[at:at+1], format[at+1:]
		if strings.HasPrefix(rest, brace) {
			r.write(&b, brace)
			format = rest[1:]
			continue
		}
		field, rest, closed := strings.Cut(rest, "}")
		value := r.item(args.named, field)
		if field == "" {
			value, next = r.item(args.positional, next), next+1
		} else if index, err := strconv.Atoi(field); err == nil {
			value = r.item(args.positional, index)
		}
		if brace == "}" || !closed || is[undefined](value) {
			panic(failf("the format field %.40q has no value, or is not supported", field))
		}
		r.write(&b, r.str(value))
		format = rest
	}
}
