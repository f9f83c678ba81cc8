package cpu

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/ir"
	"github.com/weftgpu/weft/internal/simd"
)

// number is the set of Go types of the wide dtypes.
type number interface {
	simd.Float | integer
}

type integer interface{ int32 | uint32 | int64 }

// A numberPlanner plans the kinds that work on every wide dtype. With
// floatPlanner, it is where a dtype becomes a type parameter.
type numberPlanner interface {
	planReduce(k *kernel, kind ir.Reduce, expr ir.Expr)
	planScan(k *kernel)
	planSort(k *kernel, kind ir.Sort)
	planPool(k *kernel, kind ir.Pool)
	planScatterAdd(k *kernel)
}

// A floatPlanner plans the kinds that work on floats alone.
type floatPlanner interface {
	planMatVecs(k *kernel, algorithm string)
	planConv(k *kernel, kind ir.Conv, expr ir.Expr, algorithm string)
	planSoftmax(k *kernel, kind ir.Softmax)
	planNorm(k *kernel, kind ir.Norm)
	planAttention(k *kernel, kind ir.Attention)
}

type (
	numbers[T number]    struct{}
	floats[T simd.Float] struct{}
)

func numbersOf(d dtype.DType) numberPlanner {
	switch ir.Wide(d) {
	case dtype.F32:
		return numbers[float32]{}
	case dtype.F64:
		return numbers[float64]{}
	case dtype.I32:
		return numbers[int32]{}
	case dtype.U32:
		return numbers[uint32]{}
	default:
		return numbers[int64]{}
	}
}

func floatsOf(d dtype.DType) floatPlanner {
	if d == dtype.F64 {
		return floats[float64]{}
	}
	return floats[float32]{}
}
