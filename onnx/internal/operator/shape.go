package operator

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
)

func shapeRows() map[string]row {
	return map[string]row{
		"Concat":    {in: arity{1, many}, traits: Cheap | NoBroadcast, build: concat},
		"Expand":    {since: 8, in: arity{2, 2}, host: []int{1}, build: plain(expand)},
		"Flatten":   {in: arity{1, 1}, traits: Cheap, build: flatten},
		"Identity":  {in: arity{1, 1}, traits: Cheap, build: plain(func(c *call) *Tensor { return c.give(c.inputs[0]) })},
		"Reshape":   {in: arity{2, 2}, host: []int{1}, traits: Cheap, build: reshape},
		"Shape":     {in: arity{1, 1}, traits: ShapeOnly | Cheap, build: shape},
		"Size":      {in: arity{1, 1}, traits: ShapeOnly | Cheap, build: plain(size)},
		"Slice":     {in: arity{3, 5}, host: []int{1, 2, 3, 4}, traits: Cheap, build: slice},
		"Split":     {in: arity{1, 2}, out: many, host: []int{1}, traits: Cheap, build: split},
		"Squeeze":   {in: arity{1, 2}, host: []int{1}, traits: Cheap, build: squeeze},
		"Tile":      {in: arity{2, 2}, host: []int{1}, build: plain(tile)},
		"Transpose": {in: arity{1, 1}, traits: Cheap, build: transpose},
		"Unsqueeze": {in: arity{2, 2}, host: []int{1}, traits: Cheap, build: unsqueeze},
	}
}

func shape(n *node) function {
	start, end := n.int("start", 0), n.int("end", many)
	return func(c *call) *Tensor {
		sizes := c.value(0).Shape()
		from, to := clampBound(start, len(sizes), 0, len(sizes)), clampBound(end, len(sizes), 0, len(sizes))
		sizes = sizes[from:max(from, to)]
		return c.give(int64s(sizes, len(sizes)))
	}
}

// clampBound returns a position on an axis of some size, which counts from the end if negative, held within a range.
func clampBound(position, size, least, most int) int {
	if position < 0 {
		position += size
	}
	return max(least, min(position, most))
}

func size(c *call) *Tensor { return c.give(int64s([]int{c.value(0).Len()})) }

// reshaped gives the first input under another shape. That of an array takes no op.
func (c *call) reshaped(shape []int) *Tensor {
	if a := c.value(0).Array; a != nil && !slices.Contains(shape, -1) && len(shape) <= 1 && intmath.Product(shape) == intmath.Product(a.Shape) {
		return c.give(Value{Array: &Array{a.DType, shape, a.Data}})
	}
	return c.reshape(c.in(0), shape...)
}

func reshape(n *node) function {
	zeroIsSize := n.flag("allowzero")
	return func(c *call) *Tensor {
		from, to := c.value(0).Shape(), c.ints(1)
		for i, size := range to {
			if size == 0 && !zeroIsSize {
				need(i < len(from), "the shape %v copies an axis that %v lacks", to, from)
				to[i] = from[i]
			}
		}
		return c.reshaped(to)
	}
}

func flatten(n *node) function {
	axis := n.int("axis", 1)
	return func(c *call) *Tensor {
		shape, axis := c.value(0).Shape(), axis
		if axis != len(shape) {
			axis = axisOf(axis, len(shape))
		}
		return c.reshaped([]int{intmath.Product(shape[:axis]), intmath.Product(shape[axis:])})
	}
}

func squeeze(n *node) function {
	axes := n.intsOrInput("axes", 13, 1)
	return func(c *call) *Tensor { return c.in(0).Squeeze(axes(c)...) }
}

func unsqueeze(n *node) function {
	if n.opset < 13 {
		n.require("axes")
	}
	axes := n.intsOrInput("axes", 13, 1)
	return func(c *call) *Tensor { return c.in(0).Unsqueeze(axes(c)...) }
}

