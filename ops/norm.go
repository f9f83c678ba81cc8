package ops

import (
	"cmp"
	"errors"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// NormOptions turn a normalisation into
//
//	(x − mean) / √(variance + Eps) · Weight + Bias
//
// The tensors are optional. They are floats that mix with x as in [Scope.Gemm].
type NormOptions struct {
	Weight, Bias *tensor.Tensor

	// Eps is 1e-5 if 0. For none, give math.SmallestNonzeroFloat64.
	Eps float64
}

func (o *NormOptions) eps() float64 { return cmp.Or(o.Eps, 1e-5) }

// check checks the options, and that x's partners can be computed with it.
func (o *NormOptions) check(x *tensor.Tensor, partners ...*tensor.Tensor) error {
	if !(o.Eps >= 0) {
		return argumentError("Eps is %v", o.Eps)
	}
	for _, t := range append(partners, x) {
		if err := checkMixable(ir.Floats, x, t); err != nil {
			return err
		}
	}
	return nil
}

// LayerNorm normalises x along its last axis, to a mean of 0 and a variance of
// 1. The weight and the bias broadcast to x.
func (s *Scope) LayerNorm(x *tensor.Tensor, opts NormOptions) *tensor.Tensor {
	return s.norm("LayerNorm", true, x, &opts)
}

// RMSNorm is [Scope.LayerNorm] that takes the mean to be 0.
func (s *Scope) RMSNorm(x *tensor.Tensor, opts NormOptions) *tensor.Tensor {
	return s.norm("RMSNorm", false, x, &opts)
}

func (s *Scope) norm(name string, center bool, x *tensor.Tensor, opts *NormOptions) *tensor.Tensor {
	operands := append([]*tensor.Tensor{x}, nonNil(opts.Weight, opts.Bias)...)
	return s.op(name, operands...).alongAxis(x, -1, func(int) *tensor.Tensor {
		if err := opts.check(x, operands[1:]...); err != nil {
			return fail(err)
		}
		in := mapSlice(operands, func(t *tensor.Tensor) *tensor.Tensor { return s.widened(t).BroadcastTo(shapeOf(x)...) })
		out := s.empty(ir.Wide(x.DType()), shapeOf(x)...)
		err := s.run(ir.Norm{Center: center, Weight: opts.Weight != nil, Bias: opts.Bias != nil, Eps: opts.eps()}, out, in...)
		if errors.Is(err, backend.ErrDecompose) {
			err = s.normInSteps(center, out, in[0], opts)
		}
		return s.asDType(resultOrError(out, err), x.DType())
	})
}

func (s *Scope) normInSteps(center bool, dst, x *tensor.Tensor, opts *NormOptions) error {
	if center {
		x = s.Sub(x, s.Mean(x, -1).Unsqueeze(-1))
	}
	var f, g formula
	variance := s.evaluate(s.average(f.load(x).squared(), []int{-1}, 0)).Unsqueeze(-1)
	return s.store(dst, opts.apply(g.load(x), g.load(variance), g.loadWide))
}

// apply finishes a normalisation, reading the options' tensors through load.
func (o *NormOptions) apply(centered, variance term, load func(*tensor.Tensor) term) term {
	y := centered.mul(variance.add(variance.constant(o.eps())).apply(ir.Rsqrt))
	if o.Weight != nil {
		y = y.mul(load(o.Weight))
	}
	if o.Bias != nil {
		y = y.add(load(o.Bias))
	}
	return y
}

// BatchNorm normalises x [N, C, ...] with each channel's stored mean and
// variance, as in inference. Those, the weight and the bias have shape [C].
func (s *Scope) BatchNorm(x, mean, variance *tensor.Tensor, opts NormOptions) *tensor.Tensor {
	perChannel := append([]*tensor.Tensor{mean, variance}, nonNil(opts.Weight, opts.Bias)...)
	return s.op("BatchNorm", append([]*tensor.Tensor{x}, perChannel...)...).alongAxis(x, 1, func(int) *tensor.Tensor {
		var f formula
		f.check(opts.check(x, perChannel...))
		channels := slices.Repeat([]int{1}, x.Rank())
		channels[1] = x.Dim(1)
		load := func(t *tensor.Tensor) term {
			if !slices.Equal(shapeOf(t), channels[1:2]) {
				f.check(shapeError("shape %v does not fit the channels of shape %v", t.Shape(), x.Shape()))
			}
			return f.loadWide(t.View(channels...))
		}
		return s.evaluate(opts.apply(f.loadWide(x).sub(load(mean)), load(variance), load).cast(x.DType()))
	})
}
