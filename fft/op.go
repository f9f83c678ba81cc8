package fft

// This file adapts the engine to package fft.

import (
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func engineOf(s *ops.Scope) *engine.Scope      { return (*engine.Scope)(s).OrBroken() }
func core(t *tensor.Tensor) *engine.Tensor     { return (*engine.Tensor)(t) }
func public(t *engine.Tensor) *tensor.Tensor   { return (*tensor.Tensor)(t) }
func layoutOf(t *tensor.Tensor) *layout.Layout { return core(t).Layout() }

// op runs the body of the op called name, if its operands are usable. The body's
// temporaries are released afterwards, and its error gets the name and the caller's line.
func op(s *ops.Scope, name string, body func() *tensor.Tensor, operands ...*tensor.Tensor) *tensor.Tensor {
	cores := make([]*engine.Tensor, len(operands))
	for i, t := range operands {
		cores[i] = core(t)
	}
	return public(engineOf(s).Begin(name, cores...).Result(func() *engine.Tensor { return core(body()) }))
}

func fail(err error) *tensor.Tensor { return public(engine.Failed(err)) }

// hasFailed reports whether t is the result of a step that failed, and so has no shape.
func hasFailed(t *tensor.Tensor) bool { return t.Device() == nil }

func argumentError(format string, args ...any) error {
	return engine.Errorf(tensor.ErrArgument, format, args...)
}

func checkFloat(x *tensor.Tensor) error {
	if !x.DType().IsFloat() {
		return engine.Errorf(tensor.ErrDType, "it takes floats, so cast the operand first")
	}
	return nil
}

func checkComplex(x *tensor.Tensor) error {
	if x.Rank() == 0 || x.Dim(-1) != 2 {
		return layout.Errorf("shape %v is not that of complex numbers, which have a last axis of 2", x.Shape())
	}
	return checkFloat(x)
}

// widened returns x in the dtype that it is computed in.
func widened(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	if wide := ir.Wide(x.DType()); wide != x.DType() {
		return s.Cast(x, wide)
	}
	return x
}

// reshaped returns x's elements, dense, under another shape. It may alias x.
func reshaped(s *ops.Scope, x *tensor.Tensor, shape ...int) *tensor.Tensor {
	if layoutOf(x).IsDense() {
		return x.View(shape...)
	}
	return s.Reshape(x, shape...)
}

// resized cuts an axis of x to a length, or pads its end with zeros. It may alias x.
func resized(s *ops.Scope, x *tensor.Tensor, axis, length int) *tensor.Tensor {
	if hasFailed(x) || length <= x.Dim(axis) {
		return x.Narrow(axis, 0, length)
	}
	widths := make([][2]int, x.Rank()-axis)
	widths[0][1] = length - x.Dim(axis)
	return s.Pad(x, 0, widths...)
}

// A linearMap is a function of one tensor.
type linearMap func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor

// withAdjoint returns f of x, whose gradient goes back through the adjoint of f.
func withAdjoint(s *ops.Scope, x *tensor.Tensor, f, adjoint linearMap) *tensor.Tensor {
	if engineOf(s).Recorder() == nil {
		return f(s, x)
	}
	const name = "fft"
	asOp := func(s *ops.Scope, f linearMap, x *tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{op(s, name, func() *tensor.Tensor { return s.Contiguous(f(s, x)) }, x)}
	}
	return ops.Function{
		Name:     name,
		Forward:  func(s *ops.Scope, inputs ...*tensor.Tensor) []*tensor.Tensor { return asOp(s, f, inputs[0]) },
		Backward: func(s *ops.Scope, _, _, grads []*tensor.Tensor) []*tensor.Tensor { return asOp(s, adjoint, grads[0]) },
	}.Run(s, x)[0]
}
