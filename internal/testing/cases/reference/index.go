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
