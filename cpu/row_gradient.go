package cpu

import (
	"unsafe"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

func (floats[T]) planSoftmaxGradient(k *kernel) {
	kind, n := k.op.Kind.(ir.SoftmaxGradient).Of, k.operands[0].Dim(-1)
	k.planRows(polynomialCost, func(_ *worker, rows *[maxGrids]unsafe.Pointer) {
		y, g, out := elements[T](rows[0], n), elements[T](rows[1], n), elements[T](rows[2], n)
		if kind.Log {
			simd.Exp(out, y)
			simd.AddScaled(out, g, out, -simd.Sum(g))
			return
		}
		simd.Mul(out, y, g)
		simd.SubScalar(out, g, simd.Sum(out))
		simd.Mul(out, out, y)
	})
}

func (floats[T]) planNormGradient(k *kernel) {
	const passes = 9
	kind, n, last := k.op.Kind.(ir.NormGradient).Of, k.operands[0].Dim(-1), len(k.operands)-1
	units, weighted := reserve[T](k, n), reserve[T](k, n)
	k.planRows(passes, func(w *worker, rows *[maxGrids]unsafe.Pointer) {
		unit, g, out := units.in(w), elements[T](rows[1], n), elements[T](rows[last], n)
		scale := standardize(unit, elements[T](rows[0], n), kind)
		if kind.Weight {
			simd.Mul(weighted.in(w), g, elements[T](rows[2], n))
			g = weighted.in(w)
		}
		simd.Mul(out, g, unit)
		simd.AddScaled(out, g, unit, -simd.Sum(out)/T(n))
		mean := T(0)
		if kind.Center {
			mean = simd.Sum(g) / T(n)
		}
		simd.Normalize(out, out, mean, scale)
	})
}
