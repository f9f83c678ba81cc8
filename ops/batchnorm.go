package ops

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// BatchNorm normalises x [N, C, ...] with each channel's stored mean and
// variance, as in inference. Those, the weight and the bias have shape [C].
func (s *Scope) BatchNorm(x, mean, variance *tensor.Tensor, opts NormOptions) *tensor.Tensor {
	perChannel := append([]*tensor.Tensor{mean, variance}, nonNil(opts.Weight, opts.Bias)...)
	return s.op("BatchNorm", append([]*tensor.Tensor{x}, perChannel...)...).alongAxis(x, 1, func(int) *tensor.Tensor {
		var f formula
		f.check(cmp.Or(opts.check(x), checkMixesWith(x, "the mean", mean), checkMixesWith(x, "the variance", variance)))
		load := func(t *tensor.Tensor) term {
			if !slices.Equal(shapeOf(t), shapeOf(x)[1:2]) {
				f.check(shapeError("shape %v does not fit the channels of shape %v", t.Shape(), x.Shape()))
			}
			return f.loadWide(t.Unsqueeze(otherAxes(x)...))
		}
		return s.evaluate(opts.apply(f.loadWide(x).sub(load(mean)), load(variance), load).cast(x.DType()))
	})
}

// BatchNormTraining is [Scope.BatchNorm] with the mean and the variance of x's own
// channels, as in training. It returns those too, in f32, or f64 for f64. The variance is
// that of [Scope.Var]: for a running estimate, PyTorch scales it to that of SampleVar.
func (s *Scope) BatchNormTraining(x *tensor.Tensor, opts NormOptions) (y, mean, variance *tensor.Tensor) {
	affine := nonNil(opts.Weight, opts.Bias)
	results := s.op("BatchNormTraining", append([]*tensor.Tensor{x}, affine...)...).results(3, func() ([]*tensor.Tensor, error) {
		if x.Rank() < 2 {
			return nil, shapeError("needs x [N C ...], not shape %v", x.Shape())
		}
		var f, g formula
		f.check(opts.check(x))
		count := s.Scalar(float64(x.Len() / max(x.Dim(1), 1)))
		mean := s.Div(s.sumPerChannel(f.loadWide(x)), count)
		variance := s.Div(s.sumPerChannel(g.loadWide(x).sub(g.load(mean.Unsqueeze(otherAxes(x)...))).squared()), count)
		kind := ir.Norm{Weight: opts.Weight != nil, Bias: opts.Bias != nil, Eps: opts.eps()}
		y := s.withRule(func(b *backward) { b.batchNormalization(kind) }, func(in []*tensor.Tensor) *tensor.Tensor {
			own := NormOptions{Eps: opts.Eps}
			if kind.Weight {
				own.Weight = in[3]
			}
			if kind.Bias {
				own.Bias = in[len(in)-1]
			}
			return s.BatchNorm(in[0], in[1], in[2], own)
		}, append([]*tensor.Tensor{x, mean, variance}, affine...)...)
		return []*tensor.Tensor{y, mean, variance}, firstFailure(mean)
	})
	return results[0], results[1], results[2]
}

// batchNormalization is the rule of BatchNormTraining, whose inputs are x, its mean, its
// variance, and any weight and bias. It gives x all its gradient, that by way of the mean
// and the variance included, in two sums and one pass.
func (b *backward) batchNormalization(kind ir.Norm) {
	x, g, axes := b.saved[0], b.g(), otherAxes(b.g())
	perChannel := func(f *formula, t *tensor.Tensor) term { return f.loadWide(t.Unsqueeze(axes...)) }
	centered := func(f *formula) term { return f.loadWide(x).sub(perChannel(f, b.saved[1])) }
	var forMoment, f formula
	sum, moment := b.sumPerChannel(new(formula).load(g)), b.sumPerChannel(centered(&forMoment).mul(forMoment.load(g)))
	inverseStd := b.evaluate(new(formula).load(b.saved[2]).plus(kind.Eps).apply(ir.Rsqrt))
	scale, dWeight := inverseStd, b.Mul(moment, inverseStd)
	if kind.Weight {
		scale = b.Mul(inverseStd, b.widened(b.saved[3]))
		b.add(b.inputs[3], dWeight)
	}
	if kind.Bias {
		b.add(b.inputs[len(b.inputs)-1], sum)
	}
	if b.inputs[0].tracked() {
		count := b.Scalar(float64(x.Len() / x.Dim(1)))
		shift, slope := b.Div(sum, count), b.Div(b.Mul(dWeight, inverseStd), count)
		b.add(b.inputs[0], b.evaluate(f.load(g).sub(perChannel(&f, shift)).sub(centered(&f).mul(perChannel(&f, slope))).mul(perChannel(&f, scale))))
	}
}

// sumPerChannel sums a term [N, C, ...] over its other axes. The CPU sums each image by
// itself first, so as to read memory in order.
func (s *Scope) sumPerChannel(x term) *tensor.Tensor {
	axes := axesAfterChannels(x.f.shape.Rank)
	if len(axes) > 0 && s.onCPU() {
		return s.Sum(s.reduce(ir.FoldSum, x, axes), 0)
	}
	return s.reduce(ir.FoldSum, x, append(axes, 0))
}

// otherAxes returns the axes of x [N, C, ...] but that of its channels.
func otherAxes(x *tensor.Tensor) []int { return append(axesAfterChannels(x.Rank()), 0) }

func axesAfterChannels(rank int) (axes []int) {
	for a := 2; a < rank; a++ {
		axes = append(axes, a)
	}
	return axes
}
