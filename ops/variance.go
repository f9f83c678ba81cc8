package ops

import (
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// Var returns the mean squared distance of floats from their mean, as NumPy's
// var does. A mean far larger than the spread costs it no accuracy.
func (s *Scope) Var(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.variance("Var", x, 0, axes)
}

// SampleVar is [Scope.Var] that divides by one less than the count, as
// PyTorch's var does.
func (s *Scope) SampleVar(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.variance("SampleVar", x, 1, axes)
}

func (s *Scope) variance(name string, x *tensor.Tensor, ddof int, axes []int) *tensor.Tensor {
	return s.op(name, x).overAxes(x, axes, func(axes []int) *tensor.Tensor {
		if err := checkDType(ir.Floats, x.DType()); err != nil {
			return fail(err)
		}
		return s.evaluate(s.varianceOf(x, (*formula).loadWide, axes, ddof).cast(x.DType()))
	})
}

// varianceOf returns, in a new formula, the variance of what load makes of x's elements.
//
// A large mean is rounded by a visible part of the spread, and the square of that error
// would be added to the result. So the first pass sums distances from the first element,
// which gives both the rounded mean and its error, and the error is taken out at the end.
// That cannot cancel: no element is nearer to the mean than its rounding is.
func (s *Scope) varianceOf(x *tensor.Tensor, load func(*formula, *tensor.Tensor) term, axes []int, ddof int) term {
	r, err := newReduction(layoutOf(x), axes)
	if err != nil || x.Len() == 0 {
		return s.average(load(new(formula), x), axes, ddof)
	}
	first := x
	for axis := range x.Rank() {
		if r.axes[axis] {
			first = first.Narrow(axis, 0, 1)
		}
	}
	var f, g, h, last formula
	origin, kept := s.forget(s.evaluate(load(new(formula), first))), shapeOf(first)
	sums := s.reduce(ir.FoldSum, load(&f, x).sub(f.load(origin)), axes).View(kept...)
	offset := func(f *formula) term { sum := f.load(sums); return sum.div(sum.constant(float64(r.terms))) }
	mean := s.evaluate(g.load(origin).add(offset(&g)))
	squares := s.reduce(ir.FoldSum, load(&h, x).sub(h.load(mean)).squared(), axes)

	origin, sums, mean = origin.View(r.resultShape...), sums.View(r.resultShape...), mean.View(r.resultShape...)
	rounding, total := last.load(mean).sub(last.load(origin)).sub(offset(&last)), last.load(squares)
	total = total.apply(ir.IsInf).where(total, total.sub(rounding.squared().times(float64(r.terms))))
	return total.div(total.constant(float64(max(r.terms-ddof, 0))))
}
