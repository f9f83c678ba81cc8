package operator

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
)

func unaryRows() map[string]row {
	type scope = *ops.Scope
	return map[string]row{
		"Abs":        unary(0, mayOverflow, scope.Abs),
		"Acos":       unary(0, 0, scope.Acos),
		"Acosh":      unary(9, 0, scope.Acosh),
		"Asin":       unary(0, 0, scope.Asin),
		"Asinh":      unary(9, 0, scope.Asinh),
		"Atan":       unary(0, 0, scope.Atan),
		"Atanh":      unary(9, 0, scope.Atanh),
		"BitwiseNot": unary(18, needsInt64, scope.Not),
		"Ceil":       unary(0, 0, scope.Ceil),
		"Cos":        unary(0, 0, scope.Cos),
		"Cosh":       unary(9, 0, scope.Cosh),
		"Exp":        unary(0, 0, scope.Exp),
		"Expm1":      unary(29, 0, scope.Expm1),
		"Floor":      unary(0, 0, scope.Floor),
		"IsNaN":      unary(9, 0, scope.IsNaN),
		"Log":        unary(0, 0, scope.Log),
		"Log1p":      unary(29, 0, scope.Log1p),
		"Neg":        unary(0, mayOverflow, scope.Neg),
		"Not":        unary(0, 0, scope.Not),
		"Reciprocal": unary(0, 0, func(s scope, x *Tensor) *Tensor { return s.Div(s.Scalar(1), x) }),
		"Round":      unary(11, 0, scope.Round),
		"Sign":       unary(9, needsInt64, scope.Sign),
		"Sin":        unary(0, 0, scope.Sin),
		"Sinh":       unary(9, 0, scope.Sinh),
		"Sqrt":       unary(0, 0, scope.Sqrt),
		"Tan":        unary(0, 0, scope.Tan),
		"Tanh":       unary(0, 0, scope.Tanh),

		"BitCast":  {since: 26, in: arity{1, 1}, traits: Cheap, build: bitCast},
		"Cast":     {in: arity{1, 1}, traits: Cheap, build: cast},
		"CastLike": {since: 15, in: arity{2, 2}, traits: Cheap, build: cast},
		"Erf":      {since: 9, in: arity{1, 1}, traits: Cheap, build: plain(func(c *call) *Tensor { return c.throughFloats(c.in(0), c.Erf) })},
		"IsInf":    {since: 10, in: arity{1, 1}, traits: Cheap, build: isInf},
	}
}

// unary returns the row of a function of each element.
func unary(since int, traits Traits, f func(*ops.Scope, *Tensor) *Tensor) row {
	return row{since: since, in: arity{1, 1}, traits: Cheap | traits, build: plain(func(c *call) *Tensor { return f(c.Scope, c.in(0)) })}
}

func isInf(n *node) function {
	negative, positive := n.flagOn("detect_negative"), n.flagOn("detect_positive")
	return func(c *call) *Tensor {
		x := c.wide(c.in(0))
		infinite := c.Zeros(dtype.Bool, x.Shape()...)
		if negative {
			infinite = c.equalsInfinity(x, -1)
		}
		if positive {
			infinite = c.Or(infinite, c.equalsInfinity(x, 1))
		}
		return infinite
	}
}

// equalsInfinity compares x with the infinity of a sign. PyTorch's exporter casts to f64 before
// it asks, so a device that cannot compute with f64 compares the two halves of the bits.
func (c *call) equalsInfinity(x *Tensor, sign int) *Tensor {
	if x.DType() != dtype.F64 || c.hasFeature("f64") {
		return c.Equal(x, c.Scalar(math.Inf(sign)))
	}
	halves, high := c.Bitcast(c.reshape(x, x.Len(), 1), dtype.U32), math.Float64bits(math.Inf(sign))>>32
	return c.reshape(c.And(c.Equal(halves.Select(1, 0), c.Scalar(0)), c.Equal(halves.Select(1, 1), c.Scalar(float64(high)))), x.Shape()...)
}

// cast builds Cast and CastLike.
func cast(n *node) function {
	var to dtype.DType
	if !n.hasInput(1) {
		n.require("to")
		to = n.dtype("to", 0)
	}
	saturate := n.flagOn("saturate")
	n.hint("round_mode") // which is for float8e8m0
	return func(c *call) *Tensor {
		if c.has(1) {
			return c.convert(c.in(0), c.dtype(1), saturate)
		}
		return c.convert(c.in(0), to, saturate)
	}
}

// convert casts x. If it is to saturate, values beyond an 8-bit float become its largest.
func (c *call) convert(x *Tensor, to dtype.DType, saturate bool) *Tensor {
	if saturate && to.IsFloat() && to.Size() == 1 {
		if x.DType() != dtype.F64 {
			x = c.as(x, dtype.F32)
		}
		_, most := limitsOf(to)
		x = c.Clamp(x, c.Scalar(-most), c.Scalar(most))
	}
	return c.as(x, to)
}

// limitsOf returns the range of a dtype: the finite one for the floats of 8 bits, since one has no infinity.
// The greatest int64 is rounded up.
func limitsOf(dt dtype.DType) (least, most float64) {
	switch bits := 8 * dt.Size(); dt {
	case dtype.Bool:
		return 0, 1
	case dtype.U8, dtype.U32:
		return 0, math.Ldexp(1, bits) - 1
	case dtype.I8, dtype.I32, dtype.I64:
		return -math.Ldexp(1, bits-1), math.Ldexp(1, bits-1) - 1
	case dtype.F8E4M3FN:
		return -448, 448
	case dtype.F8E5M2:
		return -57344, 57344
	default:
		return math.Inf(-1), math.Inf(1)
	}
}

func bitCast(n *node) function {
	n.require("to")
	to := n.dtype("to", 0)
	return func(c *call) *Tensor {
		need(c.dtype(0).Size() == to.Size(), "%v and %v differ in size", c.dtype(0), to)
		return c.Bitcast(c.in(0), to)
	}
}
