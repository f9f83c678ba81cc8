package ops

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// Bitcast returns the little-endian bytes of x as elements of another dtype, as NumPy's view
// does. If the two differ in size, the last axis grows or shrinks to match. As a bool, any
// byte but 0 is true. The result acts as a copy, like that of [Scope.Reshape], and is a
// constant as far as gradients go.
func (s *Scope) Bitcast(x *tensor.Tensor, dt dtype.DType) *tensor.Tensor {
	return s.op("Bitcast", x).result(func() *tensor.Tensor {
		if err := checkDType(ir.Any, dt); err != nil {
			return fail(err)
		}
		if dt == dtype.Bool {
			return s.Cast(s.Bitcast(x, dtype.U8), dt)
		}
		shape := x.Shape()
		if from, to := x.DType().Size(), dt.Size(); from != to {
			if x.Rank() == 0 || x.Dim(-1)*from%to != 0 {
				return fail(shapeError("shape %v of %v has no last axis that is a whole number of %v", x.Shape(), x.DType(), dt))
			}
			shape = shapeWith(x, -1, x.Dim(-1)*from/to)
		}
		if err := layout.Check(shape); err != nil {
			return fail(err)
		}
		if s.recording() == nil {
			return reinterpret(s.clone(x), dt, layout.Dense(shape...))
		}
		out := s.empty(dt, shape...) // a tape knows a storage by the dtype that it was made with
		return resultOrError(out, s.Assign(reinterpret(out, x.DType(), layout.Dense(shapeOf(x)...)), s.detached(x)))
	})
}

// reinterpret is view with another dtype too.
func reinterpret(t *tensor.Tensor, dt dtype.DType, l layout.Layout) *tensor.Tensor {
	return public(core(t).Reinterpret(dt, l))
}
