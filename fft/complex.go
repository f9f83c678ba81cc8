package fft

import (
	"cmp"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Mul returns the product of complex a and b, element by element, with broadcasting. That
// of two spectra is the spectrum of a circular convolution.
//
// Sums, and products with real numbers, need only the ops of the scope.
func Mul(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
	return op(s, "fft.Mul", func() *tensor.Tensor {
		if err := cmp.Or(checkComplex(a), checkComplex(b)); err != nil {
			return fail(err)
		}
		if a.DType() != b.DType() {
			return fail(engine.Errorf(tensor.ErrDType, "the dtypes differ"))
		}
		return s.Cast(product(s, widened(s, a), widened(s, b)), a.DType())
	}, a, b)
}

// product is Mul for operands of one wide dtype. It is a map for each part of the result.
func product(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
	if hasFailed(a) || hasFailed(b) {
		return fail(cmp.Or(a.Err(), b.Err()))
	}
	both, err := layout.Broadcast(a.Shape(), b.Shape())
	if err != nil {
		return fail(err)
	}
	dt, shape := a.DType(), both.Shape()
	out := public(engineOf(s).Empty(dt, shape...))
	part := func(z *tensor.Tensor, i int) *engine.Tensor { return core(z.BroadcastTo(shape...).Select(-1, i)) }
	for i, join := range []ir.Func{ir.Sub, ir.Add} {
		var e ir.Builder
		sum := e.Apply(join, e.Apply(ir.Mul, e.Input(0, dt), e.Input(1, dt)), e.Apply(ir.Mul, e.Input(2, dt), e.Input(3, dt)))
		if err := engineOf(s).Submit(engine.Call{
			Kind: ir.Map{}, Expr: e.Expr(sum),
			In: []*engine.Tensor{part(a, 0), part(b, i), part(a, 1), part(b, 1-i)}, Out: []*engine.Tensor{core(out.Select(-1, i))},
		}); err != nil {
			return fail(err)
		}
	}
	return out
}
