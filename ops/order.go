package ops

// This file holds what keeps a tensor's order of axes in memory, where that is not row-major.

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// memoryOrder returns the axes of l from the slowest to the fastest.
func memoryOrder(l *layout.Layout) []int {
	order := make([]int, l.Rank)
	for a := range order {
		order[a] = a
	}
	step := func(a int) int { return max(l.Strides[a], -l.Strides[a]) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(step(b), step(a)) })
	return order
}

// emptyInOrder returns a temporary of l's shape, whose axes lie in memory in the order that l's do.
func (s *Scope) emptyInOrder(dt dtype.DType, l *layout.Layout) *tensor.Tensor {
	order := memoryOrder(l)
	return s.empty(dt, mapSlice(order, l.Dim)...).Permute(inversePermutation(order)...)
}

// cloneInOrder returns a copy of x whose axes lie in memory in the order that x's do.
func (s *Scope) cloneInOrder(x *tensor.Tensor) *tensor.Tensor {
	order := memoryOrder(layoutOf(x))
	return s.clone(x.Permute(order...)).Permute(inversePermutation(order)...)
}

func inversePermutation(order []int) []int {
	undo := make([]int, len(order))
	for i, p := range order {
		undo[p] = i
	}
	return undo
}
