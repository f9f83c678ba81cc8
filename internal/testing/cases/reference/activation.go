package reference

import "math"

// The functions that a device computes in several steps. Each bound is the sum of those of
// its steps.
var (
	Softplus    = Unary{f: softplus, bound: relative(24, 2)}
	LogSigmoid  = Unary{f: func(x float64) float64 { return -softplus(-x) }, bound: relative(24, 2)}
	Softsign    = Unary{f: func(x float64) float64 { return x / (1 + math.Abs(x)) }, bound: relative(4, 0)}
	Mish        = Unary{f: func(x float64) float64 { return x * math.Tanh(softplus(x)) }, bound: mishBound}
	HardSigmoid = Unary{f: hardSigmoid, bound: relative(3, 0)}
	HardSwish   = Unary{f: func(x float64) float64 { return x * hardSigmoid(x) }, bound: relative(4, 0)}
	SELU        = elu(1.05070098735548049, 1.05070098735548049*1.67326324235437728, 1)

	Asinh = Unary{f: math.Asinh, bound: relative(24, 0)}
	Acosh = Unary{f: math.Acosh, bound: relative(24, 0)}
	Atanh = Unary{f: math.Atanh, bound: relative(24, 0)}
)

// LeakyReLU has a slope of its own below 0.
func LeakyReLU(slope float64) Unary {
	return Unary{f: func(x float64) float64 { return max(x, 0) + slope*min(x, 0) }, bound: relative(2, 0)}
}

// ELU falls to -alpha below 0.
func ELU(alpha float64) Unary { return elu(1, alpha, 1) }

// CELU is the ELU whose slope is 1 at 0.
func CELU(alpha float64) Unary { return elu(1, alpha, alpha) }

func elu(slope, depth, width float64) Unary {
	return Unary{f: func(x float64) float64 { return slope*max(x, 0) + depth*math.Expm1(min(x, 0)/width) }, bound: relative(12, 0)}
}

func softplus(x float64) float64 {
	if x > 40 {
		return x
	}
	return math.Log1p(math.Exp(x))
}

func hardSigmoid(x float64) float64 { return min(max(x+3, 0), 6) / 6 }

// mishBound lets the exponential be flushed once it is subnormal in f32.
func mishBound(x, v float64) float64 { return relative(16, 2)(min(x, 0), v) + 0x1p-95 }
