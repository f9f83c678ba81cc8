package cases

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
)

// The sets of dtypes that ops accept. Each starts with its most common member,
// since the first case of an op is the one that a quick run takes.
var (
	floats    = []dtype.DType{dtype.F32, dtype.F64, dtype.F16, dtype.BF16, dtype.F8E4M3FN, dtype.F8E5M2}
	integers  = []dtype.DType{dtype.I32, dtype.U32, dtype.I8, dtype.U8, dtype.I64}
	numbers   = slices.Concat(floats, integers)
	bits      = slices.Concat(integers, []dtype.DType{dtype.Bool})
	allDTypes = slices.Concat(floats, bits)

	// modelFloats are the types that activations have.
	modelFloats = floats[:4]
)

var (
	nan = math.NaN()
	inf = math.Inf(1)
)

// fill returns an array of f's results, rounded to dt.
func fill(dt dtype.DType, shape []int, f func() float64) *reference.Array {
	return reference.Generate(dt, shape, func([]int) float64 { return reference.Round(dt, f()) })
}

// counting returns 0, 1, 2 and so on.
func counting(dt dtype.DType, shape ...int) *reference.Array {
	next := -1.0
	return fill(dt, shape, func() float64 { next++; return next })
}

// ordinary returns random numbers that keep away from zero, so that a sum
// which drops or repeats one breaks its bound. Floats are ½ to 1½ in
// magnitude. Integers are up to 127, which leaves sums of bytes no room in a byte.
func (c *check) ordinary(dt dtype.DType, shape ...int) *reference.Array {
	return fill(dt, shape, func() float64 {
		switch {
		case dt == dtype.Bool:
			return float64(c.rng.IntN(2))
		case dt.IsFloat():
			return c.sign() * (0.5 + c.rng.Float64())
		default:
			return c.sign() * float64(1+c.rng.IntN(127))
		}
	})
}

func (c *check) sign() float64 { return float64(2*c.rng.IntN(2) - 1) }

// between returns random numbers in [lo, hi), which integer types round down.
func (c *check) between(dt dtype.DType, lo, hi float64, shape ...int) *reference.Array {
	return fill(dt, shape, func() float64 {
		v := lo + (hi-lo)*c.rng.Float64()
		if dt.IsFloat() {
			return v
		}
		return math.Floor(v)
	})
}

// varied returns random numbers of many magnitudes, after the given first ones.
func (c *check) varied(dt dtype.DType, first []float64, shape ...int) *reference.Array {
	_, hi := reference.Range(dt)
	a := fill(dt, shape, func() float64 {
		switch {
		case dt == dtype.Bool:
			return float64(c.rng.IntN(2))
		case dt.IsFloat():
			return c.sign() * c.rng.Float64() * []float64{1e-3, 0.1, 1, 1, 4, 4, 12, 80}[c.rng.IntN(8)]
		default:
			return c.sign() * math.Floor(math.Pow(hi, c.rng.Float64()))
		}
	})
	copy(a.Data, first)
	return a
}

// edges returns the values of dt at which functions tend to go wrong.
func edges(dt dtype.DType) []float64 {
	_, hi := reference.Range(dt)
	magnitudes := []float64{0, 1, 2, 3, 7, 8, 31, 32, 64, 768, hi, hi + 1}
	if dt.IsFloat() {
		magnitudes = []float64{0, 1e-30, 0.5, 1, 1.5, 2, 2.5, 3, 20, 89, 200, hi, inf, nan}
	}
	var values []float64
	for _, v := range magnitudes {
		values = append(values, reference.Round(dt, v), reference.Round(dt, -v))
	}
	return values
}

// edgy is an input that starts with the edges of its dtype.
func (c *check) edgy(l layout, dt dtype.DType, shape ...int) operand {
	return c.input(l, c.varied(dt, edges(dt), shape...))
}

// sprinkled returns a with each of the values at some random place.
func (c *check) sprinkled(a *reference.Array, values ...float64) *reference.Array {
	for _, v := range values {
		a.Data[c.rng.IntN(len(a.Data))] = reference.Round(a.DType, v)
	}
	return a
}
