package chattemplate

import "fmt"

// attribute evaluates value.name, in which a method comes before a key.
func (r *renderer) attribute(value any, name string) any {
	if m := method(value, name); m != nil {
		return m
	}
	return r.item(value, name)
}

// item evaluates value[key]. What is not there is undefined, and only looking into that is an error.
func (r *renderer) item(value, key any) any {
	switch v := value.(type) {
	case undefined:
		panic(mismatch(v, ""))
	case namespace:
		return r.item(v.attributes, key)
	case *dict:
		if found, ok := v.get(key); ok {
			return found
		}
	case *loop:
		if name, ok := key.(string); ok {
			return v.attribute(name)
		}
	case string:
		if is[int](key) {
			return r.item(r.items(v), key)
		}
	}
	items, _ := elements(value)
	switch key := key.(type) {
	case string:
		return undefined{key}
	case int:
		if -len(items) <= key && key < len(items) {
			return items[(key+len(items))%len(items)]
		}
		return undefined{fmt.Sprint("item ", key)}
	}
	return undefined{"item"}
}

func (r *renderer) slice(value, start, stop, stride any) any {
	items, ok := elements(value)
	if is[string](value) {
		items = r.items(value)
	} else if !ok {
		panic(mismatch(value, "a list or a string"))
	}
	n, step := len(items), asInt(orIfNone(stride, 1))
	step = max(-n-1, min(step, n+1))
	first, last := 0, n
	if step < 0 {
		first, last = n-1, -1
	}
	bound := func(given any, otherwise int) int {
		if given == nil {
			return otherwise
		}
		i := asInt(given)
		if i < 0 {
			i += n
		}
		return max(min(first, last), min(i, max(first, last)))
	}
	part := r.progression(bound(start, first), bound(stop, last), step, func(i int) any { return items[i] })
	if is[string](value) {
		return r.join(part, "")
	}
	return like(value, part)
}

func (l *loop) attribute(name string) any {
	i, n := l.index, len(l.items)
	switch {
	case name == "index":
		return i + 1
	case name == "index0":
		return i
	case name == "revindex":
		return n - i
	case name == "revindex0":
		return n - i - 1
	case name == "first":
		return i == 0
	case name == "last":
		return i == n-1
	case name == "length":
		return n
	case name == "previtem" && i > 0:
		return l.items[i-1]
	case name == "nextitem" && i < n-1:
		return l.items[i+1]
	case name == "cycle":
		return function(func(r *renderer, args arguments) any { return r.item(args.positional, i%max(len(args.positional), 1)) })
	}
	return undefined{name}
}
