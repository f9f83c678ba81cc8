package chattemplate

import (
	"slices"
	"strings"
)

// A value is nil for none, a bool, an int, a float64, a string, a []any for a
// list, or one of these. Only a namespace changes once it is made.
type (
	undefined struct{ name string }
	tuple     []any
	generator []any // what select and map give: true even if empty, and with no length
	namespace struct{ attributes *dict }
	function  func(r *renderer, args arguments) any

	// A dict keeps the order of its keys.
	dict struct {
		keys   []any
		values map[any]any
	}

	// A loop is the variable of that name, in one turn.
	loop struct {
		items []any
		index int
	}
)

// newDict takes keys and values in turn.
func newDict(pairs ...any) *dict {
	d := &dict{}
	for pair := range slices.Chunk(pairs, 2) {
		d.set(pair[0], pair[1])
	}
	return d
}

// maxKey bounds the time that hashing a key takes, so that it need not be counted.
const maxKey = 1024

func isKey(key any) bool {
	switch key := key.(type) {
	case nil, bool, int, float64:
		return true
	case string:
		return len(key) <= maxKey
	}
	return false
}

func (d *dict) get(key any) (value any, found bool) {
	if isKey(key) {
		value, found = d.values[key]
	}
	return value, found
}

func (d *dict) set(key, value any) {
	if !isKey(key) {
		panic(mismatch(key, "a number or a short string as a key"))
	}
	if d.values == nil {
		d.values = map[any]any{}
	}
	if _, found := d.values[key]; !found {
		d.keys = append(d.keys, key)
	}
	d.values[key] = value
}

func (r *renderer) pairs(d *dict) []any {
	return r.progression(0, len(d.keys), 1, func(i int) any { return tuple{d.keys[i], d.values[d.keys[i]]} })
}

// kind names the type of a value, for errors and for telling types apart.
func kind(value any) string {
	switch value.(type) {
	case nil:
		return "none"
	case bool:
		return "a boolean"
	case int:
		return "an integer"
	case float64:
		return "a float"
	case string:
		return "a string"
	case []any:
		return "a list"
	case tuple:
		return "a tuple"
	case generator:
		return "a generator"
	case *dict:
		return "a dict"
	case namespace:
		return "a namespace"
	case *loop:
		return "a loop"
	case function:
		return "a function"
	}
	return "nothing"
}

func mismatch(value any, want string) failure {
	if u, ok := value.(undefined); ok {
		return failf("%q is undefined", u.name)
	}
	return failf("expected %s, but found %s", want, kind(value))
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func asString(value any) string {
	s, ok := value.(string)
	if !ok {
		panic(mismatch(value, "a string"))
	}
	return s
}

func asInt(value any) int {
	switch v := value.(type) {
	case int:
		return v
	case bool:
		if v {
			return 1
		}
		return 0
	}
	panic(mismatch(value, "an integer"))
}

func isNumber(value any) bool { return is[int](value) || is[float64](value) || is[bool](value) }

func asFloat(value any) float64 {
	if x, ok := value.(float64); ok {
		return x
	}
	if !isNumber(value) {
		panic(mismatch(value, "a number"))
	}
	return float64(asInt(value))
}

// elements returns those of a list or a tuple.
func elements(value any) ([]any, bool) {
	if t, ok := value.(tuple); ok {
		return t, true
	}
	list, ok := value.([]any)
	return list, ok
}

// like returns items as a list or a tuple, whichever the model is.
func like(model any, items []any) any {
	if is[tuple](model) {
		return tuple(items)
	}
	return items
}

// items returns what a loop over a value yields.
func (r *renderer) items(value any) []any {
	items, ok := elements(value)
	switch v := value.(type) {
	case undefined:
	case generator:
		items = v
	case *dict:
		items = v.keys
	case string:
		r.spend(len(v), itemCost)
		items = anys(strings.Split(v, ""))
	default:
		if !ok {
			panic(mismatch(value, "something to loop over"))
		}
	}
	r.spend(len(items), itemCost)
	return items
}

func anys(list []string) []any {
	items := make([]any, len(list))
	for i, s := range list {
		items[i] = s
	}
	return items
}

// weight returns the cost of reading some strings once. Lists pay as their items are taken.
func weight(values ...any) (n int) {
	for _, value := range values {
		s, _ := value.(string)
		n += len(s)
	}
	return n
}

func truth(value any) bool {
	switch v := value.(type) {
	case nil, undefined:
		return false
	case bool, int, float64:
		return asFloat(v) != 0
	case string:
		return v != ""
	case *dict:
		return len(v.keys) > 0
	}
	items, isList := elements(value)
	return !isList || len(items) > 0
}
