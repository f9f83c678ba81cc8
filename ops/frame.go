package ops

// This file adapts the engine to package ops. Every op has the form
//
//	return s.op("Name", operands...).result(func() *tensor.Tensor { ... })
//
// The body runs only if all the operands are usable. It may call other ops, and
// need not release its temporaries: the frame does that when the body returns.

import (
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// The public types are defined from the engine's, so these conversions are free.

func (s *Scope) core() *engine.Scope           { return (*engine.Scope)(s).OrBroken() }
func core(t *tensor.Tensor) *engine.Tensor     { return (*engine.Tensor)(t) }
func public(t *engine.Tensor) *tensor.Tensor   { return (*tensor.Tensor)(t) }
func layoutOf(t *tensor.Tensor) *layout.Layout { return core(t).Layout() }

// cores is core for a slice. It copies nothing, so the result aliases ts.
func cores(ts ...*tensor.Tensor) []*engine.Tensor {
	return unsafe.Slice((**engine.Tensor)(unsafe.Pointer(unsafe.SliceData(ts))), len(ts))
}

// publics is public for a slice, which it copies.
func publics(ts []*engine.Tensor) []*tensor.Tensor { return mapSlice(ts, public) }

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

// A frame is one call of an op. It ends with one of the methods below.
type frame struct{ engine.Frame }

// op begins the op called name. Errors list the operands in the order given,
// which must be that of the public method.
func (s *Scope) op(name string, operands ...*tensor.Tensor) frame {
	return frame{s.core().Begin(name, cores(operands...)...)}
}

// result runs the body of an op that returns one tensor.
func (f frame) result(body func() *tensor.Tensor) *tensor.Tensor {
	return public(f.Result(func() *engine.Tensor { return core(body()) }))
}

// alongAxis is result for an op along one axis of x. It checks the axis, and
// gives the body its non-negative form.
func (f frame) alongAxis(x *tensor.Tensor, axis int, body func(axis int) *tensor.Tensor) *tensor.Tensor {
	return f.result(func() *tensor.Tensor {
		axis, err := layout.Axis(axis, x.Rank())
		if err != nil {
			return fail(err)
		}
		return body(axis)
	})
}

// results runs the body of an op that returns n tensors, which fail together.
func (f frame) results(n int, body func() ([]*tensor.Tensor, error)) []*tensor.Tensor {
	return mapSlice(f.Results(n, func(results []*engine.Tensor) error {
		ts, err := body()
		copy(results, cores(ts...))
		return err
	}), public)
}

// write runs the body of an op that writes to dst.
func (f frame) write(dst *tensor.Tensor, body func() error) error { return f.Write(body, core(dst)) }

// fail returns a failed tensor.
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

func (s *Scope) onCPU() bool { return s.core().Device().Info().Class == backend.CPU }

// run submits an op that has one output and no expression.
func (s *Scope) run(kind ir.Kind, dst *tensor.Tensor, in ...*tensor.Tensor) error {
	return s.core().Submit(engine.Call{Kind: kind, In: cores(in...), Out: cores(dst)})
}

// firstFailure returns the error of the first of ts that is a failed result or
// view. Unlike Tensor.Err it takes no lock, and so misses failed writes.
func firstFailure(ts ...*tensor.Tensor) error {
	for _, t := range ts {
		if t.Device() == nil {
			return t.Err()
		}
	}
	return nil
}
