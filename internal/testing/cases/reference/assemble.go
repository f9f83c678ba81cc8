package reference

import (
	"math"
	"slices"
)

// Concat joins arrays along an axis.
func Concat(axis int, xs ...*Array) *Array {
	axis = wrap(axis, len(xs[0].Shape))
	total := 0
	for _, x := range xs {
		total += x.Shape[axis]
	}
	return Generate(xs[0].DType, with(xs[0].Shape, axis, total), func(index []int) float64 {
		i, rest := index[axis], xs
		for i >= rest[0].Shape[axis] {
			i, rest = i-rest[0].Shape[axis], rest[1:]
		}
		return rest[0].At(with(index, axis, i)...)
	})
}

// Repeat is numpy.tile.
func Repeat(x *Array, counts ...int) *Array {
	for len(x.Shape) < len(counts) {
		x = x.Unsqueeze(0)
	}
	for i, count := range counts {
		axis := i - len(counts)
		n := x.Dim(axis)
		x = x.pick(axis, n*count, func(i int) int { return i % n })
	}
	return x
}

// RepeatInterleave is numpy.repeat.
func RepeatInterleave(x *Array, axis, count int) *Array {
	return x.pick(axis, x.Dim(axis)*count, func(i int) int { return i / count })
}

// Flip reverses the given axes.
func Flip(x *Array, axes ...int) *Array {
	for _, axis := range axes {
		x = x.Slice(axis, -1, math.MinInt, -1)
	}
	return x
}

// Pad puts value before and after each of the last len(widths) axes.
func Pad(x *Array, value float64, widths ...[2]int) *Array {
	for i, width := range widths {
		axis := i - len(widths)
		before := New(x.DType, with(x.Shape, axis, width[0]), value)
		after := New(x.DType, with(x.Shape, axis, width[1]), value)
		x = Concat(axis, before, x, after)
	}
	return x
}

// Band zeroes each matrix outside the diagonals lo to hi, where 0 is the main one.
func Band(x *Array, lo, hi int) *Array {
	return Generate(x.DType, slices.Clone(x.Shape), func(index []int) float64 {
		if diagonal := index[len(index)-1] - index[len(index)-2]; diagonal < lo || diagonal > hi {
			return 0
		}
		return x.At(index...)
	})
}

// Where takes a where the condition holds, and b elsewhere.
func Where(condition, a, b *Array) *Array {
	return Generate(a.DType, broadcast(condition.Shape, a.Shape, b.Shape), func(index []int) float64 {
		if condition.At(index...) != 0 {
			return a.At(index...)
		}
		return b.At(index...)
	})
}

// PadWith continues each of the last len(widths) axes. Position i on an axis of size n,
// which may be outside it, takes the entry source(i, n).
func PadWith(x *Array, source func(i, n int) int, widths ...[2]int) *Array {
	for i, width := range widths {
		axis := i - len(widths)
		n := x.Dim(axis)
		x = x.pick(axis, width[0]+n+width[1], func(i int) int { return source(i-width[0], n) })
	}
	return x
}

// Edge is NumPy's pad mode of that name.
func Edge(i, n int) int { return min(max(i, 0), n-1) }

// Wrap is NumPy's pad mode of that name.
func Wrap(i, n int) int { return (i%n + n) % n }

// Reflect is NumPy's pad mode of that name.
func Reflect(i, n int) int {
	i = Wrap(i, max(2*n-2, 1))
	return min(i, 2*n-2-i)
}

// Roll is numpy.roll.
func Roll(x *Array, axis, shift int) *Array {
	return x.pick(axis, x.Dim(axis), func(i int) int { return Wrap(i-shift, x.Dim(axis)) })
}

// Diagonal is numpy.diagonal of the last two axes.
func Diagonal(x *Array, offset int) *Array {
	var rows []int
	for row := range x.Dim(-2) {
		if inside(row+offset, x.Dim(-1)) {
			rows = append(rows, row)
		}
	}
	last := len(x.Shape) - 2
	return Generate(x.DType, with(x.Shape[:last+1], last, len(rows)), func(index []int) float64 {
		row := rows[index[last]]
		return x.At(append(with(index, last, row), row+offset)...)
	})
}
