package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A rowAlgorithm is a way to share the rows of a Reduce, Softmax or Norm among
// threads. Tuning caches store its name, so these forms are kept for good:
//
//	naive      lone threads in a plain loop, with no barriers
//	team-T     T threads a row, which is cut into as few parts as it can be
//	split-T-P  a row is cut into about P parts, or more if it must be, for T threads each
//	stream-T   T threads loop over a whole row, and read it again to write; not for Reduce
//
// T is a power of two. Any of them runs on any shape, with fewer threads or
// parts where the adapter or the row has no room for them.
type rowAlgorithm struct {
	team, parts int
	stream      bool // it loops over the row, with one load in flight
}

var naiveRows = streaming(1)

func streaming(team int) rowAlgorithm { return rowAlgorithm{team: team, parts: 1, stream: true} }

func (a rowAlgorithm) String() string {
	switch {
	case a == naiveRows:
		return ir.Naive
	case a.stream:
		return fmt.Sprintf("stream-%d", a.team)
	case a.parts == 1:
		return fmt.Sprintf("team-%d", a.team)
	default:
		return fmt.Sprintf("split-%d-%d", a.team, a.parts)
	}
}

// parseRowAlgorithm is the inverse of String.
func parseRowAlgorithm(name string) (a rowAlgorithm, ok bool) {
	fields := strings.Split(name, "-")
	number := func(i int) int {
		if i >= len(fields) {
			return 1
		}
		n, _ := strconv.ParseInt(fields[i], 10, 32) // the round trip below catches an error
		return max(int(n), 1)
	}
	a = rowAlgorithm{team: floorPow2(number(1)), parts: number(2), stream: fields[0] == "stream" || name == ir.Naive}
	return a, a.String() == name
}

// chooseRowAlgorithm returns the algorithm that the op names, or else a guess.
func (b *builder) chooseRowAlgorithm(guess rowAlgorithm) rowAlgorithm {
	if b.op.Algorithm == "" {
		return guess
	}
	a, ok := parseRowAlgorithm(b.op.Algorithm)
	if _, reduces := b.op.Kind.(ir.Reduce); !ok || reduces && a.stream && a != naiveRows {
		b.fail(fmt.Errorf("algorithm %q is %w; this %s can use %q, for one", b.op.Algorithm, backend.ErrUnsupported, b.op.Kind.Name(), guess))
		return guess
	}
	return a
}

// neighbours returns the algorithm, and then variations of it for tuning to try.
// A row takes the given number of loads, and no variation has many more threads.
func (a rowAlgorithm) neighbours(steps, largestTeam int) []rowAlgorithm {
	all := []rowAlgorithm{a}
	for _, other := range [...]rowAlgorithm{
		{team: a.team / 2, parts: a.parts},
		{team: a.team * 2, parts: a.parts},
		{team: a.team, parts: a.parts / 2},
		{team: a.team, parts: a.parts * 2},
		{team: a.team / 4, parts: a.parts},
		{team: a.team * 4, parts: a.parts},
		{team: a.team, parts: a.parts / 4},
		{team: a.team, parts: a.parts * 4},
		{team: a.team / 4, parts: a.parts * 4},
		{team: a.team, parts: 1},
	} {
		if threads := other.team * other.parts; threads > 0 && threads <= ceilPow2(steps) && other.team <= largestTeam {
			all = append(all, other)
		}
	}
	return all
}

// rowAlgorithmNames names some algorithms in order, each once.
func rowAlgorithmNames(algorithms ...rowAlgorithm) []string {
	var names []string
	for _, a := range algorithms {
		if name := a.String(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
