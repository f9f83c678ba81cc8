package engine

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/ir"
)

// Constant returns a rank-0 F32 tensor that keeps v exactly, and needs no
// memory unless it is used as an operand.
func (d *Device) Constant(v float64) *Tensor {
	return &Tensor{device: d, view: scalarView, constant: true, value: v}
}

// IsConstant reports whether t came from [Device.Constant] or [Fold].
func (t *Tensor) IsConstant() bool { return t.orZero().constant }

// Value returns the value of a constant. If t is a variable of a trace, the
// recording then serves only this value: so ops pass constants on as
// [Call.Scalars] or to [Fold], and use Value for the text of an error.
func (t *Tensor) Value() float64 {
	if t.variable != nil {
		bits := math.Float64bits(t.value)
		t.variable.require(func(v float64) bool { return math.Float64bits(v) == bits })
	}
	return t.value
}

// Fits reports whether dt can hold the value of a constant.
func (t *Tensor) Fits(dt dtype.DType) bool {
	fits := element.Holds(dt, t.value)
	if t.variable != nil && !dt.IsFloat() { // a float takes any value
		t.variable.require(func(v float64) bool { return element.Holds(dt, v) == fits })
	}
	return fits
}

// A HostFunc computes a constant from the values of up to three others. It must
// be pure, since a program calls it again at each run.
type HostFunc func(args [3]float64) (float64, error)

// Fold returns the rank-0 constant that f gives for some constants. Its dtype is
// F32, or Bool for a truth value.
func Fold(dt dtype.DType, f HostFunc, operands ...*Tensor) *Tensor {
	var args [3]float64
	for i, t := range operands {
		args[i] = t.value
	}
	v, err := f(args)
	if err != nil {
		return Failed(err)
	}
	return &Tensor{
		device: operands[0].device, view: &ir.Operand{DType: dt},
		constant: true, value: v, variable: deriveVariable(f, operands),
	}
}
