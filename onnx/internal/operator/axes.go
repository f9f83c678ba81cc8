package operator

// This file holds arithmetic on axes and shapes.

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
)

func layoutOf(x *Tensor) *layout.Layout { return (*engine.Tensor)(x).Layout() }

// viewOf returns x's memory under a layout, which it trusts to be valid.
func viewOf(x *Tensor, l layout.Layout) *Tensor { return (*Tensor)((*engine.Tensor)(x).As(l)) }

// axisOf returns the non-negative form of an axis of a given rank.
func axisOf(axis, rank int) int {
	axis, err := layout.Axis(axis, rank)
	check(err)
	return axis
}

// axesOf is axisOf for a list without repeats, in which nil stands for every axis.
func axesOf(axes []int, rank int) []int {
	if axes == nil {
		return span(0, rank)
	}
	_, err := layout.SetOf(axes, rank)
	check(err)
	return mapped(axes, func(axis int) int { return axisOf(axis, rank) })
}

// span returns the integers from start up to but not including stop.
func span(start, stop int) []int {
	ints := make([]int, max(stop-start, 0))
	for i := range ints {
		ints[i] = start + i
	}
	return ints
}

func ones(n int) []int { return slices.Repeat([]int{1}, max(n, 0)) }

// alongAxis returns the shape of a given rank that has a size on one axis, and 1 on the others.
func alongAxis(size, axis, rank int) []int { return shapeWith(ones(rank), axis, size) }

// shapeWith returns a shape with another size on one axis.
func shapeWith(shape []int, axis, size int) []int {
	shape = slices.Clone(shape)
	shape[axis] = size
	return shape
}

// moveAxis returns x with one axis moved to another place.
func moveAxis(x *Tensor, from, to int) *Tensor {
	rank := valid(x).Rank()
	from, to = axisOf(from, rank), axisOf(to, rank)
	return x.Permute(slices.Insert(slices.Delete(span(0, rank), from, from+1), to, from)...)
}

func reversed(x *Tensor, axis int) *Tensor { return x.Slice(axis, -1, math.MinInt, -1) }

func broadcastShape(a, b []int) []int {
	l, err := layout.Broadcast(a, b)
	check(err)
	return l.Shape()
}

// broadcastsTo reports whether x can be repeated to fill a shape.
func broadcastsTo(x *Tensor, shape []int) bool {
	_, err := layoutOf(x).BroadcastTo(shape...)
	return err == nil
}

func needSameShape(a, b *Tensor) {
	need(slices.Equal(a.Shape(), b.Shape()), "the shapes %v and %v differ", a.Shape(), b.Shape())
}
