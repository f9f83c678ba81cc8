package operator

import (
	"slices"

	"github.com/weftgpu/weft/tensor"
)

func indexRows() map[string]row {
	return map[string]row{
		"Gather":         {in: arity{2, 2}, traits: Cheap, build: gather},
		"GatherElements": {since: 11, in: arity{2, 2}, traits: Cheap, build: gatherElements},
		"GatherND":       {since: 11, in: arity{2, 2}, build: gatherND},
	}
}

func gather(n *node) function {
	axis := n.int("axis", 0)
	return func(c *call) *Tensor {
		x := c.in(0)
		if index, ok := c.value(1).Ints(); ok && len(c.value(1).Shape()) == 0 {
			if size := x.Dim(axisOf(axis, x.Rank())); index[0] < -size || index[0] >= size {
				refuse(tensor.ErrIndex, "index %d is out of range for an axis of size %d", index[0], size)
			}
			return x.Select(axis, index[0])
		}
		return c.IndexSelect(x, axis, c.raw(1))
	}
}

func gatherElements(n *node) function {
	axis := n.int("axis", 0)
	return func(c *call) *Tensor { return c.pick(c.in(0), axis, c.raw(1)) }
}

// pick is Gather of package ops for an index that may be shorter than x on the other axes.
func (c *call) pick(x *Tensor, axis int, index *Tensor) *Tensor {
	shape := x.Shape()
	axis = axisOf(axis, len(shape))
	for other, size := range shape {
		need(index.Rank() == len(shape) && (other == axis || index.Dim(other) <= size),
			"indices of shape %v do not fit data of shape %v", index.Shape(), shape)
		if other != axis {
			x = x.Narrow(other, 0, index.Dim(other))
		}
	}
	return valid(c.Gather(x, axis, index))
}

func gatherND(n *node) function {
	batchAxes := n.int("batch_dims", 0)
	return func(c *call) *Tensor {
		x, tuples := c.in(0), c.ranked(1, 1, anyRank)
		need(0 <= batchAxes && batchAxes < min(x.Rank(), tuples.Rank()) && slices.Equal(x.Shape()[:batchAxes], tuples.Shape()[:batchAxes]),
			"the shapes %v and %v do not share %d batch axes", x.Shape(), tuples.Shape(), batchAxes)
		var indices []*Tensor
		for axis := range batchAxes {
			indices = append(indices, c.positions(alongAxis(x.Dim(axis), axis, tuples.Rank()-1)...))
		}
		return c.Index(x, append(indices, coordinates(tuples, x.Rank()-batchAxes)...)...)
	}
}

// coordinates returns the entries of the last axis of some tuples, which index at most so many axes.
func coordinates(tuples *Tensor, axes int) []*Tensor {
	count := tuples.Dim(-1)
	need(1 <= count && count <= axes, "indices of shape %v do not fit %d axes of data", tuples.Shape(), axes)
	return mapped(span(0, count), func(i int) *Tensor { return tuples.Select(-1, i) })
}
