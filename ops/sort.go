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
		if dt := x.DType(); s.onCPU() && dt == ir.Wide(dt) && checkIndexable(x.Dim(axis)) == nil {
			out := s.empty(dt, shapeOf(x)...)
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
