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
func (s *Scope) Uniform(dt dtype.DType, seed uint64, shape ...int) *tensor.Tensor {
	return s.random("Uniform", dt, seed, shape, func(word func(int) term) term {
		bits := significandBits(dt)
		if bits <= 32 {
			return fraction(word(0), bits, ir.Wide(dt))
		}
		high, low := fraction(word(0), 32, dt), fraction(word(1), bits-32, dt)
		return high.add(low.mul(low.constant(0x1p-32)))
	})
}

// Normal returns floats of mean 0 and variance 1. It transforms the words
// that [Scope.Uniform] draws, so devices agree to within rounding.
func (s *Scope) Normal(dt dtype.DType, seed uint64, shape ...int) *tensor.Tensor {
	return s.random("Normal", dt, seed, shape, func(word func(int) term) term {
		bits := min(significandBits(ir.Wide(dt)), 32)
		u, v := fraction(word(0), bits, ir.Wide(dt)), fraction(word(1), bits, ir.Wide(dt))
		radius := u.apply(ir.Neg).apply(ir.Log1p).mul(u.constant(-2)).apply(ir.Sqrt) // Box and Muller's method
		return radius.mul(v.mul(v.constant(2 * math.Pi)).apply(ir.Cos))
	})
}

// random fills a tensor with what draw makes of each element's two words.
func (s *Scope) random(name string, dt dtype.DType, seed uint64, shape []int, draw func(word func(int) term) term) *tensor.Tensor {
	return s.op(name).result(func() *tensor.Tensor {
		if err := checkDType(ir.Floats, dt); err != nil {
			return fail(err)
		}
		if err := layout.Check(shape); err != nil {
			return fail(err)
		}
		dense := layout.Dense(shape...)
		if dense.Len() > 1<<31 {
			return fail(shapeError("shape %v has more than 2³¹ elements, the most that one seed gives", shape))
		}
		var f formula
		x := draw(func(i int) term {
			counters := layout.Layout{Offset: i}
			counters.Push(dense.Len(), 2)
			counter := f.load(s.iota(dtype.U32, counters))
			return counter.apply(ir.Random, counter.constant(float64(uint32(seed))), counter.constant(float64(seed>>32)))
		})
		return view(s.evaluate(x.cast(dt)), dense)
	})
}

// fraction returns the leading bits of a word as a number in [0, 1).
func fraction(word term, bits int, dt dtype.DType) term {
	whole := word.apply(ir.ShiftRight, word.constant(float64(32-bits))).cast(dt)
	return whole.mul(whole.constant(math.Ldexp(1, -bits)))
}

func significandBits(dt dtype.DType) int {
	return map[dtype.DType]int{
		dtype.F64: 53, dtype.F32: 24, dtype.F16: 11, dtype.BF16: 8, dtype.F8E4M3FN: 4, dtype.F8E5M2: 3,
	}[dt]
}
