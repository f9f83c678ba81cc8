package operator

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/ops"
)

func normRows() map[string]row {
	return map[string]row{
		"BatchNormalization":        {in: arity{5, 5}, out: 5, build: batchNorm},
		"GroupNormalization":        {since: 18, in: arity{3, 3}, build: groupNorm},
		"InstanceNormalization":     {in: arity{3, 3}, build: instanceNorm},
		"LRN":                       {in: arity{1, 1}, traits: widens, build: localResponseNorm},
		"LayerNormalization":        {since: 17, in: arity{2, 3}, out: 3, build: layerNorm},
		"LpNormalization":           {in: arity{1, 1}, traits: widens, build: lpNorm},
		"MeanVarianceNormalization": {since: 9, in: arity{1, 1}, traits: widens, build: meanVarianceNorm},
		"RMSNormalization":          {since: 23, in: arity{2, 2}, build: rmsNorm},
	}
}

// epsilon reads a norm's epsilon.
func (n *node) epsilon() float64 { return nonZeroEpsilon(n.float("epsilon", 1e-5)) }

// nonZeroEpsilon returns an epsilon for package ops, where 0 would stand for the default.
func nonZeroEpsilon(eps float64) float64 { return cmp.Or(eps, math.SmallestNonzeroFloat64) }

// stashType reads the least precision of an operator's intermediate values.
func (n *node) stashType() dtype.DType {
	dt := n.dtype("stash_type", dtype.F32)
	if dt != 0 && !dt.IsFloat() {
		n.lacks("stash_type %v", dt)
	}
	return dt
}

// stashed applies f to x in f64, if the stash type asks for it and the device has it. Package ops always keeps at least f32.
func (c *call) stashed(x *Tensor, stash dtype.DType, f func(*Tensor) *Tensor) *Tensor {
	if stash != dtype.F64 || !c.hasFeature("f64") {
		return f(x)
	}
	return c.as(f(valid(c.as(x, stash))), x.DType())
}

// parameter returns an input that may be left out, in a dtype that package ops takes beside x:
// f64 mixes with no other.
func (c *call) parameter(i int, x *Tensor) *Tensor {
	t := c.optional(i)
	if t != nil && (t.DType() == dtype.F64 || x.DType() == dtype.F64) {
		return c.as(t, ir.Wide(x.DType()))
	}
	return t
}

func batchNorm(n *node) function {
	eps, momentum, training, spatial := n.epsilon(), n.float("momentum", 0.9), n.flag("training_mode"), n.flagOn("spatial")
	if outputs := n.kernel.Outputs; outputs > 1 && !training || outputs > 3 {
		n.lacks("the outputs for training before opset 14")
	}
	return func(c *call) *Tensor {
		x := c.ranked(0, 1, anyRank)
		shape := x.Shape()
		if !spatial || x.Rank() == 1 { // each element of an image is a channel
			x = c.reshape(x, shape[0], intmath.Product(shape[1:]))
		}
		vector := func(i int) *Tensor { return c.reshape(c.parameter(i, x), c.value(i).Len()) }
		opts := ops.NormOptions{Weight: vector(1), Bias: vector(2), Eps: eps}
		if !training {
			return c.reshape(c.BatchNorm(x, vector(3), vector(4), opts), shape...)
		}
		y, mean, variance := c.BatchNormTraining(x, opts)
		for i, current := range []*Tensor{valid(mean), variance} {
			running := c.in(3 + i)
			c.set(1+i, c.as(c.Add(c.times(c.as(running, current.DType()), momentum), c.times(current, 1-momentum)), running.DType()))
		}
		return c.reshape(y, shape...)
	}
}

func instanceNorm(n *node) function {
	eps := n.epsilon()
	return func(c *call) *Tensor {
		return c.InstanceNorm(c.in(0), ops.NormOptions{Weight: c.in(1), Bias: c.in(2), Eps: eps})
	}
}

func groupNorm(n *node) function {
	n.require("num_groups")
	eps, groups, stash, perGroup := n.epsilon(), n.positive("num_groups", 1), n.stashType(), n.opset < 21
	return func(c *call) *Tensor {
		return c.stashed(c.in(0), stash, func(x *Tensor) *Tensor {
			weight, bias := c.parameter(1, x), c.parameter(2, x)
			if perGroup {
				weight, bias = c.RepeatInterleave(weight, 0, x.Dim(1)/groups), c.RepeatInterleave(bias, 0, x.Dim(1)/groups)
			}
			return c.GroupNorm(x, groups, ops.NormOptions{Weight: weight, Bias: bias, Eps: eps})
		})
	}
}

