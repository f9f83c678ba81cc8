package reference

import (
	"math"
	"slices"
)

// A Volume says how a filter steps over the last three axes of an array. Each axis is the
// first of its own Window.
type Volume [3]Window

// sources returns the input position that an output position reads through a tap, and
// whether that is inside a volume of some size.
func (v Volume) sources(out, tap, size []int) (at []int, ok bool) {
	ok = true
	for axis, w := range v {
		at = append(at, w.source(0, out[axis], tap[axis]))
		ok = ok && inside(at[axis], size[axis])
	}
	return at, ok
}

// Conv3D correlates x [N, C, D, H, W] with filters [O, C/groups, KD, KH, KW].
func Conv3D(x, filters *Array, v Volume, groups int) *Array {
	shape := []int{x.Dim(0), filters.Dim(0)}
	for axis, w := range v {
		shape = append(shape, w.steps(0, x.Dim(2+axis), filters.Dim(2+axis)))
	}
	return Approximate(productType(x, filters), shape, func(at []int) (float64, float64) {
		var sum dot
		firstChannel := at[1] / (filters.Dim(0) / groups) * filters.Dim(1)
		for _, tap := range indices(filters.Shape[1:]) {
			if from, ok := v.sources(at[2:], tap[1:], x.Shape[2:]); ok {
				sum.add(x.At(at[0], firstChannel+tap[0], from[0], from[1], from[2]), filters.At(at[1], tap[0], tap[1], tap[2], tap[3]))
			}
		}
		return sum.result(x.DType)
	})
}

// ConvTranspose3D spreads each element of x [N, C, D, H, W] over the output through
// filters [C, O/groups, KD, KH, KW]. The output grows by extra at its end.
func ConvTranspose3D(x, filters *Array, v Volume, groups int, extra [3]int) *Array {
	out := &Array{Shape: []int{x.Dim(0), filters.Dim(1) * groups}}
	for axis, w := range v {
		out.Shape = append(out.Shape, w.source(0, x.Dim(2+axis)-1, filters.Dim(2+axis)-1)+1-w.Padding[0][1]+extra[axis])
	}
	sums := make([]dot, Count(out.Shape))
	for i, at := range indices(x.Shape) {
		firstOutput := at[1] / (x.Dim(1) / groups) * filters.Dim(1)
		for _, tap := range indices(filters.Shape[1:]) {
			if to, ok := v.sources(at[2:], tap[1:], out.Shape[2:]); ok {
				sum := &sums[out.position([]int{at[0], firstOutput + tap[0], to[0], to[1], to[2]})]
				sum.add(x.Data[i], filters.At(at[1], tap[0], tap[1], tap[2], tap[3]))
			}
		}
	}
	return Approximate(x.DType, out.Shape, func(at []int) (float64, float64) { return sums[out.position(at)].result(x.DType) })
}

// A Pool3D pools the last three axes. Each is the first of its own Pool.
type Pool3D [3]Pool

// Max takes the largest element of each window, or NaN if there is one.
func (p Pool3D) Max(x *Array) *Array {
	return p.each(x, func(taps []float64, _ float64) (float64, float64) { return slices.Max(append(taps, math.Inf(-1))), 0 })
}

// Average takes the mean of each window.
func (p Pool3D) Average(x *Array) *Array {
	return p.each(x, func(taps []float64, padded float64) (float64, float64) {
		if p[0].ExcludePadding {
			return mean(x.DType, taps)
		}
		v, slack := total(x.DType, taps)
		return v / padded, slack / padded
	})
}

// each gives f the taps that are inside the volume, and how many are inside the padded volume.
func (p Pool3D) each(x *Array, f func(taps []float64, padded float64) (v, slack float64)) *Array {
	first := len(x.Shape) - 3
	shape := slices.Clone(x.Shape)
	for axis, pool := range p {
		shape[first+axis] = pool.outputs(0, x.Shape[first+axis])
	}
	return Approximate(x.DType, shape, func(at []int) (float64, float64) {
		var inputs [3][]int
		padded := 1.0
		for axis, pool := range p {
			var n int
			inputs[axis], n = pool.tapped(0, at[first+axis], x.Shape[first+axis])
			padded *= float64(n)
		}
		var taps []float64
		for _, tap := range indices([]int{len(inputs[0]), len(inputs[1]), len(inputs[2])}) {
			taps = append(taps, x.At(slices.Concat(at[:first], []int{inputs[0][tap[0]], inputs[1][tap[1]], inputs[2][tap[2]]})...))
		}
		return f(taps, padded)
	})
}
