package ops

import (
	"cmp"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// CumProd returns the running product along an axis, with the dtypes of [Scope.Sum]. Its
// gradient divides by nothing, and so is right where x has zeros.
func (s *Scope) CumProd(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op("CumProd", x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		dt := sumDType(x.DType())
		if x.Len() == 0 {
			return s.Cast(x, dt)
		}
		rule := func(b *backward) { b.runningProduct(axis) }
		return s.asDType(s.withRule(rule, func(in []*tensor.Tensor) *tensor.Tensor {
			switch x := in[0]; {
			case s.onCPU():
				out := s.empty(x.DType(), shapeOf(x)...)
				return resultOrError(out, s.run(ir.Scan{Product: true}, axisLast(out, axis), axisLast(x, axis)))
			case dt.IsFloat():
				return s.balancedProducts(x, axis)
			default:
				return s.pairwiseProducts(x, axis)
			}
		}, s.asDType(x, ir.Wide(dt))), dt)
	})
}

// everyOther returns n entries of an axis: start, start+2, and so on.
func everyOther(t *tensor.Tensor, axis, start, n int) *tensor.Tensor {
	return t.Slice(axis, start, start+2*n, 2)
}

// pairwiseProducts returns running products in linear work and logarithmic depth. Those of
// the pairs are every other result, and each of the rest takes one more factor.
func (s *Scope) pairwiseProducts(x *tensor.Tensor, axis int) *tensor.Tensor {
	n := x.Dim(axis)
	if n <= 1 { // or x has failed
		return s.clone(x)
	}
	odd := s.pairwiseProducts(s.Mul(everyOther(x, axis, 0, n/2), everyOther(x, axis, 1, n/2)), axis)
	return s.interleaved(x, odd, productOf(odd.Narrow(axis, 0, (n-1)/2), everyOther(x, axis, 2, (n-1)/2)), axis)
}

// interleaved returns the first entry of an axis of x, and then entries of odd and even by turns.
func (s *Scope) interleaved(x, odd *tensor.Tensor, even term, axis int) *tensor.Tensor {
	out, n := s.empty(x.DType(), shapeOf(x)...), x.Dim(axis)
	return resultOrError(out, cmp.Or(
		s.Assign(out.Narrow(axis, 0, 1), x.Narrow(axis, 0, 1)),
		s.Assign(everyOther(out, axis, 1, n/2), odd),
		s.store(everyOther(out, axis, 2, (n-1)/2), even)))
}

// balancedProducts is pairwiseProducts for floats. The product of a stretch in the middle
// can overflow though no result does, as in 0, 2, 2, 2, …, and would then spoil them. So the
// factors are scaled by powers of two, which round nothing, to keep every product near 1.
func (s *Scope) balancedProducts(x *tensor.Tensor, axis int) *tensor.Tensor {
	log := new(formula).load(x).apply(ir.Abs).apply(ir.Log).times(math.Log2E)
	sums := s.CumSum(s.evaluate(log.isNaNOrInf().where(log.constant(0), log)), axis)
	exponents := s.evaluate(new(formula).load(sums).apply(ir.Round).cast(dtype.I32))
	factors := s.timesPowerOfTwo(x, s.Sub(s.shifted(exponents, axis, 0), exponents))
	return s.timesPowerOfTwo(s.pairwiseProducts(factors, axis), exponents)
}

// timesPowerOfTwo is C's ldexp. It looks its powers up, since a GPU's Pow is not exact, and
// takes two of them, since one may be out of range where the result is not.
func (s *Scope) timesPowerOfTwo(x, exponents *tensor.Tensor) *tensor.Tensor {
	limit := 126
	if x.DType() == dtype.F64 {
		limit = 1022
	}
	powers := s.sequence(x.DType(), 2*limit+1, func(i int) float64 { return math.Ldexp(1, i-limit) })
	for part := range 2 { // half of the exponent, rounded down and then up
		e := new(formula).load(exponents).atLeast(float64(-2 * limit)).atMost(float64(2 * limit)).plus(float64(2*limit + part))
		at := checkedIndex{values: s.evaluate(e.apply(ir.ShiftRight, e.constant(1))).View(x.Len())}
		x = s.Mul(x, s.gather(powers, 0, at).View(shapeOf(x)...))
	}
	return x
}

// shifted returns x moved one entry along an axis, behind a first entry of some value.
func (s *Scope) shifted(x *tensor.Tensor, axis int, first float64) *tensor.Tensor {
	if err := firstFailure(x); err != nil {
		return x
	}
	return s.Concat(axis, s.Full(x.DType(), first, shapeWith(x, axis, 1)...), x.Narrow(axis, 0, x.Dim(axis)-1))
}

// runningProduct is the rule of CumProd. The gradient of x[i] is the product of the entries
// before it, times r[i] = g[i] + x[i+1]·r[i+1].
func (b *backward) runningProduct(axis int) {
	x := b.saved[0]
	r := reversed(b.recurrence(b.shifted(reversed(x, axis), axis, 0), reversed(b.g(), axis), axis), axis)
	var f formula
	b.add(b.inputs[0], b.evaluate(absorbingProduct(f.load(b.shifted(b.CumProd(x, axis), axis, 1)), f.load(r))))
}

// recurrence returns r[i] = g[i] + a[i]·r[i−1] along an axis, pairwise as pairwiseProducts does.
func (s *Scope) recurrence(a, g *tensor.Tensor, axis int) *tensor.Tensor {
	n := g.Dim(axis)
	if n <= 1 { // or g has failed
		return resultOrError(g, firstFailure(a))
	}
	step := func(start, count int, before *tensor.Tensor) term {
		f := new(formula)
		return f.load(everyOther(g, axis, start, count)).add(absorbingProduct(f.load(before), f.load(everyOther(a, axis, start, count))))
	}
	var f formula
	pairs := s.evaluate(absorbingProduct(f.load(everyOther(a, axis, 0, n/2)), f.load(everyOther(a, axis, 1, n/2))))
	odd := s.recurrence(pairs, s.evaluate(step(1, n/2, everyOther(g, axis, 0, n/2))), axis)
	return s.interleaved(g, odd, step(2, (n-1)/2, odd.Narrow(axis, 0, (n-1)/2)), axis)
}

// absorbingProduct returns a·b, but 0 where one is 0 and the other has overflowed.
func absorbingProduct(a, b term) term {
	absorbs := func(zero, other term) term { return zero.is(0).apply(ir.And, other.apply(ir.IsInf)) }
	return absorbs(a, b).apply(ir.Or, absorbs(b, a)).where(a.constant(0), a.mul(b))
}
