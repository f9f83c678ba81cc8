package ops

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// positions are indices that are safe for a kernel: dense, int32, and in range
// or -1.
type positions struct {
	at   *tensor.Tensor
	flag *tensor.Tensor // fails if any is -1; nil if none can be
}

func checkIndexable(size int) error {
	if size > math.MaxInt32 {
		return shapeError("an axis of size %d is too long for int32 indices", size)
	}
	return nil
}

// integers returns t, which must hold integers, or a Scalar as an int32.
func (s *Scope) integers(t *tensor.Tensor) *tensor.Tensor {
	if _, ok := core(t).Constant(); ok {
		return s.adapt(t, dtype.I32)
	}
	return resultOrError(t, checkDType(ir.Integers, t.DType()))
}

// resolve turns users' indices into positions on an axis of a given size.
func (s *Scope) resolve(index *tensor.Tensor, size int) positions {
	index = s.integers(index)
	if err := cmp.Or(firstFailure(index), checkIndexable(size)); err != nil {
		return positions{at: fail(err)}
	}
	if size == 0 && index.Len() > 0 {
		return positions{at: fail(engine.Errorf(engine.ErrIndex, "an empty axis has no entries to index"))}
	}
	locate := func(i term) term { return i.apply(ir.Index, i.f.constant(dtype.I32, float64(size))) }
	var f formula
	return positions{
		at: s.evaluate(locate(f.load(index))),
		flag: s.watch(index, func(i term) term { at := locate(i); return at.less(at.constant(0)) },
			"index %.0f is out of range for an axis of size %d", size),
	}
}

// watch returns a flag that fails, with a message about one of them, if any of
// the integers in x is bad. It returns nil if there are none to be.
func (s *Scope) watch(x *tensor.Tensor, bad func(term) term, format string, limit int) *tensor.Tensor {
	if x.Len() == 0 {
		return nil
	}
	var f formula
	value := f.load(x)
	culprit := bad(value).where(value.cast(dtype.F32), f.constant(dtype.F32, math.Inf(1)))
	all, _ := newReduction(&f.shape, nil) // no axes, so none can be wrong
	flag := s.empty(dtype.F32)
	call := all.call(ir.FoldMin, culprit, flag)
	call.Verdict = func(v float32) error {
		if math.IsInf(float64(v), 1) {
			return nil
		}
		return engine.Errorf(engine.ErrIndex, format, v, limit)
	}
	return resultOrError(flag, s.core().Submit(call))
}

// laidAlong flattens the positions onto one axis of a given rank.
func (p positions) laidAlong(axis, rank int) positions {
	shape := slices.Repeat([]int{1}, rank)
	shape[axis] = p.at.Len()
	p.at = p.at.View(shape...)
	return p
}