// A rowNorm normalises along the last axis.
type rowNorm func(*ops.Scope, *Tensor, ops.NormOptions) *Tensor

// normalizeFrom applies a norm to all axes of x from a given one.
func (c *call) normalizeFrom(x *Tensor, axis int, norm rowNorm, opts ops.NormOptions) *Tensor {
	if axisOf(axis, x.Rank()) == x.Rank()-1 {
		return norm(c.Scope, x, opts)
	}
	y := c.mergingFrom(c.wide(x), axis, func(rows *Tensor) *Tensor { return norm(c.Scope, rows, ops.NormOptions{Eps: opts.Eps}) })
	return c.as(c.affine(y, opts.Weight, opts.Bias), x.DType())
}

// affine returns x·weight + bias, either of which may be nil.
func (c *call) affine(x, weight, bias *Tensor) *Tensor {
	if weight != nil {
		x = c.Mul(x, c.as(weight, x.DType()))
	}
	if bias != nil {
		x = c.Add(x, c.as(bias, x.DType()))
	}
	return x
}

func layerNorm(n *node) function {
	axis, eps, stash := n.int("axis", -1), n.epsilon(), n.stashType()
	return func(c *call) *Tensor {
		return c.stashed(c.in(0), stash, func(x *Tensor) *Tensor {
			if c.wants(1) {
				axes := append(span(axisOf(axis, x.Rank()), x.Rank()), ops.KeepDims)
				c.set(1, c.as(c.Mean(c.wide(x), axes...), stash))
				c.set(2, c.as(c.Rsqrt(c.plus(c.Var(c.wide(x), axes...), eps)), stash))
			}
			return c.normalizeFrom(x, axis, (*ops.Scope).LayerNorm, ops.NormOptions{Weight: c.parameter(1, x), Bias: c.parameter(2, x), Eps: eps})
		})
	}
}

func rmsNorm(n *node) function {
	axis, eps, stash := n.int("axis", -1), n.epsilon(), n.stashType()
	return func(c *call) *Tensor {
		x, weight := c.in(0), c.in(1)
		if weight.DType() == x.DType() && stash != dtype.F64 {
			return c.normalizeFrom(x, axis, (*ops.Scope).RMSNorm, ops.NormOptions{Weight: weight, Eps: eps})
		}
		unit := c.stashed(x, stash, func(x *Tensor) *Tensor {
			return c.normalizeFrom(x, axis, (*ops.Scope).RMSNorm, ops.NormOptions{Eps: eps})
		})
		return c.Mul(c.as(unit, weight.DType()), weight) // the result has the dtype of the weight
	}
}

func lpNorm(n *node) function {
	axis, norm := n.int("axis", -1), pNorm(n.positive("p", 2))
	return func(c *call) *Tensor {
		x := c.in(0)
		axis := axisOf(axis, x.Rank())
		norms := norm(c, x, []int{axis}).Unsqueeze(axis)
		return c.Where(c.Equal(norms, c.Scalar(0)), c.Scalar(0), c.Div(x, norms))
	}
}

func meanVarianceNorm(n *node) function {
	axes, eps := n.ints("axes"), n.float("epsilon", 1e-9)
	if axes == nil {
		axes = []int{0, 2, 3}
	}
	return func(c *call) *Tensor {
		x := c.in(0)
		axes := append(axesOf(axes, x.Rank()), ops.KeepDims)
		return c.Div(c.Sub(x, c.Mean(x, axes...)), c.plus(c.Std(x, axes...), eps))
	}
}

func localResponseNorm(n *node) function {
	n.require("size")
	alpha, beta, bias, size := n.float("alpha", 1e-4), n.float("beta", 0.75), n.float("bias", 1), n.positive("size", 1)
	return func(c *call) *Tensor {
		x := c.ranked(0, 2, anyRank)
		if x.Len() == 0 {
			return x
		}
		// With the channels as the height of an image, the mean over neighbours is a pool.
		squares := c.reshape(c.Mul(x, x), slices.Concat(x.Shape()[:2], []int{intmath.Product(x.Shape()[2:])})...)
		means := c.AvgPool2D(squares, ops.PoolOptions{Size: [2]int{size, 1}, Stride: [2]int{1, 1}, Padding: [2][2]int{{(size - 1) / 2, size / 2}}})
		return c.Div(x, c.Pow(c.plus(c.times(c.reshape(means, x.Shape()...), alpha), bias), c.Scalar(beta)))
	}
}
