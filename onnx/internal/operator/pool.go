package operator

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/ops"
)

func poolRows() map[string]row {
	return map[string]row{
		"AveragePool":       {in: arity{1, 1}, build: averagePool},
		"GlobalAveragePool": {in: arity{1, 1}, build: plain(global(ofAnyDType((*ops.Scope).Mean)))},
		"GlobalLpPool":      {in: arity{1, 1}, traits: widens, build: func(n *node) function { return global(pNorm(n.positive("p", 2))) }},
		"GlobalMaxPool":     {in: arity{1, 1}, build: plain(global(ofAnyDType((*ops.Scope).Max)))},
		"LpPool":            {in: arity{1, 1}, traits: widens, build: lpPool},
		"MaxPool":           {in: arity{1, 1}, out: 2, build: maxPool},
		"MaxUnpool":         {since: 9, in: arity{2, 3}, host: []int{2}, build: maxUnpool},
	}
}

// global returns the function that reduces each channel of each image.
func global(reduce reducer) function {
	return func(c *call) *Tensor {
		x := c.ranked(0, 2, anyRank)
		channels := x.Shape()[:2]
		return c.reshape(reduce(c, c.reshape(x, x.Dim(0), x.Dim(1), intmath.Product(x.Shape()[2:])), []int{2}), slices.Concat(channels, ones(x.Rank()-2))...)
	}
}

// pNorm returns the reducer to the p-norm. It divides by the largest magnitude first, so that no power overflows.
func pNorm(p int) reducer {
	return func(c *call, x *Tensor, axes []int) *Tensor {
		switch {
		case p == 1 || x.Len() == 0:
			return c.Sum(c.Abs(x), axes...)
		case p == 2:
			return c.Norm(x, axes...)
		}
		magnitudes := c.Abs(x)
		largest := c.Max(magnitudes, append(slices.Clone(axes), ops.KeepDims)...)
		scale := c.Where(c.Or(c.Equal(largest, c.Scalar(0)), c.IsInf(largest)), c.Scalar(1), largest)
		sums := valid(c.Sum(c.Pow(c.Div(magnitudes, scale), c.Scalar(float64(p))), axes...))
		return c.Mul(c.Pow(sums, c.Scalar(1/float64(p))), c.reshape(scale, sums.Shape()...))
	}
}

// A pooling is the attributes that the pools share.
type pooling struct {
	windowAttributes
	ceil bool
}

func (n *node) pooling() pooling {
	n.require("kernel_shape")
	p := pooling{n.window(), n.flag("ceil_mode")}
	p.ceil = p.ceil && !p.isSame()
	return p
}

type (
	pool2D func(*ops.Scope, *Tensor, ops.PoolOptions) *Tensor
	pool3D func(*ops.Scope, *Tensor, ops.Pool3DOptions) *Tensor
)

func (p *pooling) apply(c *call, x *Tensor, flat pool2D, solid pool3D, excludePadding bool) *Tensor {
	w := p.over(x, p.size)
	o := w.options()
	if len(w) == 3 {
		return valid(solid(c.Scope, x, ops.Pool3DOptions{
			Size: o.size, Stride: o.stride, Dilation: o.dilation, Padding: o.padding, CeilMode: p.ceil, ExcludePadding: excludePadding,
		}))
	}
	opts := ops.PoolOptions{
		Size: lastTwo(o.size), Stride: lastTwo(o.stride), Dilation: lastTwo(o.dilation), Padding: lastTwo(o.padding),
		CeilMode: p.ceil, ExcludePadding: excludePadding,
	}
	return valid(w.asImages(func(in ...*Tensor) *Tensor { return flat(c.Scope, in[0], opts) }, x))
}

// windows returns the taps [N, C, steps..., taps] of each of the pool's windows, padded with a value.
func (p *pooling) windows(c *call, x *Tensor, value float64) *Tensor {
	w := p.over(x, p.size)
	steps := mapped(span(0, len(w)), func(a int) int {
		axis, length := w[a], x.Dim(2+a)
		if !p.ceil {
			return axis.steps(length)
		}
		axis.pad[1] += axis.stride - 1
		return min(axis.steps(length), (length+axis.pad[0]-1)/axis.stride+1) // no window starts past the input
	})
	return c.reshape(c.unfold(x, w, value, steps), slices.Concat(x.Shape()[:2], steps, []int{intmath.Product(p.size)})...)
}

func averagePool(n *node) function {
	p, countPadding := n.pooling(), n.flag("count_include_pad")
	// What ceil_mode lets hang over the padding is not counted, as in PyTorch and ONNX Runtime. ONNX's own
	// test of a dilated window, which PyTorch lacks, counts it, so there is no agreed answer for those.
	if p.ceil && countPadding && slices.ContainsFunc(p.dilations, func(d int) bool { return d > 1 }) {
		n.lacks("dilations with both ceil_mode and count_include_pad")
	}
	return func(c *call) *Tensor {
		return p.apply(c, c.in(0), (*ops.Scope).AvgPool2D, (*ops.Scope).AvgPool3D, !countPadding)
	}
}

func lpPool(n *node) function {
	p, norm := n.pooling(), pNorm(n.positive("p", 2))
	return func(c *call) *Tensor { return norm(c, p.windows(c, c.in(0), 0), []int{-1}) }
}

func maxPool(n *node) function {
	p, columnMajor := n.pooling(), n.flag("storage_order")
	return func(c *call) *Tensor {
		x := c.in(0)
		y := p.apply(c, x, (*ops.Scope).MaxPool2D, (*ops.Scope).MaxPool3D, false)
		if !c.wants(1) {
			return y
		}
		order := span(0, x.Rank())
		if columnMajor {
			slices.Reverse(order[2:])
		}
		positions := p.windows(c, c.positions(x.Permute(order...).Shape()...).Permute(order...), -1)
		taps := p.windows(c, x, 0)
		isGreatest := c.Or(c.Equal(taps, y.Unsqueeze(-1)), c.NotEqual(taps, taps))
		first := c.ArgMax(c.Cast(c.And(isGreatest, c.GreaterEqual(positions, c.Scalar(0))), dtype.I32), -1)
		c.set(1, c.Cast(c.Gather(positions, -1, first.Unsqueeze(-1)).Squeeze(-1), dtype.I64))
		return y
	}
}

func maxUnpool(n *node) function {
	n.require("kernel_shape")
	attributes := windowAttributes{size: n.ints("kernel_shape"), strides: n.ints("strides"), pads: n.ints("pads")}
	return func(c *call) *Tensor {
		x, indices, shape := c.in(0), c.raw(1), c.ints(2)
		needSameShape(x, indices)
		if w := attributes.over(x, attributes.size); shape == nil {
			shape = x.Shape()
			for a, axis := range w {
				shape[2+a] = (shape[2+a]-1)*axis.stride + axis.size - axis.pad[0] - axis.pad[1]
			}
		}
		y := valid(c.Zeros(x.DType(), shape...))
		return c.reshape(c.IndexPut(c.reshape(y, y.Len()), x, indices), shape...)
	}
}
