package ops

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// Sort orders x along an axis, least first and NaN last.
func (s *Scope) Sort(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op("Sort", x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		if s.sortsValues(x, axis) {
			out := s.empty(x.DType(), shapeOf(x)...)
			return resultOrError(out, s.run(ir.Sort{Values: true}, axisLast(out, axis), axisLast(x, axis)))
		}
		return s.gather(x, axis, checkedIndex{values: s.ArgSort(x, axis)})
	})
}

// ArgSort returns the int32 positions that would sort x along an axis. Equal
// elements keep their order.
func (s *Scope) ArgSort(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op("ArgSort", x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		return s.sortedPositions(ir.Sort{}, x, x.Dim(axis), axis)
	})
}

// SortDescending orders x along an axis, NaN first and then the greatest.
func (s *Scope) SortDescending(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op("SortDescending", x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		if s.sortsValues(x, axis) { // reversing the input too keeps equal elements in their order
			out := s.empty(x.DType(), shapeOf(x)...)
			return resultOrError(out, s.run(ir.Sort{Values: true}, reversed(axisLast(out, axis), -1), reversed(axisLast(x, axis), -1)))
		}
		return s.gather(x, axis, checkedIndex{values: s.ArgSortDescending(x, axis)})
	})
}

// ArgSortDescending is [Scope.ArgSort] for [Scope.SortDescending]. Equal elements keep
// their order here too.
func (s *Scope) ArgSortDescending(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op("ArgSortDescending", x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		return s.sortedPositions(ir.Sort{Descending: true}, x, x.Dim(axis), axis)
	})
}

// sortsValues reports whether the device sorts x's elements themselves, and not just their positions.
func (s *Scope) sortsValues(x *tensor.Tensor, axis int) bool {
	return s.onCPU() && x.DType() == ir.Wide(x.DType()) && checkIndexable(x.Dim(axis)) == nil
}

// TopK returns the k greatest elements along an axis, greatest first, and their
// int32 positions. NaN is greatest, and of equal elements the earlier wins.
func (s *Scope) TopK(x *tensor.Tensor, k, axis int) (values, indices *tensor.Tensor) {
	both := s.op("TopK", x).results(2, func() ([]*tensor.Tensor, error) {
		axis, err := layout.Axis(axis, x.Rank())
		if err != nil {
			return nil, err
		}
		if k < 0 || k > x.Dim(axis) {
			return nil, shapeError("cannot take the top %d of axis %d of shape %v", k, axis, x.Shape())
		}
		at := s.sortedPositions(ir.Sort{Descending: true}, x, k, axis)
		return []*tensor.Tensor{s.gather(x, axis, checkedIndex{values: at}), at}, nil
	})
	return both[0], both[1]
}

// sortedPositions returns the positions of the first k elements in sorted order.
func (s *Scope) sortedPositions(kind ir.Sort, x *tensor.Tensor, k, axis int) *tensor.Tensor {
	if err := checkIndexable(x.Dim(axis)); err != nil {
		return fail(err)
	}
	out := s.empty(dtype.I32, shapeWith(x, axis, k)...)
	return resultOrError(out, s.run(kind, axisLast(out, axis), axisLast(s.widened(x), axis)))
}
