package operator

import (
	"cmp"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
)

func quantizationRows() map[string]row {
	return map[string]row{
		"DequantizeLinear":      {since: 10, in: arity{2, 3}, build: dequantizeLinear},
		"DynamicQuantizeLinear": {since: 11, in: arity{1, 1}, out: 3, build: plain(dynamicQuantizeLinear)},
		"QuantizeLinear":        {since: 10, in: arity{2, 3}, build: quantizeLinear},

		"ConvInteger":   {since: 10, in: arity{2, 4}, build: convInteger},
		"MatMulInteger": {since: 10, in: arity{2, 4}, build: plain(matMulInteger)},
		"QLinearConv":   {since: 10, in: arity{8, 9}, build: qLinearConv},
		"QLinearMatMul": {since: 10, in: arity{8, 8}, build: plain(qLinearMatMul)},
	}
}

// A granularity says which elements share a scale and a zero point: all, those with the same
// position on an axis, or blocks along that axis.
type granularity struct{ axis, block int }

func (n *node) granularity() granularity {
	return granularity{n.int("axis", 1), n.int("block_size", 0)}
}

// spread returns a scale or a zero point in a shape that broadcasts to x.
func (g granularity) spread(c *call, parameter, x *Tensor) *Tensor {
	if g.block == 0 && parameter.Len() == 1 {
		return c.reshape(parameter)
	}
	axis := axisOf(g.axis, x.Rank())
	if g.block == 0 {
		return c.reshape(parameter, alongAxis(x.Dim(axis), axis, x.Rank())...)
	}
	need(g.block > 0 && parameter.Rank() == x.Rank() && parameter.Dim(axis) == intmath.CeilDiv(x.Dim(axis), min(g.block, maxExtent)),
		"parameters of shape %v do not fit blocks of %d in shape %v", parameter.Shape(), g.block, x.Shape())
	return c.RepeatInterleave(parameter, axis, min(g.block, x.Dim(axis))).Narrow(axis, 0, x.Dim(axis))
}

func quantizeLinear(n *node) function {
	g, declared, precision, saturate := n.granularity(), n.dtype("output_dtype", dtype.U8), n.dtype("precision", 0), n.flagOn("saturate")
	return func(c *call) *Tensor {
		x, to, precision := c.in(0), declared, cmp.Or(precision, c.dtype(1))
		var zero *Tensor
		if c.has(2) {
			zero, to = g.spread(c, c.in(2), x), c.dtype(2)
		}
		if !precision.IsFloat() {
			precision = dtype.F32
		}
		return c.quantize(c.wide(c.Div(c.as(x, precision), c.as(g.spread(c, c.in(1), x), precision))), zero, to, saturate)
	}
}

// quantize rounds floats that are already divided by their scale, and adds a zero point, which may be nil.
func (c *call) quantize(x, zero *Tensor, to dtype.DType, saturate bool) *Tensor {
	if !to.IsFloat() {
		x = c.Round(x)
	}
	return c.convert(c.affine(x, nil, zero), to, saturate) // a cast to integers always saturates
}

func dequantizeLinear(n *node) function {
	g, declared := n.granularity(), n.dtype("output_dtype", 0)
	return func(c *call) *Tensor {
		x := c.in(0)
		values, scale := c.Cast(x, dtype.F32), c.as(g.spread(c, c.in(1), x), dtype.F32)
		if c.has(2) {
			values = c.Sub(values, c.Cast(g.spread(c, c.in(2), x), dtype.F32))
		}
		return c.as(c.Mul(values, scale), cmp.Or(declared, c.dtype(1)))
	}
}

func dynamicQuantizeLinear(c *call) *Tensor {
	x := c.in(0)
	least, most := c.Zeros(x.DType()), c.Zeros(x.DType())
	if x.Len() > 0 {
		least, most = c.Minimum(c.Min(x), least), c.Maximum(c.Max(x), most)
	}
	scale := c.Where(c.Equal(least, most), c.Scalar(1), c.Div(c.Sub(most, least), c.Scalar(255)))
	zero := c.quantize(c.Div(c.Neg(least), scale), nil, dtype.U8, true)
	c.set(1, scale)
	c.set(2, zero)
	return c.quantize(c.Div(x, scale), zero, dtype.U8, true)
}
