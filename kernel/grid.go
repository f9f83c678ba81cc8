package kernel

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// A Grid says how many times a kernel runs, along one to three axes. If any
// size is 0 it does not run.
type Grid struct {
	sizes   []int
	threads bool
}

// Threads returns a grid of enough workgroups for so many invocations along x,
// y and z. The last workgroup on an axis may reach beyond that, so the shader
// must check its global_invocation_id.
func Threads(sizes ...int) Grid { return Grid{slices.Clone(sizes), true} }

// Workgroups returns a grid of so many workgroups along x, y and z.
func Workgroups(sizes ...int) Grid { return Grid{slices.Clone(sizes), false} }

func (g Grid) workgroups(size [3]int) ([3]int, error) {
	counts := [3]int{1, 1, 1}
	if len(g.sizes) < 1 || len(g.sizes) > 3 || slices.Min(g.sizes) < 0 {
		return counts, engine.Errorf(tensor.ErrArgument, "a grid takes one to three sizes, none negative, not %v", g.sizes)
	}
	if g.threads && slices.Contains(size[:], 0) {
		return counts, engine.Errorf(tensor.ErrArgument, "the shader's @workgroup_size is too intricate for Threads: use Workgroups")
	}
	for axis, n := range g.sizes {
		if g.threads && n > 0 {
			n = (n-1)/size[axis] + 1
		}
		counts[axis] = n
	}
	return counts, nil
}
