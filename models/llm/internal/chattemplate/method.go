package chattemplate

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// method returns the Python method that a value has under a name, or nil. None changes its value.
func method(value any, name string) function {
	switch v := value.(type) {
	case string:
		if slices.Contains(stringMethods, name) {
			return func(r *renderer, args arguments) any { return r.stringMethod(v, name, args) }
		}
	case *dict:
		return v.method(name)
	}
	return nil
}

func (d *dict) method(name string) function {
	switch name {
	case "items":
		return func(r *renderer, _ arguments) any { return r.pairs(d) }
	case "keys":
		return func(*renderer, arguments) any { return d.keys }
	case "values":
		return func(r *renderer, _ arguments) any {
			return r.progression(0, len(d.keys), 1, func(i int) any { return d.values[d.keys[i]] })
		}
	case "get":
		return func(r *renderer, args arguments) any {
			a := r.bind(args, "key", "default")
			if value, found := d.get(a[0]); found {
				return value
			}
			return or(a[1], nil)
		}
	}
	return nil
}

var stringMethods = []string{
	"strip", "lstrip", "rstrip", "split", "rsplit", "splitlines", "startswith", "endswith", "removeprefix", "removesuffix",
	"find", "rfind", "count", "replace", "join", "format", "lower", "upper", "title", "capitalize",
}

func (r *renderer) stringMethod(s, name string, args arguments) any {
	r.spend(len(s))
	switch name {
	case "strip", "lstrip", "rstrip":
		return r.strip(s, name, r.bind(args, "chars")[0])
	case "split", "rsplit":
		a := r.bind(args, "sep", "maxsplit")
		return r.split(s, or(a[0], nil), asInt(or(a[1], -1)), name == "rsplit")
	case "replace":
		a := r.bind(args, "old", "new", "count")
		old, with := asString(a[0]), asString(a[1])
		r.spend(strings.Count(s, old), len(with))
		return strings.Replace(s, old, with, asInt(orIfNone(a[2], -1)))
	case "format":
		return r.format(s, args)
	case "splitlines":
		r.bind(args)
		return r.lines(s)
	case "lower":
		return strings.ToLower(s)
	case "upper":
		return strings.ToUpper(s)
	case "capitalize":
		return capitalize(s, func(rune) bool { return false })
	case "title":
		return capitalize(s, func(c rune) bool { return !unicode.IsLetter(c) })
	}
	return r.methodOfOneArgument(s, name, r.bind(args, "value")[0])
}

func (r *renderer) methodOfOneArgument(s, name string, argument any) any {
	switch name {
	case "join":
		return r.join(r.items(argument), s)
	case "startswith", "endswith":
		choices, several := argument.(tuple)
		if !several {
			choices = tuple{argument}
		}
		return slices.ContainsFunc(choices, func(choice any) bool {
			r.spend(itemCost + weight(choice))
			return name == "startswith" && strings.HasPrefix(s, asString(choice)) || name == "endswith" && strings.HasSuffix(s, asString(choice))
		})
	case "removeprefix":
		return strings.TrimPrefix(s, asString(argument))
	case "removesuffix":
		return strings.TrimSuffix(s, asString(argument))
	case "count":
		return strings.Count(s, asString(argument))
	}
	find := strings.Index
	if name == "rfind" {
		find = strings.LastIndex
	}
	if i := find(s, asString(argument)); i >= 0 {
		return utf8.RuneCountInString(s[:i])
	}
	return -1
}

func (r *renderer) strip(s, name string, chars any) string {
	drop := isSpace
	if or(chars, nil) != nil {
		set := asString(chars)
		drop = func(c rune) bool {
			r.spend(len(set))
			return strings.ContainsRune(set, c)
		}
	}
	if name != "rstrip" {
		s = strings.TrimLeftFunc(s, drop)
	}
	if name != "lstrip" {
		s = strings.TrimRightFunc(s, drop)
	}
	return s
}

// split cuts at most limit times, if that is not negative. With no separator it cuts at runs of spaces.
func (r *renderer) split(s string, separator any, limit int, fromRight bool) []any {
	if separator == "" {
		panic(failf("a separator is empty"))
	}
	if fromRight {
		if separator != nil {
			separator = r.reversed(separator)
		}
		parts := r.split(asString(r.reversed(s)), separator, limit, false)
		return r.progression(len(parts)-1, -1, -1, func(i int) any { return r.reversed(parts[i]) })
	}
	parts := []any{}
	for ; ; limit-- {
		r.spend(itemCost)
		var at int
		if separator != nil {
			at = strings.Index(s, asString(separator))
		} else if s = strings.TrimLeftFunc(s, isSpace); s != "" {
			at = strings.IndexFunc(s, isSpace)
		} else {
			return parts
		}
		if at < 0 || limit == 0 {
			return append(parts, s)
		}
		parts, s = append(parts, s[:at]), s[at+weight(separator):]
	}
}

func (r *renderer) reversed(value any) any { return r.slice(value, nil, nil, -1) }

func (r *renderer) lines(s string) []any {
	if s == "" {
		return []any{}
	}
	return r.split(strings.TrimSuffix(newlines.Replace(s), "\n"), "\n", -1, false)
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// capitalize puts the first character, and each one after a boundary, in upper case, and the rest in lower.
func capitalize(s string, isBoundary func(rune) bool) string {
	starts := true
	return strings.Map(func(c rune) rune {
		to := unicode.LowerCase
		if starts {
			to = unicode.TitleCase
		}
		starts = isBoundary(c)
		return unicode.To(to, c)
	}, s)
}

func (r *renderer) join(items []any, separator string) string {
	var b strings.Builder
	for i, item := range items {
		if i > 0 {
			r.write(&b, separator)
		}
		r.write(&b, r.str(item))
	}
	return b.String()
}
