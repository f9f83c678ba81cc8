package ops

// The ops here take the square root of a sum of squares. The squares can
// overflow or underflow where the result would not, so each op first scales its
// values by a power of two, which rounds nothing, as BLAS's nrm2 does.

import (
	"math"
	"slices"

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
	return s.op("Norm", x).overAxes(x, slices.Clone(axes), func(axes []int) *tensor.Tensor {
		rule := func(b *backward) { b.magnitude(b.saved[0], axes, 1) }
		return s.withRule(rule, func(in []*tensor.Tensor) *tensor.Tensor {
			length, scale := s.scaledNorm(in[0], axes, true)
			return s.evaluate(length.div(length.f.load(scale)).cast(x.DType()))
		}, x)
	})
}

// Normalize scales floats to unit length along an axis, as PyTorch's normalize
// does: it returns x / max(Norm(x, axis), 1e-12), so zeros stay zeros. It is
// right even where the norm itself would overflow.
func (s *Scope) Normalize(x *tensor.Tensor, axis int) *tensor.Tensor {
	return s.op("Normalize", x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		length, scale := s.scaledNorm(x, []int{axis}, false) // squares that underflow are far below normalizeEps
		var g formula
		divisor := s.evaluate(length.apply(ir.Max, length.f.load(scale).mul(length.constant(normalizeEps))))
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
	return s.op(name, x).overAxes(x, slices.Clone(axes), func(axes []int) *tensor.Tensor {
		rule := func(b *backward) { b.deviation(axes, ddof) }
		return s.withRule(rule, func(in []*tensor.Tensor) *tensor.Tensor {
			scale := s.safeScale(in[0], axes, true)
			scaled := func(f *formula, t *tensor.Tensor) term { return f.loadWide(t).mul(f.load(scale.Unsqueeze(axes...))) }
			variance := s.varianceOf(in[0], scaled, axes, ddof)
			return s.evaluate(variance.apply(ir.Sqrt).div(variance.f.load(scale)).cast(x.DType()))
		}, x)
	})
}

// magnitude is the rule of √(Σx²/count), whose slope is the same for any positive multiple
// of x. It does not read the result, which may have been rounded, or have overflowed. As
// in PyTorch, the gradient is 0 where all of x is.
func (b *backward) magnitude(x *tensor.Tensor, axes []int, count int) {
	root, scale := b.scaledNorm(x, axes, true)
	scaled := scaledBy(x, scale, axes)
	length, g := scaled.f.load(b.evaluate(root).Unsqueeze(axes...)), scaled.f.load(b.g().Unsqueeze(axes...))
	along := length.is(0).where(g.constant(0), scaled.div(length).mul(g))
	b.add(b.inputs[0], b.evaluate(along.times(1/math.Sqrt(float64(count)))))
}

// deviation is the rule of a standard deviation.
func (b *backward) deviation(axes []int, ddof int) {
	x := b.saved[0]
	x = b.evaluate(scaledBy(x, b.safeScale(x, axes, true), axes))
	b.magnitude(b.centered(x, axes...), axes, x.Len()/b.g().Len()-ddof)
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
	var f, g formula
	return s.scaleFor(g.load(s.reduce(ir.FoldMax, f.loadWide(x).apply(ir.Abs), axes)), x.DType(), scaleUp)
}

// scaleFor returns the safeScale of values of a dtype whose greatest magnitude is about peak.
func (s *Scope) scaleFor(peak term, dt dtype.DType, scaleUp bool) *tensor.Tensor {
	limit := 0x1p42 // the top of the middle third
	if dt == dtype.F64 {
		limit = 0x1p340
	}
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

// scaledNorm returns the norm of x times a safeScale, in a new formula, and that scale.
func (s *Scope) scaledNorm(x *tensor.Tensor, axes []int, scaleUp bool) (length term, scale *tensor.Tensor) {
	var f, g, h formula
	if ir.Wide(x.DType()) != dtype.F32 || x.Len() == 0 || !s.onCPU() {
		scale = s.safeScale(x, axes, scaleUp)
		return f.load(s.reduce(ir.FoldSum, scaledBy(x, scale, axes).squared(), axes)).apply(ir.Sqrt), scale
	}
	// No square of an f32 is beyond f64, which is quick here and saves a pass over x.
	sums := s.reduce(ir.FoldSum, f.load(x).cast(dtype.F64).squared(), axes)
	scale = s.scaleFor(g.load(sums).apply(ir.Sqrt).cast(dtype.F32), dtype.F32, scaleUp)
	return h.load(sums).apply(ir.Sqrt).mul(h.load(scale).cast(dtype.F64)).cast(dtype.F32), scale
}
