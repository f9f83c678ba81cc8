package ops

// This file holds the shapes and views that ops make of their operands.

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// shapeOf is t.Shape without the copy. The result must not be changed.
func shapeOf(t *tensor.Tensor) []int { return layoutOf(t).Shape() }

// view returns t's storage under another layout, which it trusts to be valid.
func view(t *tensor.Tensor, l layout.Layout) *tensor.Tensor { return public(core(t).As(l)) }

// distinct returns t with each broadcast axis cut to size 1.
func distinct(t *tensor.Tensor) *tensor.Tensor { return view(t, layoutOf(t).Unbroadcast()) }

// axisLast moves an axis of t to the end, where kernels expect the axis that they
// work along.
func axisLast(t *tensor.Tensor, axis int) *tensor.Tensor {
	var set layout.AxisSet
	set[axis] = true
	return view(t, layoutOf(t).MoveLast(set))
}

// shapeWith returns t's shape with another size on one axis.
func shapeWith(t *tensor.Tensor, axis, size int) []int {
	shape := t.Shape()
	if axis < 0 {
		axis += len(shape)
	}
	if 0 <= axis && axis < len(shape) { // a failed tensor has no axes
		shape[axis] = size
	}
	return shape
}

// leadingShape returns t's shape without its last n axes.
func leadingShape(t *tensor.Tensor, n int) []int { return shapeOf(t)[:max(t.Rank()-n, 0)] }

// broadcastBatch broadcasts all but the last n axes of t.
func broadcastBatch(t *tensor.Tensor, batch []int, n int) *tensor.Tensor {
	if own := leadingShape(t, n); !slices.Equal(own, batch) {
		return t.BroadcastTo(slices.Concat(batch, shapeOf(t)[len(own):])...)
	}
	return t
}

// splitAxis views an axis of t as two axes. The first has size outer, which must
// divide the size of the axis.
func splitAxis(t *tensor.Tensor, axis, outer int) *tensor.Tensor {
	if err := firstFailure(t); err != nil {
		return t
	}
	return t.View(slices.Replace(t.Shape(), axis, axis+1, outer, t.Dim(axis)/outer)...)
}

func reversed(x *tensor.Tensor, axis int) *tensor.Tensor { return x.Slice(axis, -1, math.MinInt, -1) }

func isEmpty(t *tensor.Tensor) bool { return t.Len() == 0 }
