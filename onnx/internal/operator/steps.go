package operator

// This file holds the small steps that many operators are written in.

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// as returns x in a dtype.
func (c *call) as(x *Tensor, dt dtype.DType) *Tensor {
	if x.DType() == dt {
		return x
	}
	return c.Cast(x, dt)
}

// wide returns x in the dtype that Weft computes with: f32 for a narrower float.
func (c *call) wide(x *Tensor) *Tensor { return c.as(x, ir.Wide(valid(x).DType())) }

// narrowed returns a sum of 8-bit integers, which package ops widens, in the dtype of its terms.
func (c *call) narrowed(sum, terms *Tensor) *Tensor {
	if terms.DType().Size() == 1 {
		return c.as(sum, terms.DType())
	}
	return sum
}

// throughFloats applies a function of floats to x. Integers go through the widest float that the device has.
func (c *call) throughFloats(x *Tensor, f func(*Tensor) *Tensor) *Tensor {
	if x.DType().IsFloat() {
		return f(x)
	}
	float := dtype.F32
	if c.hasFeature("f64") {
		float = dtype.F64
	}
	return c.Cast(f(c.Cast(x, float)), x.DType())
}

// times and plus are arithmetic with a constant, which leave out the steps that change nothing.
func (c *call) times(x *Tensor, factor float64) *Tensor {
	if factor == 1 {
		return x
	}
	return c.Mul(x, c.Scalar(factor))
}

func (c *call) plus(x *Tensor, term float64) *Tensor {
	if term == 0 {
		return x
	}
	return c.Add(x, c.Scalar(term))
}

// reshape returns x under another shape, as a view if it can.
func (c *call) reshape(x *Tensor, shape ...int) *Tensor {
	if !slices.Contains(shape, -1) && layout.Check(shape) == nil && intmath.Product(shape) == x.Len() {
		if view, ok := layoutOf(x).Reshape(shape...); ok {
			return valid(viewOf(x, view))
		}
	}
	return valid(c.Reshape(x, shape...))
}

// positions returns 0, 1, 2 and so on as int32, in a given shape.
func (c *call) positions(shape ...int) *Tensor {
	check(layout.Check(shape))
	return c.reshape(c.Arange(dtype.I32, 0, float64(intmath.Product(shape)), 1), shape...)
}

// stack is Stack of package ops for a list that may be empty, of tensors of a given dtype and shape.
func (c *call) stack(axis int, list []*Tensor, dt dtype.DType, shape []int) *Tensor {
	if len(list) == 0 {
		return valid(c.Zeros(dt, slices.Insert(slices.Clone(shape), axisOf(axis, len(shape)+1), 0)...))
	}
	return valid(c.Stack(axis, list...))
}
