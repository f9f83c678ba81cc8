package ops

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// AllCloseOptions say how near two values must be. The defaults are those of
// NumPy and PyTorch.
type AllCloseOptions struct {
	RTol *float64 // the relative tolerance; 1e-5 if nil
	ATol *float64 // the absolute tolerance; 1e-8 if nil

	// EqualNaN makes a NaN close to a NaN. Otherwise it is close to nothing.
	EqualNaN bool
}

// AllClose returns one bool, which [tensor.Item] reads: whether
//
//	|a − b| ≤ ATol + RTol·|b|
//
// holds for all elements. An infinity is close only to itself. The operands have
// one dtype, and broadcast.
func (s *Scope) AllClose(a, b *tensor.Tensor, opts AllCloseOptions) *tensor.Tensor {
	return s.op("AllClose", a, b).result(func() *tensor.Tensor {
		rtol, atol := valueOr(opts.RTol, 1e-5), valueOr(opts.ATol, 1e-8)
		if !(rtol >= 0 && atol >= 0) {
			return fail(argumentError("RTol and ATol must be 0 or more, not %v and %v", rtol, atol))
		}
		var f formula
		dt := commonDType(a, b)
		x, y := f.loadAs(a, dt).cast(ir.Wide(dt)), f.loadAs(b, dt).cast(ir.Wide(dt))
		d := distance(x, y)
		tolerance := d.constant(atol).add(d.constant(rtol).mul(y.cast(d.dtype()).apply(ir.Abs)))
		near := d.apply(ir.LessEqual, tolerance)
		if dt.IsFloat() {
			near = x.apply(ir.IsInf).apply(ir.Or, y.apply(ir.IsInf)).apply(ir.Not).apply(ir.And, near)
		}
		near = near.apply(ir.Or, x.apply(ir.Equal, y))
		if dt.IsFloat() && opts.EqualNaN {
			near = near.apply(ir.Or, x.apply(ir.IsNaN).apply(ir.And, y.apply(ir.IsNaN)))
		}
		return s.All(s.evaluate(near))
	})
}

// distance returns |x − y| as a float. Integers are subtracted before they are
// converted, so that large ones which differ never come out 0 apart.
func distance(x, y term) term {
	if x.dtype().IsFloat() {
		return x.sub(y).apply(ir.Abs)
	}
	d := x.apply(ir.Max, y).sub(x.apply(ir.Min, y)).cast(dtype.F32)
	wrapped := d.less(d.constant(0))
	return wrapped.where(d.plus(math.Ldexp(1, 8*x.dtype().Size())), d)
}

func valueOr(optional *float64, otherwise float64) float64 {
	if optional == nil {
		return otherwise
	}
	return *optional
}
