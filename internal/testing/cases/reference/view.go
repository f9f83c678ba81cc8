package reference

import "slices"

// These methods have the signatures of the tensor's views, so that generic
// code can apply one chain of views to both. Here each of them copies.

// View gives the elements another shape.
func (a *Array) View(shape ...int) *Array {
	return &Array{DType: a.DType, Shape: shape, Data: a.Data, Slack: a.Slack}
}

// BroadcastTo repeats the array along new axes and axes of size 1.
func (a *Array) BroadcastTo(shape ...int) *Array {
	return Generate(a.DType, shape, func(index []int) float64 { return a.At(index...) })
}

// Permute puts the axes in the given order.
func (a *Array) Permute(axes ...int) *Array {
	shape, from := make([]int, len(axes)), make([]int, len(axes))
	for i, axis := range axes {
		shape[i] = a.Dim(axis)
	}
	return Generate(a.DType, shape, func(index []int) float64 {
		for i, axis := range axes {
			from[wrap(axis, len(axes))] = index[i]
		}
		return a.At(from...)
	})
}

// Transpose swaps two axes.
func (a *Array) Transpose(i, j int) *Array {
	axes := upTo(len(a.Shape))
	i, j = wrap(i, len(axes)), wrap(j, len(axes))
	axes[i], axes[j] = j, i
	return a.Permute(axes...)
}

// T swaps the last two axes.
func (a *Array) T() *Array { return a.Transpose(-1, -2) }

// Slice is Python's start:stop:step on one axis.
func (a *Array) Slice(axis, start, stop, step int) *Array {
	n := a.Dim(axis)
	lo, hi := 0, n
	if step < 0 {
		lo, hi = -1, n-1
	}
	start, stop = min(max(wrap(start, n), lo), hi), min(max(wrap(stop, n), lo), hi)
	var picked []int
	for i := start; step > 0 && i < stop || step < 0 && i > stop; i += step {
		picked = append(picked, i)
	}
	return a.pick(axis, len(picked), func(i int) int { return picked[i] })
}

// Narrow keeps length positions of an axis, from start.
func (a *Array) Narrow(axis, start, length int) *Array {
	return a.pick(axis, length, func(i int) int { return start + i })
}

// Select keeps one position of an axis, and drops the axis.
func (a *Array) Select(axis, i int) *Array {
	return a.Narrow(axis, wrap(i, a.Dim(axis)), 1).Squeeze(axis)
}

// Squeeze drops the given axes, of size 1.
func (a *Array) Squeeze(axes ...int) *Array {
	var shape []int
	for axis, size := range a.Shape {
		if !listed(axes, axis, len(a.Shape)) {
			shape = append(shape, size)
		}
	}
	return a.View(shape...)
}

// Unsqueeze adds axes of size 1, at the given positions of the result.
func (a *Array) Unsqueeze(axes ...int) *Array {
	shape, rank := slices.Clone(a.Shape), len(a.Shape)+len(axes)
	for axis := range rank {
		if listed(axes, axis, rank) {
			shape = slices.Insert(shape, axis, 1)
		}
	}
	return a.View(shape...)
}

// pick returns n positions along an axis, of which the i-th is a's source(i).
func (a *Array) pick(axis, n int, source func(i int) int) *Array {
	axis = wrap(axis, len(a.Shape))
	from := make([]int, len(a.Shape))
	return Generate(a.DType, with(a.Shape, axis, n), func(index []int) float64 {
		copy(from, index)
		from[axis] = source(index[axis])
		return a.At(from...)
	})
}

func listed(axes []int, axis, rank int) bool {
	return slices.Contains(axes, axis) || slices.Contains(axes, axis-rank)
}

func upTo(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}
