package ops

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// KeepDims, given among the axes of a reduction, keeps the reduced axes with size
// 1, so that the result broadcasts against the operand:
//
//	centered := s.Sub(x, s.Mean(x, -1, ops.KeepDims))
//
// Given alone, it reduces and keeps every axis.
const KeepDims int = math.MinInt32

// Sum returns the sum of x over the given axes. Like every reduction, it reduces
// all axes if none is given; see also [KeepDims]. Its rounding error grows with
// the logarithm of the count. Sums of i8 and bool are i32, and of u8 are u32;
// other dtypes stay as they are.
func (s *Scope) Sum(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.accumulate("Sum", ir.FoldSum, x, axes, func(v term) term { return v })
}

// Prod returns the product of x, with the dtypes of [Scope.Sum].
func (s *Scope) Prod(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.accumulate("Prod", ir.FoldProd, x, axes, func(v term) term { return v })
}

// SquaredNorm sums the squares of x, with the dtypes of [Scope.Sum].
func (s *Scope) SquaredNorm(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.accumulate("SquaredNorm", ir.FoldSum, x, axes, term.squared)
}

// accumulate sums or multiplies a function of each element.
func (s *Scope) accumulate(name string, fold ir.Fold, x *tensor.Tensor, axes []int, transform func(term) term) *tensor.Tensor {
	return s.op(name, x).overAxes(x, axes, func(axes []int) *tensor.Tensor {
		var f formula
		dt := sumDType(x.DType())
		return s.asDType(s.reduce(fold, transform(f.load(x).cast(ir.Wide(dt))), axes), dt)
	})
}

// sumDType returns the dtype of sums and products of dt.
func sumDType(dt dtype.DType) dtype.DType {
	switch {
	case dt.IsFloat():
		return dt
	case dt == dtype.Bool:
		return dtype.I32
	default:
		return ir.Wide(dt)
	}
}

// Max returns the greatest element, or NaN if any is NaN. An empty axis is an error.
func (s *Scope) Max(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.extremum("Max", ir.FoldMax, x, axes)
}

// Min returns the least element, or NaN if any is NaN. An empty axis is an error.
func (s *Scope) Min(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.extremum("Min", ir.FoldMin, x, axes)
}

func (s *Scope) extremum(name string, fold ir.Fold, x *tensor.Tensor, axes []int) *tensor.Tensor {
	return s.op(name, x).overAxes(x, axes, func(axes []int) *tensor.Tensor {
		var f formula
		return s.asDType(s.reduce(fold, f.loadWide(x), axes), x.DType())
	})
}

// ArgMax returns the int32 position along an axis of the first NaN, or else of
// the first of the greatest values.
func (s *Scope) ArgMax(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.argExtremum("ArgMax", ir.FoldArgMax, x, axis)
}

// ArgMin is [Scope.ArgMax] for the least value.
func (s *Scope) ArgMin(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.argExtremum("ArgMin", ir.FoldArgMin, x, axis)
}

func (s *Scope) argExtremum(name string, fold ir.Fold, x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor {
		if axis == KeepDims {
			return fail(shapeError("needs an axis, not KeepDims; Unsqueeze restores the axis afterwards"))
		}
		var f formula
		f.check(checkIndexable(x.Dim(axis)))
		return s.reduce(fold, f.loadWide(x), []int{axis})
	})
}

// Any reports whether any element is true, or not zero.
func (s *Scope) Any(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.reduceBools("Any", ir.FoldMax, 0, x, axes)
}

// All reports whether every element is true, or not zero.
func (s *Scope) All(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.reduceBools("All", ir.FoldMin, 1, x, axes)
}

func (s *Scope) reduceBools(name string, fold ir.Fold, ifEmpty float64, x *tensor.Tensor, axes []int) *tensor.Tensor {
	return s.op(name, x).overAxes(x, axes, func(axes []int) *tensor.Tensor {
		if x.Len() == 0 {
			return s.reduceEmpty(x, axes, dtype.Bool, ifEmpty)
		}
		var f formula
		return s.Cast(s.reduce(fold, f.load(x).cast(dtype.Bool).cast(dtype.U32), axes), dtype.Bool)
	})
}

// Mean averages floats. The mean of nothing is NaN.
func (s *Scope) Mean(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.op("Mean", x).overAxes(x, axes, func(axes []int) *tensor.Tensor {
		var f formula
		f.check(checkDType(ir.Floats, x.DType()))
		return s.evaluate(s.average(f.loadWide(x), axes, 0).cast(x.DType()))
	})
}

// average sums a float term over axes, and divides by the count minus ddof,
// NumPy's delta degrees of freedom. The result is a term of a new formula.
func (s *Scope) average(x term, axes []int, ddof int) term {
	sums := s.reduce(ir.FoldSum, x, axes)
	count := x.f.shape.Len() / max(sums.Len(), 1)
	sum := new(formula).load(sums)
	return sum.div(sum.constant(float64(max(count-ddof, 0))))
}

// LogSumExp returns log(sum(exp(x))) of floats, without overflow.
func (s *Scope) LogSumExp(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.op("LogSumExp", x).overAxes(x, axes, func(axes []int) *tensor.Tensor {
		if err := checkDType(ir.Floats, x.DType()); err != nil {
			return fail(err)
		}
		if x.Len() == 0 {
			return s.reduceEmpty(x, axes, x.DType(), math.Inf(-1))
		}
		// The peak is subtracted before exp. An infinite one is not, as that would give NaN.
		finite := func(peak term) term { return peak.apply(ir.IsInf).where(peak.constant(0), peak) }
		var f, g, h formula
		peak := s.reduce(ir.FoldMax, f.loadWide(s.detached(x)), axes)
		sum := s.reduce(ir.FoldSum, g.loadWide(x).sub(finite(g.load(peak.Unsqueeze(axes...)))).apply(ir.Exp), axes)
		return s.evaluate(h.load(sum).apply(ir.Log).add(finite(h.load(peak))).cast(x.DType()))
	})
}

// CumSum returns the running sum along an axis, with the dtypes of [Scope.Sum].
func (s *Scope) CumSum(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op("CumSum", x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		dt := sumDType(x.DType())
		out := s.empty(ir.Wide(dt), shapeOf(x)...)
		return s.asDType(resultOrError(out, s.run(ir.Scan{}, axisLast(out, axis), axisLast(s.asDType(x, ir.Wide(dt)), axis))), dt)
	})
}
