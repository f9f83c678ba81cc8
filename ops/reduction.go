package ops

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// overAxes is [frame.result] for an op that reduces x. It takes KeepDims out of
// the axes that the body gets, and then restores the reduced axes if asked to.
func (f frame) overAxes(x *tensor.Tensor, axes []int, body func(axes []int) *tensor.Tensor) *tensor.Tensor {
	return f.result(func() *tensor.Tensor {
		if !slices.Contains(axes, KeepDims) {
			return body(axes)
		}
		axes := slices.DeleteFunc(slices.Clone(axes), func(axis int) bool { return axis == KeepDims })
		reduced, err := chosenAxes(x.Rank(), axes)
		if err != nil {
			return fail(err)
		}
		shape := x.Shape()
		for a := range shape {
			if reduced[a] {
				shape[a] = 1
			}
		}
		return body(axes).View(shape...)
	})
}

// A reduction says which axes of a shape are reduced, and what remains.
type reduction struct {
	axes        layout.AxisSet
	axisCount   int
	terms       int // how many elements go into each result
	resultShape []int
}

func newReduction(shape *layout.Layout, axes []int) (r reduction, err error) {
	r.terms = 1
	r.axes, err = chosenAxes(shape.Rank, axes)
	for a, size := range shape.Shape() {
		if r.axes[a] {
			r.axisCount++
			r.terms *= size
		} else {
			r.resultShape = append(r.resultShape, size)
		}
	}
	return r, err
}

// reduce reduces a term of a wide dtype over axes of its formula's shape.
func (s *Scope) reduce(fold ir.Fold, x term, axes []int) *tensor.Tensor {
	r, err := newReduction(&x.f.shape, axes)
	if x.f.check(err); x.f.err != nil {
		return fail(x.f.err)
	}
	dt := x.dtype()
	switch {
	case r.terms == 0 && fold == ir.FoldSum:
		return s.Zeros(dt, r.resultShape...)
	case r.terms == 0 && fold == ir.FoldProd:
		return s.Ones(dt, r.resultShape...)
	case r.terms == 0:
		return fail(shapeError("an empty axis of shape %v has no greatest or least element", x.f.shape.Shape()))
	case fold == ir.FoldArgMax || fold == ir.FoldArgMin:
		dt = dtype.I32
	}
	out := s.empty(dt, r.resultShape...)
	return resultOrError(out, s.core().Submit(r.call(fold, x, out)))
}

// call returns the op that reduces x into out. Its kernel wants the reduced axes last.
func (r *reduction) call(fold ir.Fold, x term, out *tensor.Tensor) engine.Call {
	kind := ir.Reduce{Fold: fold, Axes: r.axisCount}
	call := x.call(kind, x.f.shape.Shape(), out)
	if fold == ir.FoldSum && call.Expr[len(call.Expr)-1].Func == ir.Mul {
		kind.FusedProduct = true
		call.Kind = kind
	}
	for i, t := range call.In {
		call.In[i] = t.As(t.Layout().MoveLast(r.axes))
	}
	return call
}

// reduceEmpty returns the reduction of an empty x, whose elements are all v.
func (s *Scope) reduceEmpty(x *tensor.Tensor, axes []int, dt dtype.DType, v float64) *tensor.Tensor {
	r, err := newReduction(layoutOf(x), axes)
	if err != nil {
		return fail(err)
	}
	return s.Full(dt, v, r.resultShape...)
}
