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
	if hasShortRows(&k.op.In[0]) {
		sum := folderOf[T](ir.FoldSum)
		planLanes(k, 2*passes, func(t laneTile[T]) {
			standardizeLanes(&t, &sum, kind)
			scaleAndShift(t.operands[0], t.operands[1], t.operands[2], kind)
		})
		return
	}
	n, last := k.operands[0].Dim(-1), len(k.operands)-1
	k.planRows(passes, func(_ *worker, rows *[maxGrids]unsafe.Pointer) {
		out := elements[T](rows[last], n)
		standardize(out, elements[T](rows[0], n), kind)
		scaleAndShift(out, elements[T](rows[1], n), elements[T](rows[min(2, last)], n), kind)
	})
}

// scaleAndShift applies a norm's weight and bias, which are the first of a and b that it has.
func scaleAndShift[T simd.Float](x, a, b []T, kind ir.Norm) {
	switch {
	case kind.Weight && kind.Bias:
		simd.MulAdd(x, x, a, b)
	case kind.Weight:
		simd.Mul(x, x, a)
	case kind.Bias:
		simd.Add(x, x, a)
	}
}

// standardize sets dst to x normalised, and returns the factor that it scaled by.
func standardize[T simd.Float](dst, x []T, kind ir.Norm) (scale T) {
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
	scale = T(1 / math.Sqrt(float64(variance)+kind.Eps))
	simd.Normalize(dst, x, mean, scale)
	return scale
}

// standardizeLanes is standardize for short rows. It corrects every row's mean,
// since lanes cannot branch.
func standardizeLanes[T simd.Float](t *laneTile[T], sum *folder[T], kind ir.Norm) {
	x, squares := t.operands[0], t.scratch
	means := func(values []T) []T {
		sums := t.fold(sum, values)
		simd.DivScalar(sums, sums, T(len(x)/t.lanes))
		return sums
	}
	if kind.Center {
		t.apply(simd.Sub[T], x, means(x))
		t.apply(simd.Sub[T], x, means(x))
	}
	simd.Mul(squares, x, x)
	scales := means(squares)
	simd.AddScalar(scales, scales, T(kind.Eps))
	simd.Sqrt(scales, scales)
	simd.ScalarDiv(scales, scales, 1)
	t.apply(simd.Mul[T], x, scales)
}
