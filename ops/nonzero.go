package ops

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// NonZero returns the int32 indices [count, rank] of the elements of x that are true or not
// zero, in row-major order, as PyTorch's nonzero does.
//
// The result's shape depends on x's values. So NonZero waits for the device, and is an error
// inside [Compile].
func (s *Scope) NonZero(x *tensor.Tensor) *tensor.Tensor {
	return s.op("NonZero", x).result(func() *tensor.Tensor {
		positions := s.truePositions(x)
		if firstFailure(positions) != nil || x.Rank() == 1 {
			return positions.Unsqueeze(1)
		}
		out, stride := s.empty(dtype.I32, positions.Len(), x.Rank()), x.Len()
		for axis := 0; axis < x.Rank() && out.Len() > 0; axis++ {
			stride /= x.Dim(axis)
			index := new(formula).load(positions)
			if stride > 1 {
				index = index.div(index.constant(float64(stride)))
			}
			if axis > 0 {
				index = index.apply(ir.Rem, index.constant(float64(x.Dim(axis))))
			}
			if err := s.store(out.Select(1, axis), index); err != nil {
				return fail(err)
			}
		}
		return out
	})
}

// MaskSelect is NumPy's x[mask]. The mask is of bools, and has the shape of x's first axes.
// One axis takes their place, with an entry for each true. Like [Scope.NonZero] it waits for
// the device, and is an error inside [Compile].
func (s *Scope) MaskSelect(x, mask *tensor.Tensor) *tensor.Tensor {
	return s.op("MaskSelect", x, mask).result(func() *tensor.Tensor {
		if mask.DType() != dtype.Bool {
			return fail(dtypeError("the mask must be bool, not %v", mask.DType()))
		}
		if mask.Rank() > x.Rank() || !slices.Equal(shapeOf(mask), shapeOf(x)[:mask.Rank()]) {
			return fail(shapeError("a mask of shape %v does not fit the first axes of shape %v", mask.Shape(), x.Shape()))
		}
		return s.gatherLeading(x, mask.Rank(), checkedIndex{values: s.truePositions(mask)})
	})
}

// truePositions returns the row-major positions of the elements of x that are not zero.
func (s *Scope) truePositions(x *tensor.Tensor) *tensor.Tensor {
	if err := s.core().RefuseTrace("the shape of its result depends on the values"); err != nil {
		return fail(err)
	}
	if err := cmp.Or(firstFailure(x), checkIndexable(x.Len())); err != nil {
		return fail(err)
	}
	if x.Len() == 0 {
		return s.empty(dtype.I32, 0)
	}
	mask := s.Cast(x, dtype.Bool).View(x.Len())
	if s.onCPU() {
		return s.listTruePositions(mask)
	}
	// Stream compaction: a running count gives each true its place, and only the total is read.
	counts := s.CumSum(mask, 0)
	total, err := tensor.Item[int32](s.core().Context(), counts.Select(0, -1))
	if err != nil {
		return fail(err)
	}
	var f formula
	nowhere := f.constant(dtype.I32, float64(total))
	places := checkedIndex{values: s.evaluate(f.load(mask).where(f.load(counts).plus(-1), nowhere))}
	out, own := s.empty(dtype.I32, int(total)), s.evaluate(new(formula).load(s.iota(dtype.I32, layout.Dense(x.Len()))))
	return resultOrError(out, s.scatter(ir.Scatter{}, out, 0, places, own))
}

// listTruePositions is truePositions on the host, for a vector of bools.
func (s *Scope) listTruePositions(mask *tensor.Tensor) *tensor.Tensor {
	flags, err := tensor.Read[uint8](s.core().Context(), s.Bitcast(mask, dtype.U8))
	if err != nil {
		return fail(err)
	}
	total := bytes.Count(flags, []byte{1})
	positions, next := make([]int32, total+1), 0
	for i, flag := range flags { // with no branch, which a mask would make unpredictable
		positions[next] = int32(i)
		next += int(flag)
	}
	return FromSlice(s, positions[:total])
}
