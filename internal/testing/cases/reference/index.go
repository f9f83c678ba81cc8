package reference

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
)

// Gather is numpy.take_along_axis.
func Gather(x *Array, axis int, positions *Array) *Array {
	shape := broadcast(with(x.Shape, axis, 1), positions.Shape)
	return Generate(x.DType, shape, func(index []int) float64 {
		return x.At(with(index, axis, wrap(int(positions.At(index...)), x.Dim(axis)))...)
	})
}

// IndexSelect is numpy.take.
func IndexSelect(x *Array, axis int, positions *Array) *Array {
	axis = wrap(axis, len(x.Shape))
	flat := x.pick(axis, len(positions.Data), func(i int) int { return wrap(int(positions.Data[i]), x.Shape[axis]) })
	return flat.View(slices.Concat(x.Shape[:axis], positions.Shape, x.Shape[axis+1:])...)
}

// Scatter is numpy.put_along_axis, on a copy of x.
func Scatter(x *Array, axis int, positions, src *Array) *Array {
	out := x.BroadcastTo(x.Shape...)
	scatter(x, axis, positions, src, func(at int, v float64) { out.Data[at] = v })
	return out
}

// ScatterAdd adds where Scatter overwrites, in any order.
func ScatterAdd(x *Array, axis int, positions, src *Array) *Array {
	sums := make([]dot, len(x.Data))
	scatter(x, axis, positions, src, func(at int, v float64) { sums[at].add(v, 1) })
	return Approximate(x.DType, x.Shape, func(index []int) (float64, float64) {
		sum := sums[x.position(index)]
		sum.add(x.At(index...), 1)
		return sum.result(x.DType)
	})
}

func scatter(x *Array, axis int, positions, src *Array, put func(at int, v float64)) {
	for _, index := range indices(broadcast(with(x.Shape, axis, 1), positions.Shape)) {
		to := wrap(int(positions.At(index...)), x.Dim(axis))
		put(x.position(with(index, axis, to)), src.At(index...))
	}
}

// ArgSort gives the positions that sort x along an axis. Equals keep their
// order in both directions, and NaN is the largest.
func ArgSort(x *Array, axis int, descending bool) *Array {
	return alongAxis(x, dtype.I32, axis, func(line, out, _ []float64) {
		order := upTo(len(line))
		slices.SortStableFunc(order, func(i, j int) int {
			// Compare puts NaN first, so negating both puts it last.
			if descending {
				return cmp.Compare(-line[i], -line[j])
			}
			return cmp.Compare(-line[j], -line[i])
		})
		for i, from := range order {
			out[i] = float64(from)
		}
	})
}

// Index is x[i, j, ...] for arrays of integers.
func Index(x *Array, positions ...*Array) *Array {
	var common []int
	for _, p := range positions {
		common = broadcast(common, p.Shape)
	}
	return Generate(x.DType, slices.Concat(common, x.Shape[len(positions):]), func(index []int) float64 {
		var from []int
		for axis, p := range positions {
			from = append(from, wrap(int(p.At(index[:len(common)]...)), x.Shape[axis]))
		}
		return x.At(append(from, index[len(common):]...)...)
	})
}

// IndexInto applies Scatter or ScatterAdd to the elements that Index would pick.
func IndexInto(scatter func(x *Array, axis int, positions, src *Array) *Array, x, src *Array, positions ...*Array) *Array {
	at := Index(Generate(dtype.I32, x.Shape, func(index []int) float64 { return float64(x.position(index)) }), positions...)
	out := scatter(x.View(len(x.Data)), 0, at.View(len(at.Data)), src.BroadcastTo(at.Shape...).View(len(at.Data)))
	out.Shape = x.Shape
	return out
}

// NonZero is numpy.argwhere.
func NonZero(x *Array) *Array {
	out := &Array{DType: dtype.I32, Shape: []int{0, len(x.Shape)}}
	for i, index := range indices(x.Shape) {
		if x.Data[i] != 0 {
			out.Shape[0]++
			for _, position := range index {
				out.Data = append(out.Data, float64(position))
			}
		}
	}
	return out
}

// MaskSelect is x[mask].
func MaskSelect(x, mask *Array) *Array {
	n := len(mask.Data)
	return IndexSelect(x.View(append([]int{n}, x.Shape[len(mask.Shape):]...)...), 0, NonZero(mask.View(n)).Squeeze(1))
}
