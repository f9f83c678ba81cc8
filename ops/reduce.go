package ops

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// Sum adds x up over the given axes, or over all if none is given, as every
// reduction does. Its error grows with the logarithm of the count. Sums of i8
// and bool are i32, and of u8 are u32; other dtypes stay as they are.
func (s *Scope) Sum(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.total("Sum", ir.FoldSum, x, axes, func(v term) term { return v })
}

// Prod multiplies x up, with the dtypes of [Scope.Sum].
func (s *Scope) Prod(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.total("Prod", ir.FoldProd, x, axes, func(v term) term { return v })
}

// SquaredNorm sums the squares of x, with the dtypes of [Scope.Sum].
func (s *Scope) SquaredNorm(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.total("SquaredNorm", ir.FoldSum, x, axes, term.squared)
}

func (s *Scope) total(name string, fold ir.Fold, x *tensor.Tensor, axes []int, each func(term) term) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor {
		var f formula
		dt := sumDType(x.DType())
		return s.asDType(s.reduce(fold, each(f.load(x).cast(ir.Wide(dt))), axes), dt)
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

// Max returns the greatest of x, or NaN if there is one. An empty axis is an error.
func (s *Scope) Max(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.extreme("Max", ir.FoldMax, x, axes)
}

// Min returns the least of x, or NaN if there is one. An empty axis is an error.
func (s *Scope) Min(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.extreme("Min", ir.FoldMin, x, axes)
}

func (s *Scope) extreme(name string, fold ir.Fold, x *tensor.Tensor, axes []int) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor {
		var f formula
		return s.asDType(s.reduce(fold, f.loadWide(x), axes), x.DType())
	})
}

// ArgMax returns the int32 position along an axis of the first NaN, or else of
// the first of the greatest values.
func (s *Scope) ArgMax(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.position("ArgMax", ir.FoldArgMax, x, axis)
}

// ArgMin is [Scope.ArgMax] for the least value.
func (s *Scope) ArgMin(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.position("ArgMin", ir.FoldArgMin, x, axis)
}

func (s *Scope) position(name string, fold ir.Fold, x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor {
		var f formula
		f.check(checkIndexable(x.Dim(axis)))
		return s.reduce(fold, f.loadWide(x), []int{axis})
	})
}

// Any reports whether any of x is true, or not zero.
func (s *Scope) Any(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.quantify("Any", ir.FoldMax, 0, x, axes)
}

// All reports whether all of x is true, or not zero.
func (s *Scope) All(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.quantify("All", ir.FoldMin, 1, x, axes)
}

func (s *Scope) quantify(name string, fold ir.Fold, ofNothing float64, x *tensor.Tensor, axes []int) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor {
		if x.Len() == 0 {
			return s.reduceEmpty(x, axes, dtype.Bool, ofNothing)
		}
		var f formula
		return s.Cast(s.reduce(fold, f.load(x).cast(dtype.Bool).cast(dtype.U32), axes), dtype.Bool)
	})
}

// Mean averages floats. The mean of nothing is NaN.
func (s *Scope) Mean(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.op("Mean", x).result(func() *tensor.Tensor {
		var f formula
		return s.average(f.loadWide(x), x, axes, 0, x.DType())
	})
}

// Var returns the mean squared distance of floats from their mean, as NumPy's
// var does.
func (s *Scope) Var(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.variance("Var", x, 0, axes)
}

// SampleVar is [Scope.Var] that divides by one less than the count, as
// PyTorch's var does.
func (s *Scope) SampleVar(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.variance("SampleVar", x, 1, axes)
}

func (s *Scope) variance(name string, x *tensor.Tensor, ddof int, axes []int) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor {
		var f, g formula
		mean := s.average(f.loadWide(x), x, axes, 0, ir.Wide(x.DType())).Unsqueeze(axes...)
		return s.average(g.loadWide(x).sub(g.load(mean)).squared(), x, axes, ddof, x.DType())
	})
}

// average sums a term of x's shape, and divides by the count less ddof.
func (s *Scope) average(each term, x *tensor.Tensor, axes []int, ddof int, dt dtype.DType) *tensor.Tensor {
	if err := checkDType(ir.Floats, x.DType()); err != nil {
		return fail(err)
	}
	sums := s.reduce(ir.FoldSum, each, axes)
	count := x.Len() / max(sums.Len(), 1)
	var f formula
	sum := f.load(sums)
	return s.evaluate(sum.div(sum.constant(max(float64(count)-float64(ddof), 0))).cast(dt))
}

// LogSumExp returns log(sum(exp(x))) of floats, without overflow.
func (s *Scope) LogSumExp(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.op("LogSumExp", x).result(func() *tensor.Tensor {
		if err := checkDType(ir.Floats, x.DType()); err != nil {
			return fail(err)
		}
		if x.Len() == 0 {
			return s.reduceEmpty(x, axes, x.DType(), math.Inf(-1))
		}
		finite := func(peak term) term { return peak.apply(ir.IsInf).where(peak.constant(0), peak) }
		var f, g, h formula
		peak := s.reduce(ir.FoldMax, f.loadWide(x), axes)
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
