package ops

// An element-wise op whose operands are all constants is folded: computed on
// the host, to give another constant. A constant is a Scalar, or the bool that
// comes of comparing Scalars. Only a Scalar adapts to its partner's dtype.

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// Scalar returns a constant that costs no memory, and cannot be written to. In an
// element-wise op it takes its partner's dtype. A float dtype rounds it, as in
// NumPy, so 1e5 is infinite beside f16; the others must hold it exactly, so 0.5
// is no partner for integers. Anywhere else it is a float32 tensor of rank 0.
//
// An element-wise op on Scalars alone gives a Scalar, so that Neg(Scalar(2)) is
// as good a partner for f16 as Scalar(-2) is. It is computed on the host in
// float64, or for the bitwise ops in int64. A comparison gives a constant bool.
// Like any other result, these belong to the scope and may be written to. The
// first write makes them ordinary tensors of float32 or bool.
func (s *Scope) Scalar(v float64) *tensor.Tensor {
	return s.op("Scalar").result(func() *tensor.Tensor { return public(s.core().Device().Scalar(v)) })
}

func isConstant(t *tensor.Tensor) bool { return core(t).IsConstant() }

func isScalar(t *tensor.Tensor) bool { return isConstant(t) && t.DType() != dtype.Bool }

func allConstant(ts ...*tensor.Tensor) bool {
	return !slices.ContainsFunc(ts, func(t *tensor.Tensor) bool { return !isConstant(t) })
}

// commonDType returns the dtype of the first of ts that is not a Scalar.
func commonDType(ts ...*tensor.Tensor) dtype.DType {
	for _, t := range ts {
		if !isScalar(t) {
			return t.DType()
		}
	}
	return dtype.F32
}

// foldFunc returns a scalar function of one or two constants.
func (s *Scope) foldFunc(fn ir.Func, operands ...*tensor.Tensor) *tensor.Tensor {
	row, dt := fn.Row(), commonDType(operands...)
	if dt == dtype.Bool {
		if err := checkDType(row.Accepts, dt); err != nil {
			return fail(err)
		}
	}
	f := func(args [3]float64) (float64, error) { return row.Float(args[0], args[1]), nil }
	if dt == dtype.Bool || row.Float == nil {
		f = func(args [3]float64) (float64, error) { return applyToIntegers(row, dt, args[0], args[1]) }
	}
	if row.Result != 0 {
		dt = row.Result
	}
	return s.fold(dt, f, operands...)
}

// applyToIntegers applies a function to two bools if dt is Bool, and otherwise
// to two Scalars as int64.
func applyToIntegers(row *ir.Row, dt dtype.DType, a, b float64) (float64, error) {
	if dt != dtype.Bool {
		dt = dtype.I64
	}
	for _, v := range [...]float64{a, b} {
		if err := checkHolds(dt, v); err != nil {
			return 0, err
		}
	}
	n := row.Int(int64(a), int64(b))
	if dt == dtype.Bool {
		n &= 1
	}
	if v := float64(n); !element.Holds(dt, v) || int64(v) != n {
		return 0, dtypeError("a Scalar cannot hold the value %d", n)
	}
	return float64(n), nil
}

// foldWhere returns the choice between two constants that a third one makes.
func (s *Scope) foldWhere(condition, a, b *tensor.Tensor) *tensor.Tensor {
	dt := commonDType(a, b)
	return s.fold(dt, func(args [3]float64) (float64, error) {
		for _, v := range args[1:] {
			if err := checkHolds(dt, v); err != nil {
				return 0, err
			}
		}
		if args[0] != 0 {
			return args[1], nil
		}
		return args[2], nil
	}, condition, a, b)
}

// fold returns f of some constants, in the shape that they broadcast to.
func (s *Scope) fold(dt dtype.DType, f engine.HostFunc, operands ...*tensor.Tensor) *tensor.Tensor {
	if err := firstFailure(operands...); err != nil {
		return fail(err)
	}
	var shape layout.Layout
	for _, t := range operands {
		var err error
		if shape, err = layout.Broadcast(shape.Shape(), shapeOf(t)); err != nil {
			return fail(err)
		}
	}
	return public(s.core().Fold(dt, shape.Shape(), f, cores(operands...)...))
}
