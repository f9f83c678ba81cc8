package linalg

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// systems are the equations a·x = b, as two stacks. The axes of the batch along which a is
// broadcast have become more columns of b, so no matrix is copied or factored twice.
type systems struct {
	a, b *tensor.Tensor

	vector bool  // whether b was one
	axes   []int // of the broadcast b, in the order that the stack has them
	shape  []int // the sizes of those axes
	rows   int   // the place of the rows among them
}

// systems arranges the equations of an a that has been checked, or fails the call.
func (c *call) systems(a, b *tensor.Tensor) (sys systems, ok bool) {
	columns := b
	if sys.vector = b.Rank() == 1; sys.vector {
		columns = b.Unsqueeze(1)
	}
	if b.Rank() == 0 || columns.Dim(-2) != a.Dim(-2) {
		return sys, c.ok(layout.Errorf("b must be a vector or matrices with a row for each of a's: %v and %v", a.Shape(), b.Shape()))
	}
	if a.DType() != b.DType() {
		return sys, c.ok(engine.Errorf(tensor.ErrDType, "dtypes differ: %v and %v", a.DType(), b.DType()))
	}
	common, err := layout.Broadcast(batchOf(a), batchOf(columns))
	if err != nil {
		return sys, c.ok(layout.Errorf("the batches do not broadcast: %v and %v", a.Shape(), b.Shape()))
	}
	rank := common.Rank
	var shared []int
	for axis, size := range slices.Concat(slices.Repeat([]int{1}, rank-len(batchOf(a))), batchOf(a)) {
		if size == common.Dim(axis) {
			sys.axes = append(sys.axes, axis)
		} else {
			shared = append(shared, axis)
		}
	}
	sys.rows = len(sys.axes)
	sys.axes = slices.Concat(sys.axes, []int{rank}, shared, []int{rank + 1})
	columns = columns.BroadcastTo(slices.Concat(common.Shape(), []int{columns.Dim(-2), columns.Dim(-1)})...).Permute(sys.axes...)
	if !c.made(columns) {
		return sys, false
	}
	sys.shape = columns.Shape()
	sys.a = c.stack(a)
	sys.b = c.Reshape(columns, intmath.Product(batchOf(a)), a.Dim(-2), intmath.Product(sys.shape[sys.rows+1:]))
	return sys, c.made(sys.a, sys.b)
}

// solution gives a stack of solutions the shape that the caller expects.
func (sys *systems) solution(c *call, x *tensor.Tensor) *tensor.Tensor {
	shape, back := slices.Clone(sys.shape), make([]int, len(sys.axes))
	shape[sys.rows] = sys.a.Dim(2)
	for i, axis := range sys.axes {
		back[axis] = i
	}
	if x = c.Reshape(x, shape...).Permute(back...); sys.vector {
		x = x.Squeeze(-1)
	}
	return c.Contiguous(x)
}
