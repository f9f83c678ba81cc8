package reference

import (
	"math"

	"github.com/weftgpu/weft/dtype"
)

// A Unary is an element-wise function of one array.
type Unary struct {
	f func(x float64) float64

	// bound gives the error at x, where the true value is v, in epsilons. A
	// function without one keeps every bit.
	bound func(x, v float64) float64

	predicate bool
}

// The unary functions. The terms in |x| allow for an argument that is off by
// two roundings, which is what WGSL promises of its own exp.
var (
	Identity = Unary{f: func(x float64) float64 { return x }}
	Neg      = Unary{f: func(x float64) float64 { return -x }}
	Abs      = Unary{f: math.Abs}
	IsNaN    = Unary{f: func(x float64) float64 { return truth(math.IsNaN(x)) }, predicate: true}
	IsInf    = Unary{f: func(x float64) float64 { return truth(math.IsInf(x, 0)) }, predicate: true}

	Sign      = Unary{f: signum, bound: relative(0, 0)}
	Floor     = Unary{f: math.Floor, bound: relative(0, 0)}
	Ceil      = Unary{f: math.Ceil, bound: relative(0, 0)}
	RoundEven = Unary{f: math.RoundToEven, bound: relative(0, 0)}
	Trunc     = Unary{f: math.Trunc, bound: relative(0, 0)}
	ReLU      = Unary{f: func(x float64) float64 { return max(x, 0) }, bound: relative(0, 0)}

	Sqrt    = Unary{f: math.Sqrt, bound: relative(5, 0)}
	Rsqrt   = Unary{f: func(x float64) float64 { return 1 / math.Sqrt(x) }, bound: relative(5, 0)}
	Exp     = Unary{f: math.Exp, bound: relative(4, 2)}
	Expm1   = Unary{f: math.Expm1, bound: relative(8, 2)}
	Sinh    = Unary{f: math.Sinh, bound: relative(8, 2)}
	Cosh    = Unary{f: math.Cosh, bound: relative(8, 2)}
	Sigmoid = Unary{f: logistic, bound: relative(8, 2)}
	SiLU    = Unary{f: func(x float64) float64 { return x * logistic(x) }, bound: siluBound}
	Log     = Unary{f: math.Log, bound: func(_, v float64) float64 { return 4*math.Abs(v) + 4 }}
	Log1p   = Unary{f: math.Log1p, bound: relative(16, 0)}
	Tanh    = Unary{f: math.Tanh, bound: relative(8, 0)}
	Erf     = Unary{f: math.Erf, bound: relative(8, 0)}

	Sin  = Unary{f: math.Sin, bound: waveBound}
	Cos  = Unary{f: math.Cos, bound: waveBound}
	Tan  = Unary{f: math.Tan, bound: func(x, v float64) float64 { return 16*math.Abs(v) + 2*math.Abs(x)*(1+v*v) }}
	Asin = Unary{f: func(x float64) float64 { return math.Atan2(x, leg(x)) }, bound: relative(16, 0)}
	Acos = Unary{f: func(x float64) float64 { return math.Atan2(leg(x), x) }, bound: relative(16, 0)}
	Atan = Unary{f: math.Atan, bound: relative(16, 0)}

	GELU     = Unary{f: func(x float64) float64 { return x / 2 * (1 + math.Erf(x/math.Sqrt2)) }, bound: geluBound}
	GELUTanh = Unary{f: geluByTanh, bound: geluBound}
)

// Of applies the function to each element.
func (u Unary) Of(x *Array) *Array {
	dt := x.DType
	if u.predicate {
		dt = dtype.Bool
	}
	if u.bound == nil {
		return Generate(dt, x.Shape, func(index []int) float64 { return u.f(x.At(index...)) })
	}
	return Approximate(dt, x.Shape, func(index []int) (float64, float64) { return u.at(x.At(index...), Epsilon(dt)) })
}

func (u Unary) at(x, epsilon float64) (v, slack float64) {
	v = u.f(x)
	if u.bound == nil {
		return v, 0
	}
	return v, epsilon * min(u.bound(x, v), math.MaxFloat64)
}

// Not is logical on Bool and bitwise on integers.
func Not(x *Array) *Array {
	return Generate(x.DType, x.Shape, func(index []int) float64 {
		return wrapInteger(x.DType, ^int64(x.At(index...)))
	})
}

// relative is a bound of (constant + slope·|x|)·|v|. The term in |x| stops
// growing where every exponential has long since reached its limit.
func relative(constant, slope float64) func(x, v float64) float64 {
	return func(x, v float64) float64 { return (constant + slope*min(math.Abs(x), 750)) * math.Abs(v) }
}

func waveBound(x, v float64) float64 { return 8*math.Abs(v) + 2*math.Abs(x) }

// geluBound is absolute, since the usual formula cancels for negative x.
func geluBound(x, v float64) float64 { return 8 * max(math.Abs(v), min(math.Abs(x), 16)) }

// siluBound lets the logistic factor be flushed once it is subnormal in f32.
func siluBound(x, v float64) float64 { return relative(8, 2)(x, v) + 0x1p-95 }

func signum(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// leg is sqrt(1-x²), without the cancellation that math.Acos has near 1.
func leg(x float64) float64 { return math.Sqrt((1 - x) * (1 + x)) }

func geluByTanh(x float64) float64 {
	return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
}
