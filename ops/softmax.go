package ops

import (
	"errors"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// Softmax returns exp(x) scaled to sum to 1 along an axis, without overflow.
func (s *Scope) Softmax(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.softmax("Softmax", ir.Softmax{}, x, axis)
}

// LogSoftmax returns the logarithm of [Scope.Softmax], without underflow.
func (s *Scope) LogSoftmax(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.softmax("LogSoftmax", ir.Softmax{Log: true}, x, axis)
}

func (s *Scope) softmax(name string, kind ir.Softmax, x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op(name, x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		if err := checkDType(ir.Floats, x.DType()); err != nil {
			return fail(err)
		}
		wide := s.widened(x)
		out := s.empty(ir.Wide(x.DType()), shapeOf(x)...)
		err := s.run(kind, axisLast(out, axis), axisLast(wide, axis))
		if errors.Is(err, backend.ErrDecompose) {
			err = s.softmaxInSteps(kind, out, wide, axis)
		}
		return s.asDType(resultOrError(out, err), x.DType())
	})
}

// softmaxInSteps is the decomposition, for operands that the device has no kernel for.
func (s *Scope) softmaxInSteps(kind ir.Softmax, dst, x *tensor.Tensor, axis int) error {
	peak := s.Max(s.detached(x), axis).Unsqueeze(axis)
	var f, g formula
	sum := s.reduce(ir.FoldSum, f.load(x).sub(f.load(peak)).apply(ir.Exp), []int{axis}).Unsqueeze(axis)
	shifted := g.load(x).sub(g.load(peak))
	if kind.Log {
		return s.store(dst, shifted.sub(g.load(sum).apply(ir.Log)))
	}
	return s.store(dst, shifted.apply(ir.Exp).div(g.load(sum)))
}
