package ops

// This file is all that the ops see of the engine. An op is written as
//
//	return s.op("Name", operands...).result(func() *tensor.Tensor { ... })
//
// and its body may take its operands to be usable, call other ops, and leave
// its temporaries lying about.

import (
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

func (s *Scope) core() *engine.Scope           { return (*engine.Scope)(s).OrBroken() }
func core(t *tensor.Tensor) *engine.Tensor     { return (*engine.Tensor)(t) }
func public(t *engine.Tensor) *tensor.Tensor   { return (*tensor.Tensor)(t) }
func layoutOf(t *tensor.Tensor) *layout.Layout { return core(t).Layout() }

// shapeOf is t.Shape without the copy. The result must not be changed.
func shapeOf(t *tensor.Tensor) []int { return layoutOf(t).Shape() }

// cores returns the very slice ts: the two types have one representation.
func cores(ts ...*tensor.Tensor) []*engine.Tensor {
	return unsafe.Slice((**engine.Tensor)(unsafe.Pointer(unsafe.SliceData(ts))), len(ts))
}

func mapSlice[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}

// nonNil returns the optional operands that are not nil.
func nonNil(optional ...*tensor.Tensor) (ts []*tensor.Tensor) {
	for _, t := range optional {
		if t != nil {
			ts = append(ts, t)
		}
	}
	return ts
}

type frame struct{ engine.Frame }

func (s *Scope) op(name string, operands ...*tensor.Tensor) frame {
	return frame{s.core().Begin(name, cores(operands...)...)}
}

func (f frame) result(body func() *tensor.Tensor) *tensor.Tensor {
	return public(f.Result(func() *engine.Tensor { return core(body()) }))
}

// alongAxis is result for a body that works along an axis of x, which it gets
// checked and counted from the front.
func (f frame) alongAxis(x *tensor.Tensor, axis int, body func(axis int) *tensor.Tensor) *tensor.Tensor {
	return f.result(func() *tensor.Tensor {
		axis, err := layout.Axis(axis, x.Rank())
		if err != nil {
			return fail(err)
		}
		return body(axis)
	})
}

func (f frame) results(n int, body func() ([]*tensor.Tensor, error)) []*tensor.Tensor {
	return mapSlice(f.Results(n, func(results []*engine.Tensor) error {
		ts, err := body()
		copy(results, cores(ts...))
		return err
	}), public)
}

func (f frame) write(dst *tensor.Tensor, body func() error) error { return f.Write(body, core(dst)) }

func fail(err error) *tensor.Tensor { return public(engine.Failed(err)) }

// resultOrError returns t if err is nil, and otherwise a failed tensor.
func resultOrError(t *tensor.Tensor, err error) *tensor.Tensor {
	if err != nil {
		return fail(err)
	}
	return t
}

// empty returns a dense temporary of arbitrary contents.
func (s *Scope) empty(dt dtype.DType, shape ...int) *tensor.Tensor {
	return public(s.core().Empty(dt, shape...))
}

// clone returns a dense temporary with x's values, copying only if it must.
func (s *Scope) clone(x *tensor.Tensor) *tensor.Tensor { return public(s.core().Copy(core(x))) }

// iota returns an input for a formula whose elements are their own positions.
func (s *Scope) iota(dt dtype.DType, l layout.Layout) *tensor.Tensor {
	return public(s.core().Device().Iota(dt, l))
}

// run writes an op that has no expression to dst.
func (s *Scope) run(kind ir.Kind, dst *tensor.Tensor, in ...*tensor.Tensor) error {
	return s.core().Submit(engine.Call{Kind: kind, In: cores(in...), Out: cores(dst)})
}

func view(t *tensor.Tensor, l layout.Layout) *tensor.Tensor { return public(core(t).As(l)) }

// axisLast moves an axis of t behind the others, where kernels look for it.
func axisLast(t *tensor.Tensor, axis int) *tensor.Tensor {
	var set layout.AxisSet
	set[axis] = true
	return view(t, layoutOf(t).MoveLast(set))
}

// shapeWith returns t's shape with another size on one axis.
func shapeWith(t *tensor.Tensor, axis, size int) []int {
	shape := t.Shape()
	if axis < 0 {
		axis += len(shape)
	}
	if 0 <= axis && axis < len(shape) { // a failed tensor has no axes
		shape[axis] = size
	}
	return shape
}

// firstFailure returns the error of the first of ts that an op or view failed to make.
func firstFailure(ts ...*tensor.Tensor) error {
	for _, t := range ts {
		if t.Device() == nil {
			return t.Err()
		}
	}
	return nil
}
