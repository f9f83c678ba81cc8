package linalg

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// VectorNorm returns (Σ |x|ᵖ)^(1/p) over some axes of a float tensor, or over all if none is
// given. No element's power overflows on the way. As in NumPy, p = +Inf gives the greatest
// magnitude, −Inf the least, and 0 the number of elements that are not zero.
func VectorNorm(s *ops.Scope, x *tensor.Tensor, p float64, axes ...int) *tensor.Tensor {
	return run(s, "linalg.VectorNorm", 1, tensors{x}, func(c *call) tensors {
		switch {
		case !x.DType().IsFloat():
			c.ok(engine.Errorf(tensor.ErrDType, "a norm needs floats, not %v", x.DType()))
			return nil
		case math.IsNaN(p):
			c.ok(engine.Errorf(tensor.ErrArgument, "the order of a norm cannot be NaN"))
			return nil
		}
		return tensors{c.vectorNorm(x, p, axes...)}
	})[0]
}

func (c *call) vectorNorm(x *tensor.Tensor, p float64, axes ...int) *tensor.Tensor {
	switch {
	case p == 2:
		return c.Norm(x, axes...)
	case p == 1 || p > 0 && x.Len() == 0:
		return c.Sum(c.Abs(x), axes...)
	case p == 0:
		return c.Sum(c.Cast(c.NotEqual(x, c.Scalar(0)), x.DType()), axes...)
	case x.DType().Size() < dtype.F32.Size(): // too narrow for the sum, and for the exponents
		return c.Cast(c.vectorNorm(c.Cast(x, dtype.F32), p, axes...), x.DType())
	}
	magnitudes, extreme := c.Abs(x), c.Max
	if p < 0 {
		extreme = c.Min
	}
	dominant := extreme(magnitudes, axes...)
	if math.IsInf(p, 0) || !c.made(dominant) {
		return dominant
	}
	// Relative to the dominant element no power is over 1. If that is 0 or Inf, it is the norm.
	dominant = c.Detach(dominant)
	decides := c.Or(c.Equal(dominant, c.Scalar(0)), c.IsInf(dominant))
	kept := keptShape(x, axes)
	ratios := c.Where(c.Reshape(decides, kept...), c.Scalar(1), c.Div(magnitudes, c.Reshape(c.Where(decides, c.Scalar(1), dominant), kept...)))

	// Zeros go round Pow, whose slope there is infinite if p is under 1.
	zero := c.Equal(ratios, c.Scalar(0))
	powers := c.Where(zero, c.Scalar(0), c.Pow(c.Where(zero, c.Scalar(1), ratios), c.Scalar(p)))
	return c.Mul(dominant, c.Pow(c.Sum(powers, axes...), c.Scalar(1/p)))
}

// keptShape returns x's shape with ones for the valid axes of a reduction.
func keptShape(x *tensor.Tensor, axes []int) []int {
	shape := x.Shape()
	for axis := range shape {
		if len(axes) == 0 || slices.Contains(axes, axis) || slices.Contains(axes, axis-len(shape)) {
			shape[axis] = 1
		}
	}
	return shape
}

// A Norm is a measure of a matrix's size.
type Norm int

// The norms, with NumPy's ord for each.
const (
	NormFrobenius Norm = iota // "fro": the root of the sum of squares
	NormNuclear               // "nuc": the sum of the singular values
	NormOne                   // 1: the greatest sum of magnitudes in a column
	NormTwo                   // 2: the greatest singular value
	NormInf                   // inf: the greatest sum of magnitudes in a row
)

// MatrixNorm returns a norm of each matrix. The two that take singular values wait and fail
// as [SVD] does.
func MatrixNorm(s *ops.Scope, a *tensor.Tensor, norm Norm) *tensor.Tensor {
	return run(s, "linalg.MatrixNorm", 1, tensors{a}, func(c *call) tensors {
		if !c.ok(checkMatrices(a)) {
			return nil
		}
		switch norm {
		case NormFrobenius:
			return tensors{c.Norm(a, -2, -1)}
		case NormNuclear:
			return tensors{c.Sum(SVDVals(c.Scope, a), -1)}
		case NormOne:
			return tensors{c.vectorNorm(c.Sum(c.Abs(a), -2), math.Inf(1), -1)}
		case NormTwo:
			return tensors{c.vectorNorm(SVDVals(c.Scope, a), math.Inf(1), -1)}
		case NormInf:
			return tensors{c.vectorNorm(c.Sum(c.Abs(a), -1), math.Inf(1), -1)}
		}
		c.ok(engine.Errorf(tensor.ErrArgument, "%d is not a Norm", norm))
		return nil
	})[0]
}

// Cond returns the condition number of each matrix: its greatest singular value over its
// least, or +Inf if that is zero. A solution loses about so many digits as the number has.
// It waits and fails as [SVD] does.
func Cond(s *ops.Scope, a *tensor.Tensor) *tensor.Tensor {
	return run(s, "linalg.Cond", 1, tensors{a}, func(c *call) tensors {
		if !c.ok(checkMatrices(a)) {
			return nil
		}
		if min(a.Dim(-2), a.Dim(-1)) == 0 {
			c.ok(layout.Errorf("an empty matrix has no condition number: %v", a.Shape()))
			return nil
		}
		scale := c.scaleOf(c.Detach(a)) // or the greatest value might overflow
		values := SVDVals(c.Scope, c.Div(a, scale.Unsqueeze(-1, -2)))
		greatest, least := values.Select(-1, 0), values.Select(-1, -1)
		return tensors{c.Where(c.Equal(least, c.Scalar(0)), c.Scalar(math.Inf(1)), c.Div(greatest, least))}
	})[0]
}
