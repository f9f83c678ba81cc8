package ops

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// Uniform returns floats drawn evenly from [0, 1). The seed and an element's
// row-major position decide its value, bit for bit on every device.
//
// The generator is Threefry-2x32 with 20 rounds: its key is the seed, low word
// first, and element i takes the leading bits of the first words for the
// counters 2i and 2i+1. A tensor has at most 2³¹ elements.
//
// A compiled function keeps the seed that it was recorded with: see [Scope.UniformFrom].
func (s *Scope) Uniform(dt dtype.DType, seed uint64, shape ...int) *tensor.Tensor {
	return s.random(s.op("Uniform"), dt, shape, fixedKey(seed), uniform)
}

// Normal returns floats of mean 0 and variance 1. It transforms the words
// that [Scope.Uniform] draws, so devices agree to within rounding.
func (s *Scope) Normal(dt dtype.DType, seed uint64, shape ...int) *tensor.Tensor {
	return s.random(s.op("Normal"), dt, shape, fixedKey(seed), normal)
}

// UniformFrom is [Scope.Uniform] with its seed in a tensor, so that a compiled
// function can draw anew at each run. The seed is one integer of any dtype, or a
// Scalar, and gives the values that uint64(seed) does. It may also be a vector of
// two uint32s, the low word first, which every device can do arithmetic on.
func (s *Scope) UniformFrom(dt dtype.DType, seed *tensor.Tensor, shape ...int) *tensor.Tensor {
	return s.random(s.op("UniformFrom", seed), dt, shape, tensorKey(seed), uniform)
}

// NormalFrom is [Scope.Normal] with its seed as in [Scope.UniformFrom].
func (s *Scope) NormalFrom(dt dtype.DType, seed *tensor.Tensor, shape ...int) *tensor.Tensor {
	return s.random(s.op("NormalFrom", seed), dt, shape, tensorKey(seed), normal)
}

// A randomKey returns the two words of the generator's key within a formula.
type randomKey func(f *formula) (low, high term)

func fixedKey(seed uint64) randomKey {
	return func(f *formula) (low, high term) {
		return f.constant(dtype.U32, float64(uint32(seed))), f.constant(dtype.U32, float64(seed>>32))
	}
}

func tensorKey(seed *tensor.Tensor) randomKey {
	return func(f *formula) (low, high term) {
		dt := seed.DType()
		if dt == dtype.U32 && seed.Rank() == 1 && seed.Len() == 2 {
			return f.load(seed.Select(0, 0)), f.load(seed.Select(0, 1))
		}
		if isScalar(seed) {
			dt = dtype.I64
		}
		if seed.Len() != 1 {
			f.check(shapeError("the seed must be one integer or two uint32s, not of shape %v", seed.Shape()))
		} else if !dt.IsInteger() {
			f.check(dtypeError("the seed needs an integer dtype, not %v", dt))
		}
		value := f.loadAs(seed.Squeeze(), dt)
		return value.cast(dtype.U32), value.apply(ir.HighWord)
	}
}

// A distribution makes an element of some dtype from its two random words, which
// word returns. It asks for the second only if it needs it.
type distribution func(dt dtype.DType, word func(i int) term) term

func uniform(dt dtype.DType, word func(int) term) term {
	bits := significandBits(dt)
	if bits <= 32 {
		return fraction(word(0), bits, ir.Wide(dt))
	}
	high, low := fraction(word(0), 32, dt), leadingBits(word(1), bits-32).cast(dt)
	return high.add(low.times(math.Ldexp(1, -bits)))
}

// normal is the Box-Muller transform.
func normal(dt dtype.DType, word func(int) term) term {
	bits := min(significandBits(ir.Wide(dt)), 32)
	u, v := fraction(word(0), bits, ir.Wide(dt)), fraction(word(1), bits, ir.Wide(dt))
	radius := u.neg().apply(ir.Log1p).times(-2).apply(ir.Sqrt)
	return radius.mul(v.times(2 * math.Pi).apply(ir.Cos))
}

// random finishes an op that fills a tensor from a distribution.
func (s *Scope) random(op frame, dt dtype.DType, shape []int, key randomKey, from distribution) *tensor.Tensor {
	return op.result(func() *tensor.Tensor {
		if err := checkDType(ir.Floats, dt); err != nil {
			return fail(err)
		}
		return s.draw(shape, key, func(word func(int) term) term { return from(dt, word).cast(dt) })
	})
}

// draw returns a tensor whose elements are each made from their two random words.
func (s *Scope) draw(shape []int, key randomKey, element func(word func(i int) term) term) *tensor.Tensor {
	if err := layout.Check(shape); err != nil {
		return fail(err)
	}
	dense := layout.Dense(shape...)
	if dense.Len() > 1<<31 {
		return fail(shapeError("shape %v has more than 2³¹ elements, the most that one seed gives", shape))
	}
	var f formula
	low, high := key(&f)
	return view(s.evaluate(element(func(i int) term {
		counters := layout.Layout{Offset: i}
		counters.Push(dense.Len(), 2)
		return f.load(s.iota(dtype.U32, counters)).apply(ir.Random, low, high)
	})), dense)
}

// fraction returns the leading bits of a word as a number in [0, 1).
func fraction(word term, bits int, dt dtype.DType) term {
	whole := leadingBits(word, bits).cast(dt)
	return whole.times(math.Ldexp(1, -bits))
}

// leadingBits returns some bits of a word as a whole number.
func leadingBits(word term, bits int) term {
	if bits == 32 {
		return word
	}
	return word.apply(ir.ShiftRight, word.constant(float64(32-bits)))
}

func significandBits(dt dtype.DType) int {
	return map[dtype.DType]int{
		dtype.F64: 53, dtype.F32: 24, dtype.F16: 11, dtype.BF16: 8, dtype.F8E4M3FN: 4, dtype.F8E5M2: 3,
	}[dt]
}
