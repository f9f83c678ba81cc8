package ops

import (
	"cmp"
	"errors"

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

// check checks the options, and that their tensors can be computed with x.
func (o *NormOptions) check(x *tensor.Tensor) error {
	if !(o.Eps >= 0) {
		return argumentError("Eps is %v", o.Eps)
	}
	return cmp.Or(checkDType(ir.Floats, x.DType()), checkMixesWith(x, "the weight", o.Weight), checkMixesWith(x, "the bias", o.Bias))
}

// checkMixesWith checks that an optional operand is a float of x's wide dtype.
func checkMixesWith(x *tensor.Tensor, name string, t *tensor.Tensor) error {
	if t != nil && ir.Wide(t.DType()) != ir.Wide(x.DType()) {
		return dtypeError("%s must be a float that mixes with %v, not %v", name, x.DType(), t.DType())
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
		err := cmp.Or(opts.check(x),
			checkBroadcasts("the weight", opts.Weight, "the input", shapeOf(x)),
			checkBroadcasts("the bias", opts.Bias, "the input", shapeOf(x)))
		if err != nil {
			return fail(err)
		}
		in := mapSlice(operands, func(t *tensor.Tensor) *tensor.Tensor { return s.widened(t).BroadcastTo(shapeOf(x)...) })
		out := s.empty(ir.Wide(x.DType()), shapeOf(x)...)
		err = s.run(ir.Norm{Center: center, Weight: opts.Weight != nil, Bias: opts.Bias != nil, Eps: opts.eps()}, out, in...)
		if errors.Is(err, backend.ErrDecompose) {
			err = s.normInSteps(center, out, in[0], opts)
		}
		return s.asDType(resultOrError(out, err), x.DType())
	})
}

// normInSteps is the decomposition, for operands that the device has no kernel for.
func (s *Scope) normInSteps(center bool, dst, x *tensor.Tensor, opts *NormOptions) error {
	if center {
		x = s.centered(x, -1)
	}
	var f, g formula
	variance := s.evaluate(s.average(f.load(x).squared(), []int{-1}, 0)).Unsqueeze(-1)
	return s.store(dst, opts.apply(g.load(x), g.load(variance), g.loadWide))
}

// apply divides by the standard deviation, then applies the weight and the bias,
// which it reads through load.
func (o *NormOptions) apply(centered, variance term, load func(*tensor.Tensor) term) term {
	return o.affine(centered.mul(variance.plus(o.eps()).apply(ir.Rsqrt)), load)
}

// affine applies the weight and the bias, which it reads through load.
func (o *NormOptions) affine(y term, load func(*tensor.Tensor) term) term {
	if o.Weight != nil {
		y = y.mul(load(o.Weight))
	}
	if o.Bias != nil {
		y = y.add(load(o.Bias))
	}
	return y
}
