package ops

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// overAxes is [frame.result] for a body that reduces x over axes, which it gets
// without KeepDims.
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

// A reduction is a shape and the axes of it that are reduced.
type reduction struct {
	set   layout.AxisSet
	kept  []int // the shape of the result
	axes  int   // how many are reduced
	count int   // elements that go into each result
}

func newReduction(shape *layout.Layout, axes []int) (r reduction, err error) {
	r.count = 1
	r.set, err = chosenAxes(shape.Rank, axes)
	for a, size := range shape.Shape() {
		if r.set[a] {
			r.axes++
			r.count *= size
		} else {
			r.kept = append(r.kept, size)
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
	case r.count == 0 && fold == ir.FoldSum:
		return s.Zeros(dt, r.kept...)
	case r.count == 0 && fold == ir.FoldProd:
		return s.Ones(dt, r.kept...)
	case r.count == 0:
		return fail(shapeError("an empty axis of shape %v has no greatest or least element", x.f.shape.Shape()))
	case fold == ir.FoldArgMax || fold == ir.FoldArgMin:
		dt = dtype.I32
	}
	out := s.empty(dt, r.kept...)
	return resultOrError(out, s.core().Submit(r.call(fold, x, out)))
}

func (r *reduction) call(fold ir.Fold, x term, out *tensor.Tensor) engine.Call {
	call := x.call(ir.Reduce{Fold: fold, Axes: r.axes}, x.f.shape.Shape(), out)
	for i, t := range call.In {
		call.In[i] = t.As(t.Layout().MoveLast(r.set))
	}
	return call
}

// reduceEmpty returns the reduction of an empty x, which is v throughout.
func (s *Scope) reduceEmpty(x *tensor.Tensor, axes []int, dt dtype.DType, v float64) *tensor.Tensor {
	r, err := newReduction(layoutOf(x), axes)
	if err != nil {
		return fail(err)
	}
	return s.Full(dt, v, r.kept...)
}
