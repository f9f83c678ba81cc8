package ops

// Indices into several axes become one index into those axes flattened.

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// Index is NumPy's x[i, j, ...], with an index for each of x's first axes. The indices
// broadcast together, and their shape takes the place of those axes. Each is checked
// against its own axis, as in [Scope.Gather].
func (s *Scope) Index(x *tensor.Tensor, indices ...*tensor.Tensor) *tensor.Tensor {
	return s.op("Index", append([]*tensor.Tensor{x}, indices...)...).result(func() *tensor.Tensor {
		at, shape, err := s.flatIndex(x, indices)
		if err != nil {
			return fail(err)
		}
		return s.gatherLeading(x, len(indices), at).View(shape...)
	})
}

// gatherLeading picks entries of x's first n axes by their row-major positions.
func (s *Scope) gatherLeading(x *tensor.Tensor, n int, at checkedIndex) *tensor.Tensor {
	rows := s.flattenLeading(x, n)
	if err := firstFailure(rows, at.values); err != nil {
		return fail(err)
	}
	return s.gather(rows, 0, at.flattenedOnto(s, 0, rows.Rank()))
}

// IndexPut returns a copy of x after x[i, j, ...] = src, where src broadcasts to the shape
// that [Scope.Index] would give. Where several elements have one position, any of them may win.
func (s *Scope) IndexPut(x, src *tensor.Tensor, indices ...*tensor.Tensor) *tensor.Tensor {
	return s.indexInto("IndexPut", ir.Scatter{}, x, src, indices)
}

// IndexAdd is [Scope.IndexPut] that adds every element of src to x, as NumPy's add.at does.
// The order of the additions is the same in every run on a device.
func (s *Scope) IndexAdd(x, src *tensor.Tensor, indices ...*tensor.Tensor) *tensor.Tensor {
	return s.indexInto("IndexAdd", ir.Scatter{Add: true}, x, src, indices)
}

func (s *Scope) indexInto(name string, kind ir.Scatter, x, src *tensor.Tensor, indices []*tensor.Tensor) *tensor.Tensor {
	return s.op(name, append([]*tensor.Tensor{x, src}, indices...)...).result(func() *tensor.Tensor {
		at, shape, err := s.flatIndex(x, indices)
		if err != nil {
			return fail(err)
		}
		if err := checkBroadcasts("src", src, "the indexed part", shape); err != nil {
			return fail(err)
		}
		rows := s.flattenLeading(x, len(indices))
		values := s.flattenLeading(s.adapt(src, x.DType()).BroadcastTo(shape...), at.values.Rank())
		if err := firstFailure(rows, values); err != nil {
			return fail(err)
		}
		return s.scattered(kind, rows, 0, at.flattenedOnto(s, 0, rows.Rank()), values).View(shapeOf(x)...)
	})
}

// flatIndex returns the row-major positions that indices name on x's first axes, and the
// shape of x so indexed.
func (s *Scope) flatIndex(x *tensor.Tensor, indices []*tensor.Tensor) (at checkedIndex, shape []int, err error) {
	if len(indices) == 0 || len(indices) > x.Rank() {
		return at, nil, shapeError("%d indices do not fit shape %v", len(indices), x.Shape())
	}
	var common layout.Layout
	for _, index := range indices {
		if common, err = layout.Broadcast(common.Shape(), shapeOf(index)); err != nil {
			return at, nil, err
		}
	}
	sizes := shapeOf(x)[:len(indices)]
	shape = slices.Concat(common.Shape(), shapeOf(x)[len(indices):])
	if err := cmp.Or(layout.Check(shape), checkIndexable(intmath.Product(sizes))); err != nil {
		return at, nil, err
	}
	if len(indices) == 1 {
		at = s.checkIndices(indices[0], sizes[0])
		return at, shape, firstFailure(at.values)
	}
	for axis, size := range sizes { // a step for each, since a call has one check
		var f formula
		index := s.checkIndices(indices[axis], size)
		if err := firstFailure(index.values); err != nil {
			return at, nil, err
		}
		position := f.load(index.values).apply(ir.Index, f.constant(dtype.I32, float64(size)))
		if axis > 0 {
			position = position.add(f.load(at.values).times(float64(size)))
		}
		at.values = s.empty(dtype.I32, f.shape.Shape()...)
		if err := s.storeChecked(at.values, position, index.check); err != nil {
			return at, nil, err
		}
	}
	return at, shape, nil
}

// flattenLeading makes one axis of x's first n, which may be none.
func (s *Scope) flattenLeading(x *tensor.Tensor, n int) *tensor.Tensor {
	if err := firstFailure(x); err != nil {
		return x
	}
	shape := slices.Replace(x.Shape(), 0, n, intmath.Product(shapeOf(x)[:n]))
	if err := layout.Check(shape); err != nil {
		return fail(err)
	}
	return s.reshaped(x, shape...)
}
