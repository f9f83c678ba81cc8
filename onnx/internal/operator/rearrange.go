package operator

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
)

func rearrangingRows() map[string]row {
	return map[string]row{
		"CenterCropPad":   {since: 18, in: arity{2, 2}, host: []int{1}, build: centerCropPad},
		"DepthToSpace":    {in: arity{1, 1}, traits: Cheap, build: depthToSpace},
		"Pad":             {in: arity{2, 4}, host: []int{1, 3}, build: pad},
		"ReverseSequence": {since: 10, in: arity{2, 2}, build: reverseSequence},
		"SpaceToDepth":    {in: arity{1, 1}, traits: Cheap, build: spaceToDepth},
		"Trilu":           {since: 14, in: arity{1, 2}, host: []int{1}, traits: Cheap, build: trilu},
	}
}

func pad(n *node) function {
	modes := map[string]ops.PadMode{"edge": ops.PadEdge, "reflect": ops.PadReflect, "wrap": ops.PadWrap}
	mode, copies := modes[n.oneOf("mode", "constant", "edge", "reflect", "wrap")]
	var value float64
	if n.opset < 11 {
		n.require("pads")
		value = n.float("value", 0)
	}
	padsOf := n.intsOrInput("pads", 11, 1)
	return func(c *call) *Tensor {
		x, pads := c.in(0), padsOf(c)
		axes := axesOf(c.ints(3), x.Rank())
		need(len(pads) == 2*len(axes), "the pads %v are not two for each of %d axes", pads, len(axes))
		widths := make([][2]int, x.Rank())
		for i, axis := range axes {
			widths[axis] = [2]int{pads[i], pads[len(axes)+i]}
		}
		if copies {
			return c.PadWith(crop(x, widths), mode, widths...)
		}
		if !c.has(2) || c.value(2).Len() == 0 {
			return c.padOrCrop(x, value, widths)
		}
		if number, ok := c.value(2).Number(); ok {
			return c.padOrCrop(x, number, widths)
		}
		// The value depends on data, or is an int64 that no float64 holds.
		isInside := c.padOrCrop(c.Ones(dtype.Bool, x.Shape()...), 0, slices.Clone(widths))
		return c.Where(isInside, c.padOrCrop(x, 0, widths), c.reshape(c.in(2)))
	}
}

// crop removes the entries that negative widths stand for, and sets those widths to 0.
func crop(x *Tensor, widths [][2]int) *Tensor {
	for axis, w := range widths {
		size := x.Dim(axis)
		need(w[0] >= -size && w[1] >= -size && min(w[0], 0)+min(w[1], 0) >= -size, "the pads %v remove more than an axis of size %d", w, size)
		x = x.Narrow(axis, max(-w[0], 0), size+min(w[0], 0)+min(w[1], 0))
		widths[axis] = [2]int{max(w[0], 0), max(w[1], 0)}
	}
	return x
}

// padOrCrop pads every axis of x with a value, or crops it where a width is negative.
func (c *call) padOrCrop(x *Tensor, value float64, widths [][2]int) *Tensor {
	shape, isOvercropped := valid(x).Shape(), false
	for axis, w := range widths {
		need(max(w[0], w[1]) <= maxExtent && min(w[0], w[1]) >= -maxExtent, "the pads %v are too large", w)
		isOvercropped = isOvercropped || shape[axis]+min(w[0], 0)+min(w[1], 0) < 0
		shape[axis] += w[0] + w[1]
	}
	if isOvercropped { // what is left lies in the other side's padding
		return valid(c.Full(x.DType(), value, shape...))
	}
	if x = crop(x, widths); !slices.ContainsFunc(widths, func(w [2]int) bool { return w != [2]int{} }) {
		return x
	}
	return valid(c.Pad(x, value, widths...))
}

func centerCropPad(n *node) function {
	axes := n.ints("axes")
	return func(c *call) *Tensor {
		x, sizes := c.in(0), c.ints(1)
		axes := axesOf(axes, x.Rank())
		need(len(sizes) == len(axes), "the sizes %v are not one for each of %d axes", sizes, len(axes))
		widths := make([][2]int, x.Rank())
		for i, axis := range axes {
			extra := sizes[i] - x.Dim(axis)
			widths[axis] = [2]int{extra / 2, extra - extra/2}
		}
		return c.padOrCrop(x, 0, widths)
	}
}

// blockOrder reads the size of the blocks, and whether a block's pixels vary slower than the channels.
func (n *node) blockOrder() (size int, depthFirst bool) {
	n.require("blocksize")
	return n.positive("blocksize", 1), n.oneOf("mode", "DCR", "CRD") == "DCR"
}

func depthToSpace(n *node) function {
	b, depthFirst := n.blockOrder()
	return func(c *call) *Tensor {
		x := c.ranked(0, 4, 4)
		images, channels, h, w := x.Dim(0), x.Dim(1)/(b*b), x.Dim(2), x.Dim(3)
		if depthFirst {
			x = c.reshape(x, images, b, b, channels, h, w).Permute(0, 3, 4, 1, 5, 2)
		} else {
			x = c.reshape(x, images, channels, b, b, h, w).Permute(0, 1, 4, 2, 5, 3)
		}
		return c.reshape(x, images, channels, h*b, w*b)
	}
}

func spaceToDepth(n *node) function {
	b, depthFirst := n.blockOrder()
	return func(c *call) *Tensor {
		x := c.ranked(0, 4, 4)
		images, channels, h, w := x.Dim(0), x.Dim(1), x.Dim(2)/b, x.Dim(3)/b
		if x = c.reshape(x, images, channels, h, b, w, b); depthFirst {
			x = x.Permute(0, 3, 5, 1, 2, 4)
		} else {
			x = x.Permute(0, 1, 3, 5, 2, 4)
		}
		return c.reshape(x, images, channels*b*b, h, w)
	}
}

func trilu(n *node) function {
	upper := n.flagOn("upper")
	return func(c *call) *Tensor {
		if upper {
			return c.Triu(c.in(0), c.int(1, 0))
		}
		return c.Tril(c.in(0), c.int(1, 0))
	}
}

func reverseSequence(n *node) function {
	batchAxis, timeAxis := n.int("batch_axis", 1), n.int("time_axis", 0)
	if [2]int{batchAxis, timeAxis} != [2]int{1, 0} && [2]int{batchAxis, timeAxis} != [2]int{0, 1} {
		n.malformed("batch_axis and time_axis must be 0 and 1, in either order")
	}
	return func(c *call) *Tensor {
		x := c.ranked(0, 2, anyRank)
		lengths := c.reshape(c.lengths(1, x.Dim(timeAxis)), alongAxis(x.Dim(batchAxis), batchAxis, x.Rank())...)
		times := c.positions(alongAxis(x.Dim(timeAxis), timeAxis, x.Rank())...)
		return c.Gather(x, timeAxis, c.Where(c.Less(times, lengths), c.plus(c.Sub(lengths, times), -1), times))
	}
}
