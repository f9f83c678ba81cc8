package ops

// The ops here take their seeds as Scope.UniformFrom does, and draw the same words.

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// RandomInts returns int32s drawn evenly from [low, high), the same on every device. The
// seed is as in [Scope.UniformFrom].
func (s *Scope) RandomInts(low, high int, seed *tensor.Tensor, shape ...int) *tensor.Tensor {
	return s.op("RandomInts", seed).result(func() *tensor.Tensor {
		count := int64(high) - int64(low)
		if low < math.MinInt32 || high-1 > math.MaxInt32 || low >= high || count > math.MaxUint32 {
			return fail(argumentError("cannot draw from [%d, %d): the range must hold 1 to 2³² − 1 int32s", low, high))
		}
		return s.draw(shape, tensorKey(seed), func(word func(int) term) term {
			// The two words are a fraction of 64 bits, whose product with the count is rounded down.
			upper := word(0)
			n := upper.constant(float64(count))
			part := upper.mul(n)
			carry := part.add(highProduct(word(1), n)).less(part).cast(dtype.U32)
			return highProduct(upper, n).add(carry).cast(dtype.I32).plus(float64(low))
		})
	})
}

// highProduct returns the upper 32 bits of the product of two uint32s.
func highProduct(a, b term) term {
	high := func(x term) term { return x.apply(ir.ShiftRight, x.constant(16)) }
	low := func(x term) term { return x.apply(ir.And, x.constant(0xffff)) }
	first := high(a).mul(low(b)).add(high(low(a).mul(low(b))))
	second := low(a).mul(high(b)).add(low(first))
	return high(a).mul(high(b)).add(high(first)).add(high(second))
}

// Permutation returns the int32s from 0 to n−1 in a random order, the same on every
// device. The seed is as in [Scope.UniformFrom].
func (s *Scope) Permutation(n int, seed *tensor.Tensor) *tensor.Tensor {
	return s.op("Permutation", seed).result(func() *tensor.Tensor {
		// A sort keeps the order of equal keys, so a second one settles those of the first.
		shuffle := func(i int) *tensor.Tensor {
			return s.ArgSort(s.draw([]int{n}, tensorKey(seed), func(word func(int) term) term { return word(i) }), 0)
		}
		return s.gather(shuffle(1), 0, checkedIndex{values: shuffle(0)})
	})
}

// Categorical draws one int32 class for each row of logits [..., C], with the
// probabilities of their softmax. For several draws, broadcast the logits. The seed is as
// in [Scope.UniformFrom].
//
// A row with a NaN or +Inf, or of nothing but -Inf, has no probabilities. It gives
// [tensor.ErrIndex], at the latest when the result is read.
func (s *Scope) Categorical(logits, seed *tensor.Tensor) *tensor.Tensor {
	return s.op("Categorical", logits, seed).alongAxis(logits, -1, func(int) *tensor.Tensor {
		if err := checkDType(ir.Floats, logits.DType()); err != nil {
			return fail(err)
		}
		// This is the Gumbel-max method. The fraction is neither 0 nor 1, so the noise is finite.
		noise := s.draw(shapeOf(logits), tensorKey(seed), func(word func(int) term) term {
			const bits = 23
			u := fraction(word(0), bits, ir.Wide(logits.DType())).plus(math.Ldexp(0.5, -bits))
			return u.neg().apply(ir.Log1p).neg().apply(ir.Log)
		})
		// The peak is subtracted first, since beside large logits the noise would be rounded away.
		var f formula
		shifted := f.loadWide(logits).sub(f.loadWide(s.finitePeaks(s.detached(logits))))
		return s.reduce(ir.FoldArgMax, shifted.sub(f.load(noise)), []int{-1})
	})
}

// finitePeaks returns the greatest of each row of logits. They fail unless all are finite.
func (s *Scope) finitePeaks(logits *tensor.Tensor) *tensor.Tensor {
	peaks := s.Max(logits, -1, KeepDims)
	if peaks.Len() == 0 || firstFailure(peaks) != nil {
		return peaks
	}
	var f formula
	peak, row := f.loadWide(peaks), f.load(s.iota(dtype.I32, layout.Dense(peaks.Shape()...)))
	badRows := s.evaluate(peak.isNaNOrInf().where(row, row.constant(-1)))
	checked := s.empty(peaks.DType(), peaks.Shape()...)
	if err := firstFailure(badRows, checked); err != nil {
		return fail(err)
	}
	bounds := engine.Bounds{Least: -1, Most: -1, Size: peaks.Len(), Format: "row %.0f of %d has a logit of NaN or +Inf, or only -Inf, so no class can be drawn"}
	check := s.checkRange(badRows, bounds, func(row term) term { return row.constant(-1).less(row) })
	return resultOrError(checked, s.storeChecked(checked, new(formula).load(peaks), check))
}

// Dropout zeroes each float of x with probability p, and divides the others by 1 − p. The
// seed is as in [Scope.UniformFrom], and drops the same elements on every device.
func (s *Scope) Dropout(x *tensor.Tensor, p float64, seed *tensor.Tensor) *tensor.Tensor {
	return s.op("Dropout", x, seed).result(func() *tensor.Tensor {
		var f formula
		if f.check(checkDType(ir.Floats, x.DType())); !(p >= 0 && p <= 1) {
			return fail(argumentError("the probability is %v, and must be from 0 to 1", p))
		}
		scale := 0.0
		if p < 1 {
			scale = 1 / (1 - p)
		}
		// The mask is a tensor of its own, so that a gradient saves it and need not draw again.
		dropped := s.draw(shapeOf(x), tensorKey(seed), func(word func(int) term) term {
			const bits = 24
			u := leadingBits(word(0), bits)
			return u.less(u.constant(math.Ceil(math.Ldexp(p, bits))))
		})
		kept := f.loadWide(x).times(scale)
		return s.evaluate(f.load(dropped).where(kept.constant(0), kept).cast(x.DType()))
	})
}
