package operator

// Every device stores, moves and casts int64, but most WebGPU adapters cannot compute with it.
// There an operator computes in int32, and a value that does not fit is a late error.
//
// An int32 that has wrapped is off by a multiple of 2³², which even a rough estimate of
// the true value reveals. So an input is held against its cast to f32, and a result against
// that of the same operator in f32.

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
)

// hasFeature reports whether the device can compute with "i64" or "f64".
func (c *call) hasFeature(name string) bool { return slices.Contains(c.Device().Info().Features, name) }

// lacksInt64 reports whether an input is an int64 that the device cannot compute with.
func (c *call) lacksInt64() bool {
	return slices.ContainsFunc(c.inputs, func(v Value) bool { return v.DType() == dtype.I64 }) && !c.hasFeature("i64")
}

// runInInt32 is run for a call that lacksInt64.
func (c *call) runInInt32() []Value {
	c.int64As = dtype.I32
	outputs := c.run()
	result := outputs[0].Tensor
	if c.dtype(0) != dtype.I64 || result.DType() != dtype.I32 {
		return outputs
	}
	if c.kernel.Traits.Has(mayOverflow) {
		c.int64As = dtype.F32
		result = c.checkedAgainst(result, c.run()[0].Tensor)
	}
	outputs[0].Tensor = valid(c.Cast(result, dtype.I64))
	return outputs
}

// toInt32 narrows integers, with a late error if one does not fit.
func (c *call) toInt32(x *Tensor) *Tensor {
	if x.DType() != dtype.I64 {
		return c.as(x, dtype.I32)
	}
	return c.checkedAgainst(c.Cast(x, dtype.I32), c.Cast(x, dtype.F32))
}

// checkedAgainst returns some int32s, with a late error if they have wrapped.
func (c *call) checkedAgainst(x, estimate *Tensor) *Tensor {
	const half = 1 << 31 // of the least error
	wrapped := c.GreaterEqual(c.Abs(c.Sub(estimate, c.Cast(x, dtype.F32))), c.Scalar(half))
	return c.failIf(x, wrapped, c.Clamp(estimate, c.Scalar(-1<<63), c.Scalar(1<<63)),
		"a value of about %.4g does not fit the %d bits in which this device computes with int64", 32)
}

// failIf returns a copy of x that fails, at the latest when something that depends on it is
// read, if a condition holds anywhere. The error's text is format of an f32 culprit and size.
func (c *call) failIf(x, condition, culprits *Tensor, format string, size int) *Tensor {
	if valid(x).Len() == 0 || valid(condition).Len() == 0 {
		return x
	}
	flag := valid(c.Min(c.Where(condition, culprits, c.Scalar(engine.NoOffender))))
	s, source := core(c.Scope), (*engine.Tensor)(x)
	return valid((*Tensor)(s.Begin(c.kernel.Label, source).Result(func() *engine.Tensor {
		checked := s.Empty(x.DType(), x.Shape()...)
		if err := s.Submit(engine.Call{
			Kind: ir.Map{}, Expr: ir.Expr{{Func: ir.Input, DType: x.DType()}},
			In: []*engine.Tensor{source}, Out: []*engine.Tensor{checked},
			Checked: (*engine.Tensor)(flag), Bounds: engine.Bounds{Format: format, Size: size},
		}); err != nil {
			return engine.Failed(err)
		}
		return checked
	})))
}
