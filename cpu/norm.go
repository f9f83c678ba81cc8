package cpu

import (
	"math"
	"unsafe"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

func (floats[T]) planNorm(k *kernel) {
	kind := k.op.Kind.(ir.Norm)
	const passes = 5
	n, last := k.operands[0].Dim(-1), len(k.operands)-1
	k.planRows(passes, func(_ *worker, rows *[maxGrids]unsafe.Pointer) {
		out := elements[T](rows[last], n)
		standardize(out, elements[T](rows[0], n), kind)
		switch {
		case kind.Weight && kind.Bias:
			simd.MulAdd(out, out, elements[T](rows[1], n), elements[T](rows[2], n))
		case kind.Weight:
			simd.Mul(out, out, elements[T](rows[1], n))
		case kind.Bias:
			simd.Add(out, out, elements[T](rows[1], n))
		}
	})
}

func standardize[T simd.Float](dst, x []T, kind ir.Norm) {
	n, mean := T(len(x)), T(0)
	if kind.Center {
		mean = simd.Sum(x) / n
	}
	variance := simd.SquaredDistance(x, mean) / n
	// A mean far larger than the spread is rounded by a visible part of that
	// spread. The differences from it are exact, and their mean is its error.
	if mean*mean > 16*variance {
		simd.SubScalar(dst, x, mean)
		x, mean = dst, simd.Sum(dst)/n
		variance = simd.SquaredDistance(x, mean) / n
	}
	simd.Normalize(dst, x, mean, T(1/math.Sqrt(float64(variance)+kind.Eps)))
}
