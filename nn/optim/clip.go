package optim

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// ClipNorm scales some gradients down, if need be, so that their joint Euclidean norm is
// at most limit, as PyTorch's clip_grad_norm_ does. It returns them with the norm that they
// had. All are f32, or f64 if any gradient is.
func ClipNorm(s *ops.Scope, grads []*tensor.Tensor, limit float64) (clipped []*tensor.Tensor, norm *tensor.Tensor) {
	err := admit(s, "ClipNorm", grads, func() error {
		if !(limit > 0) || len(grads) == 0 || slices.ContainsFunc(grads, func(g *tensor.Tensor) bool { return !g.DType().IsFloat() }) {
			return argumentError("needs some float gradients, and a limit above 0, not %v", limit)
		}
		return nil
	})
	if err != nil {
		norm = (*tensor.Tensor)(engine.Failed(err))
		return slices.Repeat([]*tensor.Tensor{norm}, len(grads)), norm
	}
	dt := dtype.F32
	if slices.ContainsFunc(grads, func(g *tensor.Tensor) bool { return g.DType() == dtype.F64 }) {
		dt = dtype.F64
	}
	work := s.Child()
	defer work.Close()
	squares := work.Scalar(0)
	for _, g := range grads {
		clipped = append(clipped, work.Cast(g, dt))
		squares = work.Add(squares, work.SquaredNorm(clipped[len(clipped)-1]))
	}
	norm = work.Sqrt(squares)
	scale := work.Minimum(work.Div(work.Scalar(limit), work.Add(norm, work.Scalar(1e-6))), work.Scalar(1))
	for i, g := range clipped {
		clipped[i] = work.Keep(work.Mul(g, scale))
	}
	return clipped, work.Keep(norm)
}
