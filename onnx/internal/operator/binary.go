package operator

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
)

func binaryRows() map[string]row {
	type scope = *ops.Scope
	return map[string]row{
		"Add":            binary(0, mayOverflow, scope.Add),
		"And":            binary(0, 0, scope.And),
		"BitwiseAnd":     binary(18, needsInt64, scope.And),
		"BitwiseOr":      binary(18, needsInt64, scope.Or),
		"BitwiseXor":     binary(18, needsInt64, scope.Xor),
		"Div":            binary(0, mayOverflow, scope.Div),
		"Equal":          binary(0, needsInt64, scope.Equal),
		"Greater":        binary(0, needsInt64, scope.Greater),
		"GreaterOrEqual": binary(12, needsInt64, scope.GreaterEqual),
		"Less":           binary(0, needsInt64, scope.Less),
		"LessOrEqual":    binary(12, needsInt64, scope.LessEqual),
		"Mul":            binary(0, mayOverflow, scope.Mul),
		"Or":             binary(0, 0, scope.Or),
		"Sub":            binary(0, mayOverflow, scope.Sub),
		"Xor":            binary(0, 0, scope.Xor),

		"BitShift": {since: 11, in: arity{2, 2}, traits: Cheap | needsInt64, build: bitShift},
		"Max":      {in: arity{1, many}, traits: Cheap | needsInt64, build: plain(folding(scope.Maximum))},
		"Mean":     {in: arity{1, many}, traits: Cheap | widens, build: plain(mean)},
		"Min":      {in: arity{1, many}, traits: Cheap | needsInt64, build: plain(folding(scope.Minimum))},
		"Mod":      {since: 10, in: arity{2, 2}, traits: Cheap | needsInt64, build: mod},
		"Pow":      {in: arity{2, 2}, traits: Cheap | mayOverflow, build: plain(pow)},
		"Sum":      {in: arity{1, many}, traits: Cheap | widens, build: plain(folding(scope.Add))},
		"Where":    {since: 9, in: arity{3, 3}, traits: Cheap, build: plain(where)},
	}
}

// A binaryOp is a function of two tensors that broadcast.
type binaryOp func(s *ops.Scope, a, b *Tensor) *Tensor

func binary(since int, traits Traits, f binaryOp) row {
	return row{since: since, in: arity{2, 2}, traits: Cheap | traits, build: plain(applying(f))}
}

func applying(f binaryOp) function {
	return func(c *call) *Tensor {
		a, b := c.pair(0, 1)
		return f(c.Scope, a, b)
	}
}

// pair returns two inputs of one dtype, of which at most one is a Scalar.
func (c *call) pair(i, j int) (a, b *Tensor) {
	if b = c.scalar(j, i); b != nil {
		return c.in(i), b
	}
	if a = c.scalar(i, j); a != nil {
		return a, c.in(j)
	}
	return c.in(i), c.in(j)
}

// scalar returns the i'th input as a Scalar, which takes no memory and fuses well, if
// that gives the same result beside another input. Otherwise it returns nil.
func (c *call) scalar(i, partner int) *Tensor {
	v, other := c.value(i), c.value(partner)
	number, ok := v.Number()
	if !ok || v.DType() != other.DType() || v.DType() == dtype.Bool || len(v.Shape()) > len(other.Shape()) {
		return nil
	}
	return c.Scalar(number)
}

// folding returns the function that combines all inputs in turn.
func folding(f binaryOp) function {
	return func(c *call) *Tensor {
		result := c.in(0)
		for i := 1; i < len(c.inputs); i++ {
			result = f(c.Scope, result, c.in(i))
		}
		return result
	}
}

func mean(c *call) *Tensor {
	return c.Div(folding((*ops.Scope).Add)(c), c.Scalar(float64(len(c.inputs))))
}

func mod(n *node) function {
	if n.flag("fmod") {
		return applying((*ops.Scope).Rem)
	}
	return applying((*ops.Scope).Mod)
}

func bitShift(n *node) function {
	n.require("direction")
	if n.oneOf("direction", "LEFT", "RIGHT") == "RIGHT" {
		return applying((*ops.Scope).ShiftRight)
	}
	return func(c *call) *Tensor {
		x, count := c.in(0), c.in(1)
		shifted := c.ShiftLeft(x, count)
		if c.int64As == 0 {
			return shifted
		}
		// A count outside an int64's width gives 0. Any other multiplies.
		counts := c.And(c.GreaterEqual(count, c.Scalar(0)), c.Less(count, c.Scalar(64)))
		factor := c.Where(counts, c.Pow(c.Scalar(2), c.Cast(count, dtype.F32)), c.Scalar(0))
		return c.checkedAgainst(shifted, c.Mul(c.Cast(x, dtype.F32), factor))
	}
}

// pow gives the dtype of the base, whatever that of the exponent.
func pow(c *call) *Tensor {
	const exactInF32 = 1 << 24
	base := c.in(0)
	number, isKnown := c.value(1).Number()
	if isKnown && math.Abs(number) <= exactInF32 && base.DType().IsFloat() && len(c.value(1).Shape()) <= base.Rank() {
		if number == 2 {
			return c.Mul(base, base)
		}
		return c.as(c.Pow(c.wide(base), c.Scalar(number)), base.DType())
	}
	exponent, wide := c.in(1), c.wide(base)
	power := c.Pow(wide, c.as(exponent, wide.DType()))
	switch {
	case exponent.DType().IsInteger() && base.DType().IsFloat(): // a large odd exponent is even as a float
		isOdd := c.Cast(c.And(c.Cast(exponent, dtype.I32), c.Scalar(1)), dtype.Bool)
		power = c.Where(c.And(isOdd, c.Less(wide, c.Scalar(0))), c.Neg(c.Abs(power)), power)
	case exponent.DType().IsFloat() && base.DType().IsInteger(): // whole exponents stay exact
		fractional := c.throughFloats(wide, func(x *Tensor) *Tensor { return c.Pow(x, c.as(exponent, x.DType())) })
		power = c.Where(c.Equal(exponent, c.Trunc(exponent)), power, fractional)
	}
	return c.as(power, base.DType())
}

func where(c *call) *Tensor {
	a, b := c.pair(1, 2)
	return c.Where(c.in(0), a, b)
}
