package ops

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// BincountOptions describe a [Scope.Bincount].
type BincountOptions struct {
	// Weights, of the values' shape, are summed in place of ones.
	Weights *tensor.Tensor

	// MinLength is the least length of the result.
	MinLength int

	// Length, if it is not 0, is the exact length. The op then does not wait for the device,
	// and works inside [Compile]. A value that has no bin is an error, as an index is.
	Length int
}

// Bincount counts how often each of 0, 1, 2 and so on occurs in a vector of integers or bools,
// as NumPy's bincount does. The counts are int32, and sums of weights have the dtypes of
// [Scope.Sum]. A negative value gives [tensor.ErrIndex].
//
// Without a Length the result ends at the greatest value. So the op waits for the device, and is
// an error inside [Compile].
func (s *Scope) Bincount(x *tensor.Tensor, opts BincountOptions) *tensor.Tensor {
	return s.op("Bincount", append([]*tensor.Tensor{x}, nonNil(opts.Weights)...)...).result(func() *tensor.Tensor {
		if err := opts.check(x); err != nil {
			return fail(err)
		}
		if x.DType() == dtype.Bool {
			x = s.Cast(x, dtype.I32)
		}
		bins, length := checkedIndex{values: x}, opts.Length
		if length > 0 {
			bounds := engine.Bounds{Most: length - 1, Format: "the value %.0f is out of range for %d bins", Size: length}
			bins.check = s.checkRange(x, bounds, func(i term) term { return isNegativeOrAtLeast(i, length) })
		} else {
			needed, err := s.binsNeeded(x)
			if err != nil {
				return fail(err)
			}
			length = max(needed, opts.MinLength)
		}
		weights := opts.Weights
		if weights == nil {
			weights = s.Ones(dtype.I32)
		}
		dt := sumDType(weights.DType())
		wide := ir.Wide(dt)
		if dt.IsFloat() && s.onCPU() { // which adds in sequence, where a GPU adds pairwise
			wide = dtype.F64
		}
		sums := s.Zeros(wide, length)
		return s.asDType(resultOrError(sums, s.scatter(ir.Scatter{Add: true}, sums, 0, bins, s.asDType(weights, wide))), dt)
	})
}

func (o *BincountOptions) check(x *tensor.Tensor) error {
	switch w := o.Weights; {
	case x.Rank() != 1:
		return shapeError("needs a vector, not shape %v", x.Shape())
	case w != nil && (w.Rank() != 1 || w.Len() != x.Len()):
		return shapeError("the weights have shape %v, and the values %v", w.Shape(), x.Shape())
	case o.Length < 0 || o.MinLength < 0:
		return argumentError("Length %d and MinLength %d must not be negative", o.Length, o.MinLength)
	case o.Length > 0 && o.MinLength > 0:
		return argumentError("only one of Length and MinLength may be set")
	case !ir.Bits.Has(x.DType()):
		return checkDType(ir.Bits, x.DType())
	}
	return checkIndexable(max(o.Length, o.MinLength, x.Len()))
}

// binsNeeded waits for some integers, and returns one more than the greatest.
func (s *Scope) binsNeeded(x *tensor.Tensor) (int, error) {
	if err := s.core().RefuseTrace("without a Length, the shape of its result depends on the values"); err != nil || x.Len() == 0 {
		return 0, err
	}
	extreme := func(fold ir.Fold) *tensor.Tensor {
		v := new(formula).load(x)
		if x.DType() == dtype.I64 && !s.onCPU() { // which may have no arithmetic for it
			v = isNegativeOrAtLeast(v, math.MaxInt32).where(v.f.constant(dtype.I32, -1), v.cast(dtype.I32))
		}
		return s.reduce(fold, v.cast(ir.Wide(v.dtype())), nil)
	}
	ends, err := tensor.ReadAs[int64](s.core().Context(), s.Stack(0, extreme(ir.FoldMin), extreme(ir.FoldMax)))
	if err != nil {
		return 0, err
	}
	if ends[0] < 0 || ends[1] >= math.MaxInt32 {
		return 0, engine.Errorf(engine.ErrIndex, "a value is negative, or above %d", math.MaxInt32-1)
	}
	return int(ends[1]) + 1, nil
}
