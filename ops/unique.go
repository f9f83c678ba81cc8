package ops

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// Unique returns a vector of the distinct elements of x, in order, as NumPy's unique does. All
// NaNs count as one value, which is last, and so do both zeros.
//
// The result's shape depends on x's values. So Unique waits for the device, and is an error
// inside [Compile].
func (s *Scope) Unique(x *tensor.Tensor) *tensor.Tensor {
	return s.op("Unique", x).result(func() *tensor.Tensor {
		if values, _, ok := s.uniqueByCounting(x); ok {
			return values
		}
		sorted := s.Sort(s.reshaped(x, x.Len()), 0)
		return s.gather(sorted, 0, checkedIndex{values: s.truePositions(s.startsOfRuns(sorted))})
	})
}

// UniqueCounts is [Scope.Unique] that also returns how often each value occurs, as int32.
func (s *Scope) UniqueCounts(x *tensor.Tensor) (values, counts *tensor.Tensor) {
	both := s.op("UniqueCounts", x).results(2, func() ([]*tensor.Tensor, error) {
		if values, counts, ok := s.uniqueByCounting(x); ok {
			return []*tensor.Tensor{values, counts}, nil
		}
		sorted := s.Sort(s.reshaped(x, x.Len()), 0)
		starts := s.truePositions(s.startsOfRuns(sorted))
		return []*tensor.Tensor{s.gather(sorted, 0, checkedIndex{values: starts}), s.lengthsOfRuns(starts, x.Len())}, nil
	})
	return both[0], both[1]
}

// UniqueAll is [Scope.UniqueCounts] with two more int32 results, in NumPy's order. The indices are
// the row-major positions in x at which the values first occur. The inverse has x's shape, and gives
// the place of each element among the values, so that IndexSelect(values, 0, inverse) is x.
func (s *Scope) UniqueAll(x *tensor.Tensor) (values, indices, inverse, counts *tensor.Tensor) {
	all := s.op("UniqueAll", x).results(4, func() ([]*tensor.Tensor, error) {
		flat := s.reshaped(x, x.Len())
		order := checkedIndex{values: s.ArgSort(flat, 0)}
		sorted := s.gather(flat, 0, order)
		isStart := s.startsOfRuns(sorted)
		starts := checkedIndex{values: s.truePositions(isStart)}
		if err := firstFailure(starts.values); err != nil {
			return nil, err
		}
		places := s.empty(dtype.I32, shapeOf(x)...)
		err := s.scatter(ir.Scatter{}, places.View(x.Len()), 0, order, s.evaluate(new(formula).load(s.CumSum(isStart, 0)).plus(-1)))
		return []*tensor.Tensor{s.gather(sorted, 0, starts), s.gather(order.values, 0, starts), places, s.lengthsOfRuns(starts.values, x.Len())}, err
	})
	return all[0], all[1], all[2], all[3]
}

// uniqueByCounting takes integers that span fewer values than there are of them, as labels do. The CPU
// counts those several times faster than it sorts them. It leaves any error for the sort to meet.
func (s *Scope) uniqueByCounting(x *tensor.Tensor) (values, counts *tensor.Tensor, ok bool) {
	if !s.onCPU() || !x.DType().IsInteger() || x.Len() == 0 || checkIndexable(x.Len()) != nil || s.core().Tracing() {
		return nil, nil, false
	}
	least := s.Min(x)
	ends, err := tensor.ReadAs[int64](s.core().Context(), s.Stack(0, least, s.Max(x)))
	if err != nil || uint64(ends[1]-ends[0]) >= uint64(x.Len()) {
		return nil, nil, false
	}
	var f, g formula
	offsets := s.evaluate(f.loadWide(x).sub(f.loadWide(least)).cast(dtype.I32)).View(x.Len())
	bins := s.Zeros(dtype.I32, int(ends[1]-ends[0])+1)
	bins = resultOrError(bins, s.scatter(ir.Scatter{Add: true}, bins, 0, checkedIndex{values: offsets}, s.Ones(dtype.I32)))
	used, origin := s.truePositions(bins), g.loadWide(least)
	return s.evaluate(g.load(used).cast(origin.dtype()).add(origin).cast(x.DType())), s.gather(bins, 0, checkedIndex{values: used}), true
}

// startsOfRuns returns whether each entry of a sorted vector is the first of its value.
func (s *Scope) startsOfRuns(sorted *tensor.Tensor) *tensor.Tensor {
	if err := firstFailure(sorted); err != nil {
		return sorted
	}
	n := sorted.Len()
	starts := s.Ones(dtype.Bool, n)
	if n < 2 {
		return starts
	}
	var f formula
	previous := f.loadWide(sorted.Narrow(0, 0, n-1))
	return resultOrError(starts, s.store(starts.Narrow(0, 1, n-1), sortsBefore(previous, f.loadWide(sorted.Narrow(0, 1, n-1)))))
}

// lengthsOfRuns returns the distance from each start to the next, or to the end.
func (s *Scope) lengthsOfRuns(starts *tensor.Tensor, end int) *tensor.Tensor {
	if starts.Len() == 0 {
		return s.clone(starts)
	}
	return s.Sub(s.Pad(starts.Narrow(0, 1, starts.Len()-1), float64(end), [2]int{0, 1}), starts)
}
