package ops

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// QuantileOptions describe a [Scope.Quantile].
type QuantileOptions struct {
	Method QuantileMethod

	// IgnoreNaN leaves NaNs out, as NumPy's nanquantile does. The op then waits for the
	// device, to learn how many there are, and is an error inside [Compile].
	IgnoreNaN bool
}

// Median returns the middle one of some floats in order, or the mean of the middle two, over
// the given axes. As in NumPy it is NaN if any of them is, or if there are none.
func (s *Scope) Median(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.op("Median", x).overAxes(x, axes, func(axes []int) *tensor.Tensor {
		r, err := newReduction(layoutOf(x), axes)
		if err != nil {
			return fail(err)
		}
		return s.quantiles(x, &r, []float64{0.5}, QuantileOptions{}).View(r.resultShape...)
	})
}

// Quantile returns quantiles of floats over the given axes, which may include [KeepDims]. The
// result has a first axis with an entry for each q, from 0 for the least value to 1 for the
// greatest. As in NumPy they are NaN if any value is, or if there are none.
//
// A quantile that lies on a value is that value, and one between a number and an infinity is
// that infinity, where NumPy may give NaN for either.
func (s *Scope) Quantile(x *tensor.Tensor, q []float64, opts QuantileOptions, axes ...int) *tensor.Tensor {
	return s.op("Quantile", x).result(func() *tensor.Tensor {
		if i := slices.IndexFunc(q, func(q float64) bool { return !(q >= 0 && q <= 1) }); i >= 0 {
			return fail(argumentError("q must be from 0 to 1, not %v", q[i]))
		}
		if opts.Method < 0 || opts.Method > QuantileNormalUnbiased {
			return fail(argumentError("there is no quantile method %d", opts.Method))
		}
		r, err := newReduction(layoutOf(x), slices.DeleteFunc(slices.Clone(axes), func(axis int) bool { return axis == KeepDims }))
		if err != nil {
			return fail(err)
		}
		shape := []int{len(q)}
		for axis, size := range shapeOf(x) {
			if !r.axes[axis] {
				shape = append(shape, size)
			} else if slices.Contains(axes, KeepDims) {
				shape = append(shape, 1)
			}
		}
		return s.quantiles(x, &r, q, opts).View(shape...)
	})
}

// quantiles returns a row for each q, with an entry for each result of a reduction.
func (s *Scope) quantiles(x *tensor.Tensor, r *reduction, q []float64, opts QuantileOptions) *tensor.Tensor {
	if err := checkDType(ir.Floats, x.DType()); err != nil {
		return fail(err)
	}
	results := layout.Dense(r.resultShape...)
	if x.Len() == 0 || len(q) == 0 {
		return s.Full(x.DType(), math.NaN(), len(q), results.Len())
	}
	rows := s.reshaped(view(x, layoutOf(x).MoveLast(r.axes)), results.Len(), r.terms)
	counts := []int32{int32(r.terms)} // one for all the rows, which Sort refuses if they are too long
	if opts.IgnoreNaN {
		var err error
		if counts, err = s.countNumbers(rows); err != nil {
			return fail(err)
		}
	}
	sorted := s.Sort(s.widened(rows), 1).T()
	if err := firstFailure(sorted); err != nil {
		return sorted
	}
	nearRanks, farRanks, weights := opts.Method.locateAll(q, counts)
	pick := func(ranks []int32) *tensor.Tensor {
		return s.gather(sorted, 0, checkedIndex{values: FromSlice(s, ranks, len(q), len(counts))})
	}
	var f formula
	y := interpolate(f.load(pick(nearRanks)), f.load(pick(farRanks)), f.load(FromSliceAs(s, sorted.DType(), weights, len(q), len(counts))))
	if !opts.IgnoreNaN {
		last := f.load(sorted.Select(0, -1))
		y = last.apply(ir.IsNaN).where(last, y)
	}
	return s.evaluate(y.cast(x.DType()))
}

// countNumbers returns how many entries of each row are not NaN.
func (s *Scope) countNumbers(rows *tensor.Tensor) ([]int32, error) {
	if err := s.core().RefuseTrace("with IgnoreNaN it has to read how many values are NaN"); err != nil {
		return nil, err
	}
	isNumber := new(formula).loadWide(rows).apply(ir.IsNaN).apply(ir.Not)
	return tensor.Read[int32](s.core().Context(), s.reduce(ir.FoldSum, isNumber.cast(dtype.I32), []int{1}))
}

// interpolate goes a fraction of the way, at most half, from near to far. Starting from the
// nearer end keeps the result between the two. The weighted sum is for where that overflows.
func interpolate(near, far, fraction term) term {
	y := fraction.is(0.5).where(near.add(far).times(0.5), near.add(far.sub(near).mul(fraction)))
	weighted := near.mul(fraction.neg().plus(1)).add(far.mul(fraction))
	return fraction.is(0).where(near, y.isNaNOrInf().where(weighted, y))
}
