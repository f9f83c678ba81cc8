package ops

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// A rangeCheck makes an op fail late if some integers on the device are out of
// bounds. The zero value checks nothing.
type rangeCheck struct {
	checked *tensor.Tensor // the integers, or a flag that stands for them
	bounds  engine.Bounds
}

// on returns a call that is subject to the check.
func (c rangeCheck) on(call engine.Call) engine.Call {
	call.Checked, call.Bounds = core(c.checked), c.bounds
	return call
}

// checkRange returns the check that the integers of x lie within bounds. A few
// cost no kernel, since they travel to the host with the next read. Otherwise the
// device reduces those that outside holds for to a flag.
func (s *Scope) checkRange(x *tensor.Tensor, bounds engine.Bounds, outside func(term) term) rangeCheck {
	if x.Len() == 0 {
		return rangeCheck{}
	}
	if x = distinct(x); core(x).Checkable() {
		return rangeCheck{x, bounds}
	}
	var f formula
	flag := func(value term) term {
		return outside(value).where(value.cast(dtype.F32), f.constant(dtype.F32, engine.NoOffender))
	}
	if !s.onCPU() {
		return rangeCheck{s.reduce(ir.FoldMin, flag(f.load(x)), nil), bounds}
	}
	// A GPU pays for each dispatch, and a CPU for each step of a formula.
	extreme := func(fold ir.Fold) term { return f.load(s.reduce(fold, new(formula).loadWide(x), nil)) }
	return rangeCheck{s.evaluate(flag(extreme(ir.FoldMin)).apply(ir.Min, flag(extreme(ir.FoldMax)))), bounds}
}

// isOutside returns whether the integer i is outside [-size, size). It is exact
// for every dtype on every device.
func isOutside(i term, size int) term {
	position := i.apply(ir.Index, i.f.constant(dtype.I32, float64(size)))
	return position.less(position.constant(0))
}

// isNegativeOrAtLeast is isOutside for [0, size).
func isNegativeOrAtLeast(i term, size int) term {
	return i.cast(dtype.F32).less(i.f.constant(dtype.F32, 0)).apply(ir.Or, isOutside(i, size))
}

// A checkedIndex is the integers that a gather or scatter reads, with their check.
type checkedIndex struct {
	values *tensor.Tensor
	check  rangeCheck
}

func checkIndexable(size int) error {
	if size > math.MaxInt32 {
		return shapeError("an axis of size %d is too long for int32 indices", size)
	}
	return nil
}

// integers returns the operand t, which must hold integers, or a Scalar as an int32.
func (s *Scope) integers(name string, t *tensor.Tensor) *tensor.Tensor {
	if isScalar(t) {
		return s.adapt(t, dtype.I32)
	}
	if !t.DType().IsInteger() {
		return fail(dtypeError("%s must have an integer dtype, not %v", name, t.DType()))
	}
	return t
}

// checkIndices returns a user's indices into an axis of a given size.
func (s *Scope) checkIndices(index *tensor.Tensor, size int) checkedIndex {
	index = s.integers("the index", index)
	if err := cmp.Or(firstFailure(index), checkIndexable(size)); err != nil {
		return checkedIndex{values: fail(err)}
	}
	if size == 0 && index.Len() > 0 {
		return checkedIndex{values: fail(engine.Errorf(engine.ErrIndex, "an empty axis has no entries to index"))}
	}
	bounds := engine.Bounds{Least: -size, Most: size - 1, Format: "index %.0f is out of range for an axis of size %d", Size: size}
	return checkedIndex{index, s.checkRange(index, bounds, func(i term) term { return isOutside(i, size) })}
}

// flattenedOnto flattens the indices onto one axis of a given rank. It copies them
// only if no view can do that.
func (i checkedIndex) flattenedOnto(s *Scope, axis, rank int) checkedIndex {
	shape := slices.Repeat([]int{1}, rank)
	shape[axis] = i.values.Len()
	if _, ok := layoutOf(i.values).Reshape(shape...); !ok {
		i.values = s.clone(i.values)
	}
	i.values = i.values.View(shape...)
	return i
}
