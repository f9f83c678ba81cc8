package ops

// The inverse hyperbolic functions are written with log1p, so that they keep their
// accuracy where they are near 0.

import (
	"math"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// hugeArgument is where x² ± 1 rounds to x² even in float64. That square fits a float32.
const hugeArgument = 1 << 28

// Asinh returns the inverse hyperbolic sine of x.
func (s *Scope) Asinh(x *tensor.Tensor) *tensor.Tensor {
	root := func(x term) term { return x.squared().plus(1).apply(ir.Sqrt) }
	return s.composite("Asinh", x, composite{
		value: odd(func(x term) term { return log1pUnlessHuge(x, x.mul(x.div(root(x).plus(1)).plus(1))) }),
		slope: func(x term) term {
			size := x.apply(ir.Abs)
			return x.constant(1).div(size.above(hugeArgument).where(size, root(x)))
		},
	})
}

// Acosh returns the inverse hyperbolic cosine of x, which is NaN below 1.
func (s *Scope) Acosh(x *tensor.Tensor) *tensor.Tensor {
	root := func(x term) term { return x.plus(-1).apply(ir.Sqrt).mul(x.plus(1).apply(ir.Sqrt)) }
	return s.composite("Acosh", x, composite{
		value: func(x term) term { return log1pUnlessHuge(x, x.plus(-1).add(root(x))) },
		slope: func(x term) term { return x.constant(1).div(root(x)) },
	})
}

// Atanh returns the inverse hyperbolic tangent of x, which is NaN outside [−1, 1].
func (s *Scope) Atanh(x *tensor.Tensor) *tensor.Tensor {
	return s.composite("Atanh", x, composite{
		value: odd(func(x term) term { return x.div(x.oneMinus()).times(2).apply(ir.Log1p).times(0.5) }),
		slope: func(x term) term { return x.constant(1).div(x.oneMinusSquare()) },
	})
}

// log1pUnlessHuge returns log(1 + y), or log(2x) where x is so large that y may have overflowed.
func log1pUnlessHuge(x, y term) term {
	huge := x.above(hugeArgument)
	log := huge.where(x.plus(-1), y).apply(ir.Log1p)
	return huge.where(log.plus(math.Ln2), log)
}

// odd returns the odd function that is f from 0 upwards. It passes −0 on to f.
func odd(f func(x term) term) func(x term) term {
	return func(x term) term {
		negative := x.below(0)
		y := f(negative.where(x.neg(), x))
		return negative.where(y.neg(), y)
	}
}
