package operator

// This file holds the kernels that stand for patterns of several nodes. Shapes are not
// known when a pattern is found, so each kernel serves all that its nodes would.

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
)

// Unary returns the kernel of a function of each element.
func Unary(f func(*ops.Scope, *Tensor) *Tensor) *Kernel {
	return &Kernel{Outputs: 1, function: func(c *call) *Tensor { return f(c.Scope, c.in(0)) }}
}

// Norm returns the kernel of a layer norm over some axes, or of an RMS norm if it is not
// centered. Its inputs are x, and an optional weight and bias.
func Norm(axes []int, eps float64, centered bool) *Kernel {
	norm := (*ops.Scope).RMSNorm
	if centered {
		norm = (*ops.Scope).LayerNorm
	}
	return &Kernel{Outputs: 1, function: func(c *call) *Tensor {
		x, weight, bias := c.in(0), c.optional(1), c.optional(2)
		axes, first := axesOf(axes, x.Rank()), x.Rank()-len(axes)
		fits := func(t *Tensor) bool { return t == nil || broadcastsTo(t, x.Shape()) }
		if slices.Min(axes) == first && fits(weight) && fits(bias) {
			return c.normalizeFrom(x, first, norm, ops.NormOptions{Weight: weight, Bias: bias, Eps: nonZeroEpsilon(eps)})
		}
		order := append(slices.DeleteFunc(span(0, x.Rank()), func(a int) bool { return slices.Contains(axes, a) }), axes...)
		y := c.normalizeFrom(x.Permute(order...), first, norm, ops.NormOptions{Eps: nonZeroEpsilon(eps)})
		return c.affine(y.Permute(mapped(span(0, x.Rank()), func(a int) int { return slices.Index(order, a) })...), weight, bias)
	}}
}

// An AttentionPattern describes softmax(q·k, scaled and masked)·v. The inputs of its kernel are q,
// the transposed keys k, v, an optional mask, and then the factors.
type AttentionPattern struct {
	Factors []Factor

	// Fill, if it is not 0, stands in the scores where the mask is FillWhere. It is too
	// negative for any score to show beside it. Without it the mask is added.
	Fill      float64
	FillWhere bool

	Axis      int  // of the softmax
	MergeAxes bool // whether the softmax also spans the later axes, as it did before opset 13
	ZeroNaN   bool // whether NaN in the softmax becomes 0
}

// A Factor is an input that multiplies or divides the queries, the keys or the scores.
type Factor struct {
	Of      int // 0, 1 or 2, in that order
	Divides bool
}

// Kernel returns the pattern's kernel.
func (p AttentionPattern) Kernel() *Kernel { return &Kernel{Outputs: 1, function: p.run} }

func (p *AttentionPattern) run(c *call) *Tensor {
	const firstFactor = 4
	q, k, v, mask := c.in(0), c.in(1), c.in(2), c.optional(3)
	scale, unknown := 1.0, false
	for i, f := range p.Factors {
		number, known := c.value(firstFactor + i).Number()
		if f.Divides {
			number = 1 / number
		}
		scale *= number
		unknown = unknown || !known || len(c.value(firstFactor+i).Shape()) > min(q.Rank(), k.Rank())
	}
	if !unknown && math.Abs(scale) <= math.MaxFloat32 && scale != 0 && p.suitsOneOp(q, k, v, mask) {
		if p.Fill != 0 {
			mask = p.additive(c, mask, q.DType())
		}
		return c.Attention(q, k.T(), v, ops.AttentionOptions{Scale: &scale, Mask: mask})
	}
	scaled := func(of int, x *Tensor) *Tensor {
		for i, f := range p.Factors {
			if f.Of == of && f.Divides {
				x = c.Div(x, c.in(firstFactor+i))
			} else if f.Of == of {
				x = c.Mul(x, c.in(firstFactor+i))
			}
		}
		return x
	}
	return c.MatMul(p.weights(c, valid(scaled(2, c.MatMul(scaled(0, q), scaled(1, k)))), mask), v)
}

// suitsOneOp reports whether Attention of package ops gives the result for these shapes.
func (p *AttentionPattern) suitsOneOp(q, k, v, mask *Tensor) bool {
	rank := q.Rank()
	if rank < 2 || k.Rank() != rank || v.Rank() != rank || rank >= anyRank || p.Axis != -1 && p.Axis != rank-1 ||
		k.DType() != q.DType() || v.DType() != q.DType() || q.Len() == 0 || k.Len() == 0 {
		return false
	}
	heads, err := layout.Broadcast(q.Shape()[:rank-2], k.Shape()[:rank-2])
	if err != nil {
		return false
	}
	_, err = layout.Broadcast(heads.Shape(), v.Shape()[:rank-2])
	if err != nil || mask == nil {
		return err == nil
	}
	scores := slices.Concat(heads.Shape(), []int{q.Dim(-2), k.Dim(-1)})
	return mask.Rank() > 0 && broadcastsTo(mask, scores) && (mask.DType() == dtype.Bool) == (p.Fill != 0)
}

// additive returns what to add to the scores in place of filling them in. That is −∞, which also
// hides a NaN, but in a row that is all filled in, whose keys then get equal weights.
func (p *AttentionPattern) additive(c *call, mask *Tensor, dt dtype.DType) *Tensor {
	visible := mask
	if p.FillWhere {
		visible = c.Not(mask)
	}
	hidden := c.Where(c.Any(visible, -1, ops.KeepDims), c.Full(dt, math.Inf(-1)), c.Scalar(p.Fill))
	return c.Where(visible, c.Zeros(dt), hidden)
}

// weights masks some scores and takes their softmax, as the pattern's nodes do.
func (p *AttentionPattern) weights(c *call, scores, mask *Tensor) *Tensor {
	switch {
	case p.Fill != 0 && p.FillWhere:
		scores = c.Where(mask, c.Scalar(p.Fill), scores)
	case p.Fill != 0:
		scores = c.Where(mask, scores, c.Scalar(p.Fill))
	case mask != nil:
		scores = c.Add(scores, mask)
	}
	var weights *Tensor
	if p.MergeAxes {
		weights = c.mergingFrom(valid(scores), p.Axis, func(rows *Tensor) *Tensor { return c.Softmax(rows, -1) })
	} else {
		weights = c.Softmax(scores, p.Axis)
	}
	if p.ZeroNaN {
		return c.Where(c.IsNaN(weights), c.Scalar(0), weights)
	}
	return weights
}

// FoldBatchNorm returns the kernel that gives the filters and the bias of a convolution that
// does the work of the batch norm after it. Its inputs are the convolution's filters and
// optional bias, and then the norm's scale, bias, mean and variance.
func FoldBatchNorm(eps float64) *Kernel {
	return &Kernel{Outputs: 2, Traits: Cheap | NoBroadcast | widens, function: func(c *call) *Tensor {
		filters := c.ranked(0, 3, anyRank)
		channel := func(i int) *Tensor { return c.as(c.state(i, filters.DType(), filters.Dim(0)), filters.DType()) }
		gain := c.Div(channel(2), c.Sqrt(c.plus(channel(5), eps)))
		c.set(1, c.Add(c.Mul(c.Sub(channel(1), channel(4)), gain), channel(3)))
		return c.Mul(filters, c.reshape(gain, alongAxis(filters.Dim(0), 0, filters.Rank())...))
	}}
}
