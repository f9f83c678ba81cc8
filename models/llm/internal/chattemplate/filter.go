package chattemplate

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

func (r *renderer) filter(name string, value any, args arguments) any {
	r.descend() // map calls filters in turn
	defer r.ascend()
	r.spend(weight(value))
	switch name {
	case "default", "d":
		a := r.bind(args, "default_value", "boolean")
		if is[undefined](value) || truth(or(a[1], false)) && !truth(value) {
			return or(a[0], "")
		}
		return value
	case "tojson":
		return r.toJSON(value, args)
	case "string", "safe":
		return r.str(value)
	case "trim":
		return r.stringMethod(r.str(value), "strip", args)
	case "lower", "upper", "capitalize", "replace":
		return r.stringMethod(r.str(value), name, args)
	case "title":
		return capitalize(r.str(value), func(c rune) bool { return isSpace(c) || strings.ContainsRune("-({[<", c) })
	case "indent":
		return r.indent(asString(value), args)
	case "format":
		return r.interpolate(r.str(value), args.positional)
	case "int":
		if x, ok := parseNumber(value); ok {
			return toInteger(x)
		}
		return or(r.bind(args, "default")[0], 0)
	case "float":
		if x, ok := parseNumber(value); ok {
			return x
		}
		return or(r.bind(args, "default")[0], 0.0)
	case "abs":
		return calculate("*", value, int(math.Copysign(1, asFloat(value))))
	case "length", "count":
		return length(value)
	}
	return r.collectionFilter(name, value, args)
}

func (r *renderer) collectionFilter(name string, value any, args arguments) any {
	switch name {
	case "list":
		return r.items(value)
	case "first":
		return r.item(r.items(value), 0)
	case "last":
		return r.item(r.items(value), -1)
	case "reverse":
		if is[string](value) {
			return r.reversed(value)
		}
		return generator(r.items(r.reversed(r.items(value))))
	case "items":
		if is[undefined](value) {
			return generator{}
		}
		return generator(r.pairs(asDict(value)))
	case "join":
		a := r.bind(args, "d", "attribute")
		return r.join(r.pluck(r.items(value), a[1]), r.str(or(a[0], "")))
	case "sum":
		a := r.bind(args, "attribute", "start")
		sum := or(a[1], 0)
		for _, item := range r.pluck(r.items(value), a[0]) {
			sum = r.operate("+", sum, item)
		}
		return sum
	case "map":
		return generator(r.mapped(r.items(orEmpty(value)), args))
	case "select", "reject", "selectattr", "rejectattr":
		return r.selected(name, r.items(orEmpty(value)), args)
	}
	return r.orderingFilter(name, value, args)
}

func (r *renderer) orderingFilter(name string, value any, args arguments) any {
	switch name {
	case "sort":
		a := r.bind(args, "reverse", "case_sensitive", "attribute")
		return r.sorted(r.items(value), truth(or(a[0], false)), a[1], a[2])
	case "dictsort":
		a := r.bind(args, "case_sensitive", "by", "reverse")
		return r.sorted(r.pairs(asDict(value)), truth(or(a[2], false)), a[0], asInt(a[1] == "value"))
	case "min", "max":
		a := r.bind(args, "case_sensitive", "attribute")
		return r.item(r.sorted(r.items(value), name == "max", a[0], a[1]), 0)
	case "unique":
		a := r.bind(args, "case_sensitive", "attribute")
		var seen, kept generator
		for _, item := range r.items(value) {
			if key := r.sortKey(item, a[0], a[1]); !r.contains(seen, key) {
				seen, kept = append(seen, key), append(kept, item)
			}
		}
		return kept
	}
	panic(failf("the filter %.40q is not supported", name))
}

func asDict(value any) *dict {
	d, ok := value.(*dict)
	if !ok {
		panic(mismatch(value, "a dict"))
	}
	return d
}

// orEmpty lets none pass for an empty list, as select and map do.
func orEmpty(value any) any {
	if !truth(value) {
		return []any{}
	}
	return value
}

func length(value any) int {
	switch v := value.(type) {
	case undefined:
		return 0
	case string:
		return utf8.RuneCountInString(v)
	case *dict:
		return len(v.keys)
	}
	items, ok := elements(value)
	if !ok {
		panic(mismatch(value, "something with a length"))
	}
	return len(items)
}

func parseNumber(value any) (float64, bool) {
	if isNumber(value) || is[undefined](value) {
		return asFloat(value), true
	}
	s, _ := value.(string)
	x, err := strconv.ParseFloat(strings.TrimFunc(s, isSpace), 64)
	return x, err == nil
}

// follow returns what an attribute such as "function.name" leads to, or the item itself if there is none.
func (r *renderer) follow(item, attribute any) any {
	if or(attribute, nil) == nil {
		return item
	}
	r.spend(weight(attribute))
	for _, key := range r.split(r.str(attribute), ".", -1, false) {
		if index, err := strconv.Atoi(asString(key)); err == nil {
			key = index
		}
		item = r.item(item, key)
	}
	return item
}

func (r *renderer) pluck(items []any, attribute any) []any {
	return r.progression(0, len(items), 1, func(i int) any { return r.follow(items[i], attribute) })
}

func (r *renderer) mapped(items []any, args arguments) []any {
	if len(args.positional) > 0 {
		name, rest := asString(args.positional[0]), arguments{args.positional[1:], args.named}
		return r.progression(0, len(items), 1, func(i int) any {
			r.spend(weight(rest.positional...))
			return r.filter(name, items[i], rest)
		})
	}
	a := r.bind(args, "attribute", "default")
	items = r.pluck(items, a[0])
	for i, item := range items {
		if is[undefined](item) {
			items[i] = orIfNone(a[1], item)
		}
	}
	return items
}

func (r *renderer) selected(filter string, items []any, args arguments) generator {
	tested, rest := items, args.positional
	if strings.HasSuffix(filter, "attr") {
		if len(rest) == 0 {
			panic(failf("%s needs an attribute", filter))
		}
		tested, rest = r.pluck(items, rest[0]), rest[1:]
	}
	var kept generator
	for i, value := range tested {
		passes := truth(value)
		if len(rest) > 0 {
			passes = r.test(asString(rest[0]), value, arguments{rest[1:], args.named})
		}
		if passes == strings.HasPrefix(filter, "select") {
			kept = append(kept, items[i])
		}
	}
	return kept
}

func (r *renderer) sortKey(item, caseSensitive, attribute any) any {
	key := r.follow(item, attribute)
	if s, ok := key.(string); ok && !truth(or(caseSensitive, false)) {
		r.spend(len(s))
		return strings.ToLower(s)
	}
	return key
}

func (r *renderer) sorted(items []any, descending bool, caseSensitive, attribute any) []any {
	return slices.SortedStableFunc(slices.Values(items), func(a, b any) int {
		if descending {
			a, b = b, a
		}
		return r.order(r.sortKey(a, caseSensitive, attribute), r.sortKey(b, caseSensitive, attribute))
	})
}

// indentation is a string as it is, or so many spaces.
func (r *renderer) indentation(width any) string {
	if s, ok := width.(string); ok {
		return s
	}
	return asString(r.operate("*", " ", width))
}

func (r *renderer) indent(s string, args arguments) string {
	a := r.bind(args, "width", "first", "blank")
	prefix, lines := r.indentation(or(a[0], 4)), r.lines(s+"\n")
	for i, line := range lines {
		if i == 0 && truth(or(a[1], false)) || i > 0 && (line != "" || truth(or(a[2], false))) {
			lines[i] = r.operate("+", prefix, line)
		}
	}
	return r.join(lines, "\n")
}
