package isa

import (
	"maps"
	"slices"
)

// A loop is the range of instructions from a label to the last branch back to
// it. The compiler's control flow is structured, so loops nest.
type loop struct {
	first, last int
	inner       []*loop

	// If constants decide when the loop ends, it is counted: it makes so many
	// whole turns, and then runs as far as the branch at exit.
	counted     bool
	turns, exit int
}

// findLoops returns the outermost loops that lie within code[first:end].
func findLoops(code []instruction, first, end int) []*loop {
	var loops []*loop
	for i := end - 1; i >= first; i-- {
		if head := code[i].target; first <= head && head <= i {
			// Other branches to the same label are continue statements.
			loops = append(loops, &loop{first: head, last: i, inner: findLoops(code, head+1, i)})
			i = head
		}
	}
	slices.Reverse(loops)
	return loops
}

// countTurns works out which of some loops, and of those within them, are
// counted. The loops lie after code[from], where s holds.
func countTurns(code []instruction, loops []*loop, from int, s scalars) {
	for _, l := range loops {
		for i := from; i < l.first; i++ {
			s.execute(&code[i])
		}
		l.count(code, maps.Clone(s))
		s.forget(code[l.first : l.last+1])
		countTurns(code, l.inner, l.first, maps.Clone(s))
		from = l.last + 1
	}
}

// count runs the loop's scalar instructions until a branch is known to leave it.
func (l *loop) count(code []instruction, s scalars) {
	const maxTurns = 256
	for turn := range maxTurns + 1 {
		inner := l.inner
		for i := l.first; i <= l.last; i++ {
			if len(inner) > 0 && i == inner[0].first {
				s.forget(code[i : inner[0].last+1])
				i, inner = inner[0].last, inner[1:]
				continue
			}
			in := &code[i]
			if taken, known := s.takes(in); known && (taken && in.target > l.last || !taken && i == l.last) {
				l.counted, l.turns, l.exit = true, turn, i
				return
			}
			s.execute(in)
		}
	}
}

// trace returns the instructions that a turn issues, as far as code[last]. A
// counted inner loop is unrolled, and any other makes one turn.
func (l *loop) trace(code []instruction, last int) []instruction {
	var issued []instruction
	from := l.first
	for _, inner := range l.inner {
		if inner.first > last {
			break
		}
		issued = append(issued, code[from:inner.first]...)
		if turn := inner.trace(code, inner.last); inner.counted {
			issued = slices.Concat(issued, slices.Repeat(turn, inner.turns), inner.trace(code, inner.exit))
		} else {
			issued = append(issued, turn...)
		}
		from = inner.last + 1
	}
	return append(issued, code[from:last+1]...)
}

// hasUncounted reports whether some loop within l is not counted.
func (l *loop) hasUncounted() bool {
	return slices.ContainsFunc(l.inner, func(inner *loop) bool { return !inner.counted || inner.hasUncounted() })
}
