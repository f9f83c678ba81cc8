package ops

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// Gather picks elements along an axis, as NumPy's take_along_axis does: for
// axis 1, result[i][j] = x[i][index[i][j]]. The index has x's rank, and the two
// broadcast on the other axes.
//
// Here and in the other ops that take one, an index has any integer dtype, and
// counts from the end if negative. One out of range gives [tensor.ErrIndex], at
// the latest when something that depends on it is read.
func (s *Scope) Gather(x *tensor.Tensor, axis int, index *tensor.Tensor) *tensor.Tensor {
	return s.op("Gather", x, index).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		others, err := layout.Broadcast(shapeWith(x, axis, 1), shapeWith(index, axis, 1))
		if err != nil || index.Rank() != x.Rank() {
			return fail(indexMismatch(x, axis, index))
		}
		others.Dims[axis] = x.Dim(axis)
		x := x.BroadcastTo(others.Shape()...)
		return s.gather(x, axis, s.checkIndices(index, x.Dim(axis)))
	})
}

// IndexSelect picks whole entries of an axis, as NumPy's take does. The index's
// axes take that axis's place: on axis 0 this is an embedding look-up.
func (s *Scope) IndexSelect(x *tensor.Tensor, axis int, index *tensor.Tensor) *tensor.Tensor {
	return s.op("IndexSelect", x, index).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		shape := slices.Replace(x.Shape(), axis, axis+1, shapeOf(index)...)
		if err := layout.Check(shape); err != nil {
			return fail(err)
		}
		return s.gather(x, axis, s.checkIndices(index, x.Dim(axis)).flattenedOnto(s, axis, x.Rank())).View(shape...)
	})
}

// Scatter returns x with elements of src put at positions along an axis: for
// axis 1, result[i][index[i][j]] = src[i][j]. The index has x's rank and
// broadcasts to x on the other axes; src broadcasts to that shape. Where
// several elements have one position, any of them may win.
func (s *Scope) Scatter(x *tensor.Tensor, axis int, index, src *tensor.Tensor) *tensor.Tensor {
	return s.scatterInto("Scatter", ir.Scatter{}, x, axis, index, src)
}

// ScatterAdd is [Scope.Scatter] that adds every element of src to x. The order
// of the additions, and so their rounding, is the same in every run on a device.
func (s *Scope) ScatterAdd(x *tensor.Tensor, axis int, index, src *tensor.Tensor) *tensor.Tensor {
	return s.scatterInto("ScatterAdd", ir.Scatter{Add: true}, x, axis, index, src)
}

func (s *Scope) scatterInto(name string, kind ir.Scatter, x *tensor.Tensor, axis int, index, src *tensor.Tensor) *tensor.Tensor {
	return s.op(name, x, index, src).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		if _, err := layoutOf(index).BroadcastTo(shapeWith(x, axis, index.Dim(axis))...); err != nil || index.Rank() != x.Rank() {
			return fail(indexMismatch(x, axis, index))
		}
		return s.scattered(kind, x, axis, s.checkIndices(index, x.Dim(axis)), s.adapt(src, x.DType()))
	})
}

// scattered returns a copy of x after a scatter of src, which has its dtype.
func (s *Scope) scattered(kind ir.Scatter, x *tensor.Tensor, axis int, index checkedIndex, src *tensor.Tensor) *tensor.Tensor {
	dt := x.DType()
	if kind.Add {
		if err := checkDType(ir.Numbers, dt); err != nil {
			return fail(err)
		}
		dt = ir.Wide(dt)
	}
	out := s.Cast(x, dt)
	return s.asDType(resultOrError(out, s.scatter(kind, out, axis, index, s.asDType(src, dt))), x.DType())
}

// IndexAssign sets the entries of dst that a vector of indices names along an
// axis to those of src, which broadcasts. It is how a compiled function fills
// a cache at a position that changes from run to run.
//
// src has dst's dtype, or is of f32 if dst is of f16 or bf16. It is then rounded as
// by [Scope.Cast], which on a GPU takes no dispatch of its own.
func (s *Scope) IndexAssign(dst *tensor.Tensor, axis int, index, src *tensor.Tensor) error {
	return s.op("IndexAssign", index, src).write(dst, func() error {
		axis, err := layout.Axis(axis, dst.Rank())
		if err != nil {
			return err
		}
		if index.Rank() > 1 {
			return shapeError("the index must be a vector, not of shape %v", index.Shape())
		}
		at := s.checkIndices(index, dst.Dim(axis)).flattenedOnto(s, axis, dst.Rank())
		src := src
		switch dt := dst.DType(); {
		case isScalar(src) || src.DType() != dtype.F32 || dt != dtype.F16 && dt != dtype.BF16:
			src = s.adapt(src, dt)
		case s.onCPU() || s.recording() != nil: // the CPU's kernel and the gradient's rule take one dtype
			src = s.Cast(src, dt)
		}
		return s.scatter(ir.Scatter{}, dst, axis, at, src)
	})
}

func indexMismatch(x *tensor.Tensor, axis int, index *tensor.Tensor) error {
	return shapeError("an index of shape %v does not fit axis %d of shape %v", index.Shape(), axis, x.Shape())
}

// adapt returns t, which must have dtype dt, or a Scalar in that dtype.
func (s *Scope) adapt(t *tensor.Tensor, dt dtype.DType) *tensor.Tensor {
	var f formula
	if x := f.loadAs(t, dt); len(f.inputs) == 0 {
		return s.evaluate(x)
	}
	return resultOrError(t, f.err)
}

// gather picks from x at indices that broadcast to it on the other axes.
func (s *Scope) gather(x *tensor.Tensor, axis int, index checkedIndex) *tensor.Tensor {
	if err := firstFailure(x, index.values); err != nil {
		return fail(err)
	}
	out := s.empty(x.DType(), shapeWith(x, axis, index.values.Dim(axis))...)
	if err := firstFailure(out); err != nil {
		return out
	}
	in := cores(axisLast(x, axis), axisLast(index.values.BroadcastTo(shapeOf(out)...), axis))
	call := engine.Call{Kind: ir.Gather{}, In: in, Out: cores(axisLast(out, axis))}
	return resultOrError(out, s.core().Submit(index.check.on(call)))
}

// scatter writes to dst at indices that broadcast to it on the other axes.
func (s *Scope) scatter(kind ir.Scatter, dst *tensor.Tensor, axis int, index checkedIndex, src *tensor.Tensor) error {
	if err := firstFailure(index.values, src, dst); err != nil {
		return err
	}
	shape := shapeWith(dst, axis, index.values.Dim(axis))
	at, src := index.values.BroadcastTo(shape...), src.BroadcastTo(shape...)
	if err := firstFailure(at, src); err != nil || src.Len() == 0 {
		return err
	}
	call := engine.Call{Kind: kind, In: cores(axisLast(src, axis), axisLast(at, axis)), Out: cores(axisLast(dst, axis))}
	return s.core().Submit(index.check.on(call))
}
