package ops

// The ops here take the square root of a sum of squares. The squares can
// overflow or underflow where the result would not, so each op first scales its
// values by a power of two, which rounds nothing, as BLAS's nrm2 does.

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// normalizeEps is the least length that Normalize divides by: PyTorch's default.
const normalizeEps = 1e-12

// Norm returns the Euclidean norm of floats over the given axes, which over two
// is the Frobenius norm. Unlike NumPy's, it overflows or underflows only where
// the true result does. The norm of nothing is 0.
func (s *Scope) Norm(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.op("Norm", x).overAxes(x, axes, func(axes []int) *tensor.Tensor {
		scale := s.safeScale(x, axes, true)
		var f formula
		length := f.load(s.sumOfSquares(x, scale, axes)).apply(ir.Sqrt)
		return s.evaluate(length.div(f.load(scale)).cast(x.DType()))
	})
}

// Normalize scales floats to unit length along an axis, as PyTorch's normalize
// does: it returns x / max(Norm(x, axis), 1e-12), so zeros stay zeros. It is
// right even where the norm itself would overflow.
func (s *Scope) Normalize(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op("Normalize", x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		axes := []int{axis}
		scale := s.safeScale(x, axes, false) // squares that underflow are far below normalizeEps
		var f, g formula
		length := f.load(s.sumOfSquares(x, scale, axes)).apply(ir.Sqrt)
		divisor := s.evaluate(length.apply(ir.Max, f.load(scale).mul(length.constant(normalizeEps))))
		y := g.loadWide(x).div(g.load(divisor.Unsqueeze(axis))).mul(g.load(scale.Unsqueeze(axis)))
		return s.evaluate(y.cast(x.DType()))
	})
}

// Std returns the standard deviation of floats, the square root of [Scope.Var],
// as NumPy's std does. It is right even where the variance would overflow.
func (s *Scope) Std(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.standardDeviation("Std", x, 0, axes)
}

// SampleStd is [Scope.Std] for [Scope.SampleVar], as PyTorch's std is.
func (s *Scope) SampleStd(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.standardDeviation("SampleStd", x, 1, axes)
}

func (s *Scope) standardDeviation(name string, x *tensor.Tensor, ddof int, axes []int) *tensor.Tensor {
	return s.op(name, x).overAxes(x, axes, func(axes []int) *tensor.Tensor {
		scale := s.safeScale(x, axes, true)
		mean := s.evaluate(s.average(scaledBy(x, scale, axes), axes, 0))
		value := scaledBy(x, scale, axes)
		variance := s.average(value.sub(value.f.load(mean.Unsqueeze(axes...))).squared(), axes, ddof)
		return s.evaluate(variance.apply(ir.Sqrt).div(variance.f.load(scale)).cast(x.DType()))
	})
}

// safeScale returns a power of two for each result of a reduction over axes.
// Sums of squares are safe in the middle third of the exponent range. The scale
// moves the greatest magnitude there from the top third and, if scaleUp is set,
// from the bottom third. Otherwise it is 1.
func (s *Scope) safeScale(x *tensor.Tensor, axes []int, scaleUp bool) *tensor.Tensor {
	if err := checkDType(ir.Floats, x.DType()); err != nil {
		return fail(err)
	}
	if x.Len() == 0 {
		return s.reduceEmpty(x, axes, ir.Wide(x.DType()), 1)
	}
	limit := 0x1p42 // the top of the middle third
	if x.DType() == dtype.F64 {
		limit = 0x1p340
	}
	var f, g formula
	peak := g.load(s.reduce(ir.FoldMax, f.loadWide(x).apply(ir.Abs), axes))
	scale := peak.constant(limit).less(peak).where(peak.constant(1/(limit*limit)), peak.constant(1))
	if scaleUp {
		scale = peak.less(peak.constant(1/limit)).where(peak.constant(limit*limit), scale)
	}
	return s.evaluate(scale)
}

// scaledBy starts a formula with an element of x times its safeScale.
func scaledBy(x, scale *tensor.Tensor, axes []int) term {
	f := new(formula)
	f.check(firstFailure(scale))
	return f.loadWide(x).mul(f.load(scale.Unsqueeze(axes...)))
}

func (s *Scope) sumOfSquares(x, scale *tensor.Tensor, axes []int) *tensor.Tensor {
	return s.reduce(ir.FoldSum, scaledBy(x, scale, axes).squared(), axes)
}