func transpose(n *node) function {
	order := n.ints("perm")
	return func(c *call) *Tensor {
		x, order := c.in(0), order
		if order == nil {
			order = span(0, x.Rank())
			slices.Reverse(order)
		}
		return x.Permute(order...)
	}
}

func expand(c *call) *Tensor {
	x := c.in(0)
	return x.BroadcastTo(broadcastShape(x.Shape(), c.ints(1))...)
}

func tile(c *call) *Tensor {
	x, counts := c.in(0), c.ints(1)
	need(len(counts) == x.Rank(), "the repeats %v do not fit shape %v", counts, x.Shape())
	return c.Repeat(x, counts...)
}

func concat(n *node) function {
	n.require("axis")
	axis := n.int("axis", 0)
	return func(c *call) *Tensor {
		parts := c.all()
		// Exporters pass empty tensors whose other sizes do not match, and runtimes let them.
		if filled := slices.DeleteFunc(slices.Clone(parts), func(t *Tensor) bool { return t.Len() == 0 && t.Dim(axis) == 0 }); len(filled) > 0 {
			parts = filled
		}
		return c.Concat(axis, parts...)
	}
}

func split(n *node) function {
	axis, sizesOf, count := n.int("axis", 0), n.intsOrInput("split", 13, 1), len(n.Outputs)
	if n.int("num_outputs", count) != count || count == 0 {
		n.malformed("num_outputs is not the number of its outputs")
	}
	mayBeUneven := n.opset >= 18
	return func(c *call) *Tensor {
		x, sizes := c.in(0), sizesOf(c)
		length := x.Dim(axisOf(axis, x.Rank()))
		if len(sizes) == 0 {
			need(mayBeUneven || length%count == 0, "an axis of size %d does not split into %d equal parts", length, count)
			sizes = slices.Repeat([]int{intmath.CeilDiv(length, count)}, count)
			sizes[count-1] = length - (count-1)*sizes[0]
		}
		need(len(sizes) == count, "the sizes %v are not one for each of %d outputs", sizes, count)
		for i, part := range cut(x, axis, sizes) {
			c.set(i, part)
		}
		return nil
	}
}

// cut returns views of consecutive parts of x, whose sizes must add up to an axis.
func cut(x *Tensor, axis int, sizes []int) (parts []*Tensor) {
	start := 0
	for _, size := range sizes {
		need(0 <= size && size <= x.Dim(axis)-start, "the sizes %v do not add up to %d", sizes, x.Dim(axis))
		parts = append(parts, valid(x.Narrow(axis, start, size)))
		start += size
	}
	need(start == x.Dim(axis), "the sizes %v do not add up to %d", sizes, x.Dim(axis))
	return parts
}

func slice(n *node) function {
	if n.opset < 10 {
		n.require("starts", "ends")
	}
	startsOf, endsOf, listed := n.intsOrInput("starts", 10, 1), n.intsOrInput("ends", 10, 2), n.intsOrInput("axes", 10, 3)
	return func(c *call) *Tensor {
		x, starts, ends, axes, steps := c.in(0), startsOf(c), endsOf(c), listed(c), c.ints(4)
		if axes == nil {
			axes = span(0, len(starts))
		}
		if steps == nil {
			steps = ones(len(starts))
		}
		need(len(ends) == len(starts) && len(axes) == len(starts) && len(steps) == len(starts),
			"the starts %v, ends %v, axes %v and steps %v differ in number", starts, ends, axes, steps)
		for i, axis := range axesOf(axes, x.Rank()) {
			x = sliceAxis(x, axis, starts[i], ends[i], steps[i])
		}
		return x
	}
}

// sliceAxis differs from Python's slicing in that a backward slice that starts before the axis starts at 0.
func sliceAxis(x *Tensor, axis, start, end, step int) *Tensor {
	size := x.Dim(axis)
	if step < 0 && size > 0 {
		start = clampBound(start, size, 0, size-1)
	}
	return valid(x.Slice(axis, start, end, max(-size-1, min(step, size+1))))
}
