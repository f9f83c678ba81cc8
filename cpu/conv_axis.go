package cpu

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
)

// A convAxis lays out one spatial axis of a patch, the copy of the input that
// a tile of outputs reads.
//
// A patch has one or more phases along the axis. Entry i of a phase is input
// (first+i)·stride + offset, where first is the tile's first output, or 0
// outside the input. Each tap reads consecutive entries of one phase for
// consecutive outputs, whatever the stride and dilation are.
type convAxis struct {
	inputs, outputs int
	stride          int
	span            int   // outputs in a tile
	offsets         []int // by phase
	taps            []convTap
	halo            int // entries that a phase has beyond span
}

// A convTap reads a phase from an entry on.
type convTap struct{ phase, shift int }

func newConvAxis(inputs, outputs, taps, stride, dilation, pad, span int) convAxis {
	a := convAxis{inputs: inputs, outputs: outputs, stride: stride, span: span}
	latest := map[int]int{} // the last phase for each remainder of the stride
	reach := map[int]int{}  // by phase, the shift of its last tap
	for tap := range taps {
		offset := tap*dilation - pad
		phase, ok := latest[tap*dilation%stride]
		// Taps so far apart that they share no entry would only leave a gap.
		if !ok || (offset-a.offsets[phase])/stride-reach[phase] > span {
			phase = len(a.offsets)
			latest[tap*dilation%stride], a.offsets = phase, append(a.offsets, offset)
		}
		reach[phase] = (offset - a.offsets[phase]) / stride
		a.taps, a.halo = append(a.taps, convTap{phase, reach[phase]}), max(a.halo, reach[phase])
	}
	return a
}

func (a *convAxis) tiles() int { return intmath.CeilDiv(a.outputs, a.span) }

// inside returns which of a phase's first n entries lie in the input, for the
// tile that starts at an output, and the input that the first of them is.
func (a *convAxis) inside(phase, first, n int) (from, to, input int) {
	start := first*a.stride + a.offsets[phase]
	from, to = inside(start, a.stride, n, a.inputs)
	return from, to, start + from*a.stride
}

// sharedPadding returns how many entries are padding at both ends of every
// phase. Rows of a patch may overlap by that much.
func (a *convAxis) sharedPadding() int {
	if a.span < a.outputs {
		return 0
	}
	shared := []int{a.halo}
	for phase := range a.offsets {
		if from, to, _ := a.inside(phase, 0, a.span+a.halo); from < to {
			shared = append(shared, from, a.span+a.halo-to)
		}
	}
	return slices.Min(shared)
}

// isPadded reports whether a patch can have entries that are not of the input.
func (a *convAxis) isPadded() bool {
	n := a.tiles()*a.span + a.halo
	for phase := range a.offsets {
		if from, to, _ := a.inside(phase, 0, n); to-from < n {
			return true
		}
	}
	return false
}
