package main

import (
	"cmp"
	"slices"
)

// WebAssembly has no goto. A branch leaves a block that it is in, or repeats a
// loop that it is in. So a label becomes the end of a block that holds the jumps
// before it, and the start of a loop that holds the jumps after it.

// A stretch is straight code, which may start at a label and may end in a jump.
type stretch struct {
	label       label
	code        bytecode
	target      label
	conditional bool // the code leaves the jump's condition on the stack
}

// A scope is a block or a loop around the stretches from first to last.
type scope struct {
	label       label
	loop        bool
	first, last int
}

// structured returns the code of a function, with blocks and loops for its labels.
func structured(stretches []stretch) (code bytecode) {
	waiting := scopesOf(stretches)
	var open []*scope
	for i, s := range stretches {
		for ; len(waiting) > 0 && waiting[0].first == i; waiting = waiting[1:] {
			open = append(open, waiting[0])
			code.put(either[byte](waiting[0].loop, wasmLoop, wasmBlock), typeEmpty)
		}
		code.put(s.code...)
		if s.target != "" {
			loop := placeOf(s.target, stretches) <= i
			outer := slices.IndexFunc(open, func(o *scope) bool { return o.label == s.target && o.loop == loop })
			code.indexed(either[byte](s.conditional, wasmBrIf, wasmBr), len(open)-1-outer)
		}
		for ; len(open) > 0 && open[len(open)-1].last == i; open = open[:len(open)-1] {
			code.put(wasmEnd)
		}
	}
	return code
}

func placeOf(l label, stretches []stretch) int {
	return slices.IndexFunc(stretches, func(s stretch) bool { return s.label == l })
}

// scopesOf returns scopes that nest, in the order in which they open.
func scopesOf(stretches []stretch) (scopes []*scope) {
	for i, s := range stretches {
		if s.target == "" {
			continue
		}
		place := placeOf(s.target, stretches)
		needed := &scope{label: s.target, first: i, last: place - 1}
		if place <= i {
			needed = &scope{label: s.target, loop: true, first: place, last: i}
		}
		if j := slices.IndexFunc(scopes, func(o *scope) bool { return o.label == s.target && o.loop == needed.loop }); j >= 0 {
			scopes[j].last = needed.last
		} else {
			scopes = append(scopes, needed)
		}
	}
	for widenOne(scopes) {
	}
	slices.SortStableFunc(scopes, func(a, b *scope) int { return cmp.Or(a.first-b.first, b.last-a.last) })
	return scopes
}

// widenOne looks for two scopes that cross, and makes one hold the other. A block
// may start earlier, and a loop may end later.
func widenOne(scopes []*scope) bool {
	for _, a := range scopes {
		for _, b := range scopes {
			switch crosses := a.first < b.first && b.first <= a.last && a.last < b.last; {
			case !crosses:
				continue
			case !b.loop:
				b.first = a.first
			case a.loop:
				a.last = b.last
			default:
				panic("a jump enters a loop")
			}
			return true
		}
	}
	return false
}

func either[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
