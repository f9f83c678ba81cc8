package reference

import (
	"math"

	"github.com/weftgpu/weft/dtype"
)

// A Binary is an element-wise function of two arrays, which broadcast.
type Binary struct {
	floats   func(a, b float64) float64
	integers func(a, b int64) int64

	// ulps bounds the relative error of a float, in epsilons, and growth adds to it.
	ulps   float64
	growth func(b, v float64) float64

	predicate bool
}

// The binary functions. Even a sum gets a whole epsilon, because WGSL does not
// say in which direction it rounds.
var (
	Add = Binary{floats: func(a, b float64) float64 { return a + b }, integers: func(a, b int64) int64 { return a + b }, ulps: 1}
	Sub = Binary{floats: func(a, b float64) float64 { return a - b }, integers: func(a, b int64) int64 { return a - b }, ulps: 1}
	Mul = Binary{floats: func(a, b float64) float64 { return a * b }, integers: func(a, b int64) int64 { return a * b }, ulps: 1}
	Div = Binary{floats: func(a, b float64) float64 { return a / b }, integers: dividing(func(a, b int64) int64 { return a / b }), ulps: 3}
	Rem = Binary{floats: math.Mod, integers: dividing(func(a, b int64) int64 { return a % b }), ulps: 1}

	Mod      = Binary{floats: modulo, integers: dividing(func(a, b int64) int64 { return (a%b + b) % b }), ulps: 1}
	FloorDiv = Binary{floats: floorQuotient, integers: dividing(func(a, b int64) int64 { return (a - (a%b+b)%b) / b }), ulps: 3}
	Pow      = Binary{floats: math.Pow, integers: power, ulps: 8, growth: powGrowth}
	Atan2    = Binary{floats: angle, ulps: 16}
	Minimum  = Binary{floats: func(a, b float64) float64 { return min(a, b) }}
	Maximum  = Binary{floats: func(a, b float64) float64 { return max(a, b) }}

	Equal        = comparison(func(a, b float64) bool { return a == b })
	NotEqual     = comparison(func(a, b float64) bool { return a != b })
	Less         = comparison(func(a, b float64) bool { return a < b })
	LessEqual    = comparison(func(a, b float64) bool { return a <= b })
	Greater      = comparison(func(a, b float64) bool { return a > b })
	GreaterEqual = comparison(func(a, b float64) bool { return a >= b })

	And        = Binary{integers: func(a, b int64) int64 { return a & b }}
	Or         = Binary{integers: func(a, b int64) int64 { return a | b }}
	Xor        = Binary{integers: func(a, b int64) int64 { return a ^ b }}
	ShiftLeft  = Binary{integers: func(a, b int64) int64 { return a << uint64(b) }}
	ShiftRight = Binary{integers: func(a, b int64) int64 { return a >> uint64(b) }}
)

// Of applies the function to each pair of elements.
func (f Binary) Of(a, b *Array) *Array {
	dt := a.DType
	if f.predicate {
		dt = dtype.Bool
	}
	return Approximate(dt, broadcast(a.Shape, b.Shape), func(index []int) (float64, float64) {
		x, y := a.At(index...), b.At(index...)
		if !a.DType.IsFloat() && f.integers != nil {
			return wrapInteger(dt, f.integers(int64(x), int64(y))), 0
		}
		v, ulps := f.floats(x, y), f.ulps
		if f.growth != nil && v != 0 {
			ulps += f.growth(y, v)
		}
		return v, ulps * Epsilon(dt) * math.Abs(v)
	})
}

func comparison(holds func(a, b float64) bool) Binary {
	return Binary{floats: func(a, b float64) float64 { return truth(holds(a, b)) }, predicate: true}
}

// dividing gives 0 for a zero divisor.
func dividing(f func(a, b int64) int64) func(a, b int64) int64 {
	return func(a, b int64) int64 {
		if b == 0 {
			return 0
		}
		return f(a, b)
	}
}

// overshoots reports whether truncating a/b gives more than its floor.
func overshoots(a, b float64) bool {
	r := math.Mod(a, b)
	return r < 0 && b > 0 || r > 0 && b < 0
}

func modulo(a, b float64) float64 {
	if overshoots(a, b) {
		return math.Mod(a, b) + b
	}
	return math.Mod(a, b)
}

func floorQuotient(a, b float64) float64 {
	if b == 0 {
		return a / b
	}
	return math.RoundToEven((a-math.Mod(a, b))/b) - truth(overshoots(a, b))
}

// angle is math.Atan2, which loses the sign of y when y/x underflows.
func angle(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

func power(base, exponent int64) int64 {
	switch {
	case exponent == 0:
		return 1
	case exponent < 0 && base*base != 1:
		return 0
	case exponent%2 != 0:
		return base * power(base*base, exponent/2)
	default:
		return power(base*base, exponent/2)
	}
}

// powGrowth is the error of exp(b·log(a)) that the bounds of Exp and Log allow.
func powGrowth(b, v float64) float64 {
	return 4*math.Abs(math.Log(math.Abs(v))) + 4*min(math.Abs(b), 100)
}
