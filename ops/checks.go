package ops

// This file holds the checks of arguments that several ops share. Where an
// operand has a role, such as "the mask", its error names that.

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

func shapeError(format string, args ...any) error { return layout.Errorf(format, args...) }

func dtypeError(format string, args ...any) error {
	return engine.Errorf(engine.ErrDType, format, args...)
}

func argumentError(format string, args ...any) error {
	return engine.Errorf(engine.ErrArgument, format, args...)
}

func noGradientError(format string, args ...any) error {
	return engine.Errorf(engine.ErrNoGradient, format, args...)
}

// checkDType returns the error for a dtype that is not in a class.
func checkDType(class ir.Class, dt dtype.DType) error {
	if class.Has(dt) {
		return nil
	}
	wanted := map[ir.Class]string{
		ir.Floats: "a float dtype", ir.Integers: "an integer dtype", ir.Bools: "bool",
		ir.Numbers: "a float or integer dtype", ir.Bits: "an integer dtype or bool", ir.Any: "a dtype",
	}
	return dtypeError("needs %s, not %v", wanted[class], dt)
}

// checkHolds checks that dt can store v: rounded if it is a float, else exactly.
func checkHolds(dt dtype.DType, v float64) error {
	if !element.Holds(dt, v) {
		return dtypeError("%v cannot hold the value %v", dt, v)
	}
	return nil
}

// checkMixable checks that two factors have their products summed in one type.
func checkMixable(class ir.Class, a, b *tensor.Tensor) error {
	for _, t := range [...]*tensor.Tensor{a, b} {
		if err := checkDType(class, t.DType()); err != nil {
			return err
		}
	}
	if ir.Wide(a.DType()) != ir.Wide(b.DType()) {
		return dtypeError("cannot multiply %v by %v", a.DType(), b.DType())
	}
	return nil
}

// checkBroadcasts checks that an optional operand broadcasts to a target's shape.
func checkBroadcasts(name string, t *tensor.Tensor, target string, shape []int) error {
	if t == nil {
		return nil
	}
	if _, err := layoutOf(t).BroadcastTo(shape...); err != nil {
		return shapeError("%s has shape %v, which does not broadcast to %s, %v", name, t.Shape(), target, slices.Clone(shape))
	}
	return nil
}
