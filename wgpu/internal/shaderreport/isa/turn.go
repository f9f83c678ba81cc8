package isa

import "slices"

// A Turn describes what a wave issues in one turn of a loop.
type Turn struct {
	// Instructions counts those of every kind: vector, scalar, memory, branches
	// and waits. An inner loop whose turns are fixed by constants counts as often
	// as it runs, and any other once, which sets Approximate.
	Instructions int
	Approximate  bool

	// MultiplyAdds counts the instructions that multiply and add floats, or take
	// a dot product.
	MultiplyAdds int

	SharedReads map[string]int // reads of workgroup memory, by width
	Fetches     int            // loads from buffers

	// Overlap is the fewest multiply-adds between any fetch and the wait for it,
	// which may come in the next turn. It is 0 if there are no fetches.
	Overlap int
}

// Share returns the percentage of instructions that are multiply-adds.
func (t *Turn) Share() float64 { return 100 * float64(t.MultiplyAdds) / float64(t.Instructions) }

// HotLoop measures the outermost loop whose turn has the most multiply-adds or,
// of equals, the most fetches and then instructions. If nine tenths of those
// multiply-adds are in an inner loop that constants do not bound, it measures
// that instead. It returns nil if there are no loops.
func HotLoop(listing string) (*Turn, error) {
	code, err := parse(listing)
	if err != nil {
		return nil, err
	}
	loops := findLoops(code, 0, len(code))
	countTurns(code, loops, 0, scalars{})
	hot, turn := hottest(code, loops)
	for hot != nil {
		inner, innerTurn := hottest(code, hot.inner)
		if inner == nil || inner.counted || turn.MultiplyAdds == 0 || 10*innerTurn.MultiplyAdds < 9*turn.MultiplyAdds {
			break
		}
		hot, turn = inner, innerTurn
	}
	return turn, nil
}

func hottest(code []instruction, loops []*loop) (hot *loop, turn *Turn) {
	heat := func(t *Turn) []int { return []int{t.MultiplyAdds, t.Fetches, t.Instructions} }
	for _, l := range loops {
		if t := measure(code, l); hot == nil || slices.Compare(heat(t), heat(turn)) > 0 {
			hot, turn = l, t
		}
	}
	return hot, turn
}

func measure(code []instruction, l *loop) *Turn {
	issued := l.trace(code, l.last)
	t := &Turn{Instructions: len(issued), Approximate: l.hasUncounted(), SharedReads: map[string]int{}, Overlap: overlap(issued)}
	for _, in := range issued {
		width, reads := in.sharedRead()
		switch {
		case reads:
			t.SharedReads[width]++
		case in.isMultiplyAdd():
			t.MultiplyAdds++
		case in.isFetch():
			t.Fetches++
		}
	}
	return t
}

// overlap plays two turns, so that a fetch late in one meets its wait in the
// next. Fetches complete in order, and a wait names how many may remain.
func overlap(turn []instruction) int {
	var multiplyAdds int
	var inFlight, gaps []int // the count at each fetch, and its growth until the wait
	for _, in := range slices.Repeat(turn, 2) {
		left, waits := in.fetchesLeft()
		switch {
		case in.isMultiplyAdd():
			multiplyAdds++
		case in.isFetch():
			inFlight = append(inFlight, multiplyAdds)
		case waits:
			for ; len(inFlight) > left; inFlight = inFlight[1:] {
				gaps = append(gaps, multiplyAdds-inFlight[0])
			}
		}
	}
	if len(inFlight) > 0 {
		gaps = append(gaps, multiplyAdds/2) // it outlasts the turn
	}
	if len(gaps) == 0 {
		return 0
	}
	return slices.Min(gaps)
}
