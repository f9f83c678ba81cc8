package ops

import (
	"cmp"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// SearchOptions describe a [Scope.SearchSorted].
type SearchOptions struct {
	// Right places a value after the entries that equal it, and not before them.
	Right bool
}

// SearchSorted returns the int32 positions at which values would go into a sorted vector to keep
// it in order, as NumPy's searchsorted does. The order is that of [Scope.Sort], with NaN last,
// and is not checked. The values have the vector's dtype and any shape, or are a Scalar.
//
// As in PyTorch, sorted may also be rows [..., N], in each of which a row of values [..., M] is
// looked up. The leading axes broadcast.
func (s *Scope) SearchSorted(sorted, values *tensor.Tensor, opts SearchOptions) *tensor.Tensor {
	return s.op("SearchSorted", sorted, values).result(func() *tensor.Tensor {
		if sorted.Rank() == 0 || sorted.Rank() > 1 && values.Rank() == 0 {
			return fail(shapeError("cannot search shape %v for values of shape %v", sorted.Shape(), values.Shape()))
		}
		values := s.adapt(values, sorted.DType())
		if err := cmp.Or(firstFailure(values), checkIndexable(sorted.Dim(-1))); err != nil {
			return fail(err)
		}
		sorted, values := s.detached(sorted), s.detached(values)
		if sorted.Rank() == 1 {
			return s.bisect(sorted, s.reshaped(values, values.Len()), opts.Right).View(shapeOf(values)...)
		}
		batch, err := layout.Broadcast(leadingShape(sorted, 1), leadingShape(values, 1))
		if err != nil {
			return fail(shapeError("the leading axes of shapes %v and %v do not broadcast", sorted.Shape(), values.Shape()))
		}
		return s.bisect(broadcastBatch(sorted, batch.Shape(), 1), broadcastBatch(values, batch.Shape(), 1), opts.Right)
	})
}

// bisect is a binary search for all the values at once. It has no branches, and the reads of one
// step do not wait for each other, which on the CPU too beats a search for one value at a time.
func (s *Scope) bisect(sorted, values *tensor.Tensor, right bool) *tensor.Tensor {
	positions, last := s.Zeros(dtype.I32, shapeOf(values)...), sorted.Rank()-1
	if err := firstFailure(sorted, values, positions); err != nil {
		return fail(err)
	}
	// Each answer is among so many candidates, from its position on.
	for candidates := sorted.Dim(-1) + 1; candidates > 1 && values.Len() > 0; candidates -= candidates / 2 {
		var f formula
		step := candidates / 2
		probes := s.gather(sorted.Narrow(last, step-1, sorted.Dim(-1)-step+1), last, checkedIndex{values: positions})
		probe, value, position := f.loadWide(probes), f.loadWide(values), f.load(positions)
		next := position.plus(float64(step))
		if right {
			next = sortsBefore(value, probe).where(position, next)
		} else {
			next = sortsBefore(probe, value).where(next, position)
		}
		if err := s.store(positions, next); err != nil {
			return fail(err)
		}
		probes.Release()
	}
	return positions
}

// sortsBefore is less, with NaN above every number.
func sortsBefore(a, b term) term {
	if !a.dtype().IsFloat() {
		return a.less(b)
	}
	return b.apply(ir.LessEqual, a).apply(ir.Or, a.apply(ir.IsNaN)).apply(ir.Not)
}
