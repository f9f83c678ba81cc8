package ops

import (
	"math"

	"github.com/weftgpu/weft/internal/core/ir"
)

// isPiecewiseConstant reports whether a function of floats has a slope of zero wherever
// it has one.
func isPiecewiseConstant(fn ir.Func) bool {
	return fn == ir.Sign || fn == ir.Floor || fn == ir.Ceil || fn == ir.Round || fn == ir.Trunc || fn == ir.FloorDiv
}

// onlySelects reports whether a function's derivative multiplies by none of its values.
func onlySelects(fn ir.Func) bool {
	return fn == ir.ReLU || fn == ir.Min || fn == ir.Max || fn == ir.Where
}

// derivative returns g times the slope of a scalar function in the argument at some
// place. It asks for the values of the arguments and of the result only if it needs
// them. Where a function has no slope, it follows PyTorch.
func derivative(fn ir.Func, place int, g term, arg func(place int) term, result func() term) term {
	if fn.Row().Arity == 1 {
		return unaryDerivative(fn, g, func() term { return arg(0) }, result)
	}
	first := place == 0
	switch {
	case fn == ir.Add, first && (fn == ir.Sub || fn == ir.Rem || fn == ir.Mod):
		return g
	case fn == ir.Sub:
		return g.neg()
	case fn == ir.Mul:
		return g.mul(arg(1 - place))
	case fn == ir.Div && first:
		return g.div(arg(1))
	case fn == ir.Div:
		return g.mul(arg(0).div(arg(1)).div(arg(1))).neg()
	case fn == ir.Rem, fn == ir.Mod: // the quotient is rounded, as it was for the remainder
		return g.mul(result().sub(arg(0)).div(arg(1)).apply(ir.Round))
	case fn == ir.Pow && first:
		a, b := arg(0), arg(1)
		return g.mul(b.mul(a.is(0).apply(ir.And, b.is(0)).where(a.constant(1), a).apply(ir.Pow, b.plus(-1))))
	case fn == ir.Pow:
		a, b := arg(0), arg(1)
		isFlat := a.is(0).apply(ir.And, b.constant(0).apply(ir.LessEqual, b))
		return g.mul(result().mul(isFlat.where(a.constant(1), a).apply(ir.Log)))
	case fn == ir.Atan2:
		return atan2Derivative(first, g, arg(0), arg(1))
	case fn == ir.Min:
		return shareOnTies(g, arg(1-place), arg(place))
	case fn == ir.Max:
		return shareOnTies(g, arg(place), arg(1-place))
	case fn == ir.Where && place == 1:
		return arg(0).where(g, g.constant(0))
	case fn == ir.Where:
		return arg(0).where(g.constant(0), g)
	}
	return noDerivative(fn, g)
}

func unaryDerivative(fn ir.Func, g term, x, y func() term) term {
	switch fn {
	case ir.Neg:
		return g.neg()
	case ir.Abs:
		return g.mul(x().apply(ir.Sign))
	case ir.Sqrt:
		return g.div(y().times(2))
	case ir.Rsqrt:
		return g.mul(y().squared().mul(y()).times(-0.5))
	case ir.Exp:
		return g.mul(y())
	case ir.Expm1:
		return g.mul(x().apply(ir.Exp))
	case ir.Log:
		return g.div(x())
	case ir.Log1p:
		return g.div(x().plus(1))
	case ir.Sin:
		return g.mul(x().apply(ir.Cos))
	case ir.Cos:
		return g.mul(x().apply(ir.Sin)).neg()
	case ir.Tan:
		return g.mul(y().squared().plus(1))
	case ir.Asin:
		return g.mul(x().oneMinusSquare().apply(ir.Rsqrt))
	case ir.Acos:
		return g.mul(x().oneMinusSquare().apply(ir.Rsqrt)).neg()
	case ir.Atan:
		return g.div(x().squared().plus(1))
	case ir.Sinh:
		return g.mul(x().apply(ir.Cosh))
	case ir.Cosh:
		return g.mul(x().apply(ir.Sinh))
	case ir.Tanh:
		return g.mul(y().oneMinusSquare())
	case ir.Erf:
		return g.mul(x().squared().neg().apply(ir.Exp).times(2 / math.SqrtPi))
	case ir.Sigmoid:
		return g.mul(y().mul(y().oneMinus()))
	case ir.ReLU:
		return y().apply(ir.LessEqual, g.constant(0)).where(g.constant(0), g)
	case ir.GELU:
		return g.mul(x().apply(ir.GELUSlope))
	case ir.GELUSlope: // (2 − x²)·φ(x)
		square := x().squared()
		return g.mul(square.times(-0.5).apply(ir.Exp).mul(square.plus(-2)).times(-1 / (math.Sqrt2 * math.SqrtPi)))
	case ir.GELUTanh: // it is x·sigmoid(u), for a cubic u
		const linear, cubic = 2 * math.Sqrt2 / math.SqrtPi, 0.044715 * 2 * math.Sqrt2 / math.SqrtPi
		gate := x().squared().times(cubic).plus(linear).mul(x()).apply(ir.Sigmoid)
		return g.mul(gate.add(gate.mul(gate.oneMinus()).mul(x()).mul(x().squared().times(3 * cubic).plus(linear))))
	case ir.SiLU:
		gate := x().apply(ir.Sigmoid)
		return g.mul(gate.mul(x().mul(gate.oneMinus()).plus(1)))
	}
	return noDerivative(fn, g)
}

// noDerivative fails g's formula, so that a new function cannot get a silent zero.
func noDerivative(fn ir.Func, g term) term {
	g.f.check(noGradientError("%v has no derivative", fn))
	return g.neg()
}

// atan2Derivative divides by the greater magnitude, so that no square overflows.
func atan2Derivative(first bool, g, y, x term) term {
	size := x.apply(ir.Abs).apply(ir.Max, y.apply(ir.Abs))
	x, y = x.div(size), y.div(size)
	lever := x
	if !first {
		lever = y.neg()
	}
	return size.is(0).where(g.constant(0), g.mul(lever.div(x.squared().add(y.squared())).div(size)))
}

// shareOnTies returns none of g where a is below b, half where they are equal, and else all.
func shareOnTies(g, a, b term) term {
	return a.less(b).where(g.constant(0), a.apply(ir.Equal, b).where(g.times(0.5), g))
}

func (x term) oneMinus() term       { return x.constant(1).sub(x) }
func (x term) oneMinusSquare() term { return x.oneMinus().mul(x.plus(1)) }
