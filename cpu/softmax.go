package cpu

import (
	"math"
	"unsafe"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

func (floats[T]) planSoftmax(k *kernel) {
	kind := k.op.Kind.(ir.Softmax)
	if hasShortRows(&k.op.In[0]) {
		planShortSoftmax[T](k, kind)
		return
	}
	n := k.operands[0].Dim(-1)
	k.planRows(polynomialCost+2, func(_ *worker, rows *[maxGrids]unsafe.Pointer) {
		x, out := elements[T](rows[0], n), elements[T](rows[1], n)
		// A peak that is not finite makes the sum NaN, and with it the row.
		peak := simd.MaxOf(x)
		sum := simd.ExpSum(out, x, peak)
		if kind.Log {
			simd.SubScalar(out, x, peak)
			simd.SubScalar(out, out, T(math.Log(float64(sum))))
		} else {
			simd.MulScalar(out, out, 1/sum)
		}
	})
}

func planShortSoftmax[T simd.Float](k *kernel, kind ir.Softmax) {
	maximum, total := folderOf[T](ir.FoldMax), folderOf[T](ir.FoldSum)
	planLanes(k, polynomialCost+4, func(t laneTile[T]) {
		x, scratch := t.operands[0], t.scratch
		t.apply(simd.Sub[T], x, t.fold(&maximum, x))
		if kind.Log {
			simd.Exp(scratch, x)
			sums := t.fold(&total, scratch)
			simd.Log(sums, sums)
			t.apply(simd.Sub[T], x, sums)
			return
		}
		simd.Exp(x, x)
		sums := t.fold(&total, x)
		simd.ScalarDiv(sums, sums, 1)
		t.apply(simd.Mul[T], x, sums)
	})
}
