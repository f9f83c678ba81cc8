package operator

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/ops"
)

func convolutionRows() map[string]row {
	return map[string]row{
		"Col2Im":        {since: 18, in: arity{3, 3}, host: []int{1, 2}, traits: mayOverflow, build: col2Im},
		"Conv":          {in: arity{2, 3}, build: conv},
		"ConvTranspose": {in: arity{2, 3}, build: convTranspose},
	}
}

func conv(n *node) function {
	attributes, groups := n.window(), n.positive("group", 1)
	return func(c *call) *Tensor {
		x, filters, bias := c.in(0), c.ranked(1, 3, anyRank), c.optional(2)
		w := attributes.over(x, filters.Shape()[2:])
		o := w.options()
		if len(w) == 3 {
			return c.Conv3D(x, filters, ops.Conv3DOptions{Stride: o.stride, Dilation: o.dilation, Padding: o.padding, Groups: groups, Bias: bias})
		}
		opts := ops.ConvOptions{Stride: lastTwo(o.stride), Dilation: lastTwo(o.dilation), Padding: lastTwo(o.padding), Groups: groups, Bias: bias}
		return w.asImages(func(in ...*Tensor) *Tensor { return c.Conv2D(in[0], in[1], opts) }, x, filters)
	}
}

func convTranspose(n *node) function {
	attributes, groups := n.window(), n.positive("group", 1)
	outputPadding, outputShape := n.ints("output_padding"), n.ints("output_shape")
	return func(c *call) *Tensor {
		filters := c.ranked(1, 3, anyRank)
		x, bias, w := c.ranked(0, filters.Rank(), filters.Rank()), c.optional(2), attributes.explicit(filters.Shape()[2:])
		need(len(outputPadding) == 0 || len(outputPadding) == len(w), "output_padding %v does not suit %d axes", outputPadding, len(w))
		need(len(outputShape) == 0 || len(outputShape) >= len(w), "output_shape %v does not suit %d axes", outputShape, len(w))
		w.checkAxes()
		var extra [maxWindowAxes]int
		lengthen := extra[maxWindowAxes-len(w):]
		copy(lengthen, outputPadding)
		for a, axis := range w {
			wanted := x.Dim(2+a) * axis.stride
			if len(outputShape) > 0 {
				wanted = outputShape[len(outputShape)-len(w)+a]
			} else if !attributes.isSame() {
				break
			}
			surplus := (x.Dim(2+a)-1)*axis.stride + axis.span() + lengthen[a] - wanted
			w[a].pad = attributes.halves(max(surplus, 0))
			lengthen[a] += max(-surplus, 0)
		}
		o := w.options()
		if len(w) == 3 {
			return c.ConvTranspose3D(x, filters, ops.ConvTranspose3DOptions{
				Stride: o.stride, Dilation: o.dilation, Padding: o.padding, OutputPadding: extra, Groups: groups, Bias: bias,
			})
		}
		opts := ops.ConvTransposeOptions{
			Stride: lastTwo(o.stride), Dilation: lastTwo(o.dilation), Padding: lastTwo(o.padding),
			OutputPadding: lastTwo(extra), Groups: groups, Bias: bias,
		}
		return w.asImages(func(in ...*Tensor) *Tensor { return c.ConvTranspose2D(in[0], in[1], opts) }, x, filters)
	}
}

// col2Im adds each tap of each window to the pixel that it lies on, and those on padding to a spare one.
func col2Im(n *node) function {
	attributes := windowAttributes{strides: n.ints("strides"), dilations: n.ints("dilations"), pads: n.ints("pads")}
	return func(c *call) *Tensor {
		columns, image, block := c.ranked(0, 3, 3), c.ints(1), c.ints(2)
		pixels := c.positions(slices.Concat([]int{1, 1}, image)...)
		w, spare := attributes.over(pixels, block), pixels.Len()
		taps := intmath.Product(block)
		at := c.reshape(c.unfold(pixels, w, float64(spare), nil), -1, taps).T()
		need(columns.Dim(1)%taps == 0 && columns.Dim(2) == at.Dim(1),
			"an input of shape %v does not hold %d blocks of %v", columns.Shape(), at.Dim(1), block)
		images, channels := columns.Dim(0), columns.Dim(1)/taps
		sums := c.Zeros(columns.DType(), images, channels, spare+1)
		sums = c.ScatterAdd(sums, 2, c.reshape(at, 1, 1, at.Len()), c.reshape(columns, images, channels, at.Len()))
		return c.reshape(sums.Narrow(2, 0, spare), slices.Concat([]int{images, channels}, image)...)
	}
}
