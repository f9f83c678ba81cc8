package reference

import (
	"math"
	"sort"
)

// A Window says how a filter steps over the last two axes of an image.
// Strides and dilations of 0 count as 1.
type Window struct {
	Stride, Dilation [2]int
	Padding          [2][2]int // for each axis, before and after
}

// source is the input position that an output position reads through a tap.
func (w Window) source(axis, out, tap int) int {
	return out*max(w.Stride[axis], 1) + tap*max(w.Dilation[axis], 1) - w.Padding[axis][0]
}

// steps counts the outputs along an axis of n inputs.
func (w Window) steps(axis, n, taps int) int {
	out := 0
	for w.source(axis, out, taps-1) < n+w.Padding[axis][1] {
		out++
	}
	return out
}

func inside(i, n int) bool { return i >= 0 && i < n }

// Conv2D correlates x [N, C, H, W] with filters [O, C/groups, KH, KW].
func Conv2D(x, filters *Array, w Window, groups int) *Array {
	outputs, channels := filters.Dim(0), filters.Dim(1)
	shape := []int{x.Dim(0), outputs, w.steps(0, x.Dim(2), filters.Dim(2)), w.steps(1, x.Dim(3), filters.Dim(3))}
	return Approximate(productType(x, filters), shape, func(at []int) (float64, float64) {
		var sum dot
		firstChannel := at[1] / (outputs / groups) * channels
		for _, tap := range indices(filters.Shape[1:]) {
			row, column := w.source(0, at[2], tap[1]), w.source(1, at[3], tap[2])
			if inside(row, x.Dim(2)) && inside(column, x.Dim(3)) {
				sum.add(x.At(at[0], firstChannel+tap[0], row, column), filters.At(at[1], tap[0], tap[1], tap[2]))
			}
		}
		return sum.result(x.DType)
	})
}

// ConvTranspose2D spreads each element of x [N, C, H, W] over the output
// through filters [C, O/groups, KH, KW]. The output grows by extra at its end.
func ConvTranspose2D(x, filters *Array, w Window, groups int, extra [2]int) *Array {
	out := &Array{Shape: []int{x.Dim(0), filters.Dim(1) * groups, 0, 0}}
	for axis := range 2 {
		out.Shape[2+axis] = w.source(axis, x.Dim(2+axis)-1, filters.Dim(2+axis)-1) + 1 - w.Padding[axis][1] + extra[axis]
	}
	sums := make([]dot, Count(out.Shape))
	for i, at := range indices(x.Shape) {
		firstOutput := at[1] / (x.Dim(1) / groups) * filters.Dim(1)
		for _, tap := range indices(filters.Shape[1:]) {
			row, column := w.source(0, at[2], tap[1]), w.source(1, at[3], tap[2])
			if inside(row, out.Dim(2)) && inside(column, out.Dim(3)) {
				to := out.position([]int{at[0], firstOutput + tap[0], row, column})
				sums[to].add(x.Data[i], filters.At(at[1], tap[0], tap[1], tap[2]))
			}
		}
	}
	return Approximate(x.DType, out.Shape, func(at []int) (float64, float64) { return sums[out.position(at)].result(x.DType) })
}

// A Pool is PyTorch's pooling of the last two axes.
type Pool struct {
	Window
	Size           [2]int
	CeilMode       bool
	ExcludePadding bool
}

// Max takes the largest element of each window, or NaN if there is one.
func (p Pool) Max(x *Array) *Array {
	return p.each(x, func(taps []float64, _ float64) (float64, float64) {
		v := math.Inf(-1)
		for _, tap := range taps {
			v = max(v, tap)
		}
		return v, 0
	})
}

// Average takes the mean of each window.
func (p Pool) Average(x *Array) *Array {
	return p.each(x, func(taps []float64, padded float64) (float64, float64) {
		if p.ExcludePadding {
			return mean(x.DType, taps)
		}
		v, slack := total(x.DType, taps)
		return v / padded, slack / padded
	})
}

// each gives f the taps that are inside the image, and how many are inside the padded image.
func (p Pool) each(x *Array, f func(taps []float64, padded float64) (v, slack float64)) *Array {
	height, width := x.Dim(-2), x.Dim(-1)
	shape := with(with(x.Shape, -2, p.outputs(0, height)), -1, p.outputs(1, width))
	return Approximate(x.DType, shape, func(at []int) (float64, float64) {
		rows, paddedRows := p.tapped(0, at[len(at)-2], height)
		columns, paddedColumns := p.tapped(1, at[len(at)-1], width)
		var taps []float64
		for _, row := range rows {
			for _, column := range columns {
				taps = append(taps, x.At(with(with(at, -2, row), -1, column)...))
			}
		}
		return f(taps, float64(paddedRows)*float64(paddedColumns))
	})
}

// tapped returns which of n inputs on an axis an output reads, and how many of its
// taps come before the end of the padding. It searches, since the taps may be very many.
func (p Pool) tapped(axis, out, n int) (inputs []int, padded int) {
	before := func(edge int) int {
		return sort.Search(p.Size[axis], func(tap int) bool { return p.source(axis, out, tap) >= edge })
	}
	for tap, end := before(0), before(n); tap < end; tap++ {
		inputs = append(inputs, p.source(axis, out, tap))
	}
	return inputs, before(n + p.Padding[axis][1])
}

// outputs adds, in ceiling mode, a last window that hangs over the end, as
// long as there is something left for it and it starts inside the image.
func (p Pool) outputs(axis, n int) int {
	out := p.steps(axis, n, p.Size[axis])
	leftOver := p.source(axis, out-1, p.Size[axis]-1) < n+p.Padding[axis][1]-1
	if p.CeilMode && leftOver && p.source(axis, out, 0) < n {
		out++
	}
	return out
}
