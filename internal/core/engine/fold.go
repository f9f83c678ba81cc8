package engine

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A HostFunc computes a constant from the values of up to three others.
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
	return &Tensor{device: operands[0].device, view: ir.Operand{DType: dt}, constant: true, value: v}
}
