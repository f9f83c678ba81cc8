package cpu

import (
	"math"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
	"github.com/weftgpu/weft/internal/kernels/vector"
)

// What an element costs beyond a vector addition, for sizing tasks.
const (
	plainCost      = 4  // in a loop that the Go compiler made
	polynomialCost = 4  // in a vector kernel for a transcendental function
	scalarCost     = 64 // through a call to the table's own definition
)

// unary and binary wrap a function as a loop.
func unary[T, R any](f func(dst []R, a []T)) loop {
	return func(dst, a, _, _ unsafe.Pointer, n int) { f(elements[R](dst, n), elements[T](a, n)) }
}

func binary[T, R any](f func(dst []R, a, b []T)) loop {
	return func(dst, a, b, _ unsafe.Pointer, n int) {
		f(elements[R](dst, n), elements[T](a, n), elements[T](b, n))
	}
}

// functionLoop returns the loop for a row of the table on a dtype, and its cost.
// Predicates give stored Bools, and Index gives I32. A narrow dtype
// other than Bool may have none, and must then be widened.
func functionLoop(f ir.Func, d dtype.DType) (l loop, cost int) {
	if l := vector.Function(f, d); l != nil {
		return l, vectorCost(f)
	}
	return plainLoop(f, d)
}

func vectorCost(f ir.Func) int {
	switch f {
	case ir.Pow, ir.Random:
		return 4 * polynomialCost
	case ir.Expm1, ir.Log1p, ir.Tan, ir.Asin, ir.Acos, ir.Atan, ir.Atan2, ir.Sinh, ir.Cosh, ir.Div, ir.Rem, ir.FloorDiv, ir.Mod:
		return polynomialCost
	default:
		return 0
	}
}

// plainLoop is functionLoop without package vector.
func plainLoop(f ir.Func, d dtype.DType) (l loop, cost int) {
	switch d {
	case dtype.F32:
		return floatLoop[float32](f)
	case dtype.F64:
		return floatLoop[float64](f)
	case dtype.I32:
		return integerLoop[int32](f)
	case dtype.U32:
		return integerLoop[uint32](f)
	case dtype.I64:
		return integerLoop[int64](f)
	case dtype.Bool:
		return boolLoop(f.Row()), plainCost
	default:
		return nil, 0
	}
}

func floatLoop[T simd.Float](f ir.Func) (l loop, cost int) {
	if l := arithmeticLoop[T](f); l != nil {
		return l, 0
	}
	if l := transcendentalLoop[T](f); l != nil {
		return l, polynomialCost
	}
	if l := predicateLoop[T](f); l != nil {
		return l, plainCost
	}
	if l := roundingLoop[T](f); l != nil {
		return l, plainCost
	}
	if f == ir.Pow {
		return binary(scalarPower[T]), scalarCost
	}
	define := f.Row().Float
	return binary(func(dst, a, b []T) {
		for i := range dst {
			dst[i] = T(define(float64(a[i]), float64(b[i])))
		}
	}), scalarCost
}

func arithmeticLoop[T simd.Float](f ir.Func) loop {
	switch f {
	case ir.Add:
		return binary(simd.Add[T])
	case ir.Sub:
		return binary(simd.Sub[T])
	case ir.Mul:
		return binary(simd.Mul[T])
	case ir.Div:
		return binary(simd.Div[T])
	case ir.Min:
		return binary(simd.Min[T])
	case ir.Max:
		return binary(simd.Max[T])
	case ir.Neg:
		return unary(simd.Neg[T])
	case ir.Abs:
		return unary(simd.Abs[T])
	case ir.ReLU:
		return unary(simd.ReLU[T])
	case ir.Sqrt:
		return unary(simd.Sqrt[T])
	case ir.Rsqrt:
		return unary(func(dst, a []T) {
			simd.Sqrt(dst, a)
			simd.ScalarDiv(dst, dst, 1)
		})
	default:
		return nil
	}
}

func transcendentalLoop[T simd.Float](f ir.Func) loop {
	switch f {
	case ir.Exp:
		return unary(simd.Exp[T])
	case ir.Log:
		return unary(simd.Log[T])
	case ir.Sin:
		return unary(simd.Sin[T])
	case ir.Cos:
		return unary(simd.Cos[T])
	case ir.Tanh:
		return unary(simd.Tanh[T])
	case ir.Erf:
		return unary(simd.Erf[T])
	case ir.Sigmoid:
		return unary(simd.Sigmoid[T])
	case ir.SiLU:
		return unary(simd.SiLU[T])
	case ir.GELU:
		return unary(simd.GELU[T])
	case ir.GELUSlope:
		return unary(simd.GELUSlope[T])
	case ir.GELUTanh:
		return unary(simd.GELUTanh[T])
	default:
		return nil
	}
}

// roundingLoop spells out each loop, since a direct call is one instruction.
func roundingLoop[T simd.Float](f ir.Func) loop {
	switch f {
	case ir.Floor:
		return unary(func(dst, a []T) {
			for i := range dst {
				dst[i] = T(math.Floor(float64(a[i])))
			}
		})
	case ir.Ceil:
		return unary(func(dst, a []T) {
			for i := range dst {
				dst[i] = T(math.Ceil(float64(a[i])))
			}
		})
	case ir.Round:
		return unary(func(dst, a []T) {
			for i := range dst {
				dst[i] = T(math.RoundToEven(float64(a[i])))
			}
		})
	case ir.Trunc:
		return unary(func(dst, a []T) {
			for i := range dst {
				dst[i] = T(math.Trunc(float64(a[i])))
			}
		})
	default:
		return nil
	}
}

func predicateLoop[T number](f ir.Func) loop {
	switch f {
	case ir.Equal:
		return binary(equal[T])
	case ir.NotEqual, ir.IsNaN: // a unary function gets its argument twice
		return binary(notEqual[T])
	case ir.Less:
		return binary(less[T])
	case ir.LessEqual:
		return binary(lessEqual[T])
	case ir.IsInf:
		return unary(isInf[T])
	default:
		return nil
	}
}

func equal[T number](dst []bool, a, b []T) {
	for i := range dst {
		dst[i] = a[i] == b[i]
	}
}

func notEqual[T number](dst []bool, a, b []T) {
	for i := range dst {
		dst[i] = a[i] != b[i]
	}
}

func less[T number](dst []bool, a, b []T) {
	for i := range dst {
		dst[i] = a[i] < b[i]
	}
}

func lessEqual[T number](dst []bool, a, b []T) {
	for i := range dst {
		dst[i] = a[i] <= b[i]
	}
}

func isInf[T number](dst []bool, a []T) {
	for i := range dst {
		dst[i] = math.Abs(float64(a[i])) > math.MaxFloat64
	}
}
