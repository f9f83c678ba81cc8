package tensor

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/layout"
)

// derive returns a function that makes a view of t from the two results of a
// method of Layout. If that failed, the error names op.
func (t *Tensor) derive(op string) func(layout.Layout, error) *Tensor {
	return func(l layout.Layout, err error) *Tensor { return (*Tensor)(t.core().Derive(op, l, err)) }
}

// T swaps the last two axes. It leaves a vector or a scalar as it is.
func (t *Tensor) T() *Tensor {
	if t.Rank() < 2 {
		return t.derive("T")(*t.layout(), nil)
	}
	return t.derive("T")(t.layout().Transpose(-2, -1))
}

// Transpose swaps axes a and b.
func (t *Tensor) Transpose(a, b int) *Tensor {
	return t.derive("Transpose")(t.layout().Transpose(a, b))
}

// Permute reorders the axes: the i'th of the result is axes[i] of t.
func (t *Tensor) Permute(axes ...int) *Tensor {
	return t.derive("Permute")(t.layout().Permute(axes...))
}

// Narrow keeps length entries of an axis, from start. All must exist.
func (t *Tensor) Narrow(axis, start, length int) *Tensor {
	return t.derive("Narrow")(t.layout().Narrow(axis, start, length))
}

// Slice keeps start:stop:step of an axis, as in Python: negative bounds count
// from the end, bounds past either end are clipped, and a negative step walks
// backwards. So Slice(0, -1, math.MinInt, -1) reverses axis 0.
func (t *Tensor) Slice(axis, start, stop, step int) *Tensor {
	return t.derive("Slice")(t.layout().Slice(axis, start, stop, step))
}

// Select keeps entry i of an axis, and drops that axis.
func (t *Tensor) Select(axis, i int) *Tensor {
	return t.derive("Select")(t.layout().Select(axis, i))
}

// BroadcastTo repeats t along new leading axes and along axes of size 1. The
// result cannot be written to.
func (t *Tensor) BroadcastTo(shape ...int) *Tensor {
	return t.derive("BroadcastTo")(t.layout().BroadcastTo(shape...))
}

// Squeeze drops the given axes, which must have size 1. With no axes it drops
// all of size 1.
func (t *Tensor) Squeeze(axes ...int) *Tensor {
	return t.derive("Squeeze")(t.layout().Squeeze(axes...))
}

// Unsqueeze inserts axes of size 1. They are numbered as in the result.
func (t *Tensor) Unsqueeze(axes ...int) *Tensor {
	return t.derive("Unsqueeze")(t.layout().Unsqueeze(axes...))
}

// View gives the same elements another shape, in which one size may be -1 for
// whatever is left. It fails if that needs a copy, which Scope.Reshape makes.
func (t *Tensor) View(shape ...int) *Tensor {
	dense, err := t.layout().Infer(shape)
	if err != nil {
		return t.derive("View")(dense, err)
	}
	l, ok := t.layout().Reshape(dense.Shape()...)
	if !ok {
		err = layout.Errorf("this view of shape %v needs a copy to become %v: use Reshape", t.Shape(), slices.Clone(shape))
	}
	return t.derive("View")(l, err)
}
