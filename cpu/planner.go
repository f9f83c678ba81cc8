package cpu

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A lowering is how the CPU runs one op.
type lowering struct {
	plan       func(k *kernel) // adds the kernel's phases
	algorithms []string        // best guess first; nil if there is no choice
}

// loweringOf is the table of the kinds that the CPU runs.
func loweringOf(op *ir.Op) (lowering, error) {
	switch kind := op.Kind.(type) {
	case ir.Map:
		return lowering{plan: func(k *kernel) { k.planMap(op.Expr, k.operands) }}, nil
	case ir.Reduce:
		return lowering{plan: numbersOf(op.Expr.DType()).planReduce}, nil
	case ir.Scan:
		return lowering{plan: numbersOf(op.In[0].DType).planScan}, nil
	case ir.Sort:
		return lowering{plan: numbersOf(op.In[0].DType).planSort}, nil
	case ir.Gemm:
		plan := func(k *kernel) { k.planGemm(op.Expr, k.operands, k.algorithm) }
		return lowering{plan, append(blockingNames(), ir.Tiled, ir.Naive)}, nil
	case ir.MatVecs:
		return lowering{floatsOf(op.In[0].DType).planMatVecs, append(matVecNames(), ir.Naive)}, nil
	case ir.Conv:
		return lowering{floatsOf(op.In[0].DType).planConv, append(convNames(op, kind), ir.Naive)}, nil
	case ir.Pool:
		return lowering{plan: numbersOf(op.In[0].DType).planPool}, nil
	case ir.Gather:
		return lowering{plan: (*kernel).planGather}, nil
	case ir.Scatter:
		return lowering{plan: (*kernel).planScatter}, nil
	case ir.Softmax:
		return lowering{plan: floatsOf(op.In[0].DType).planSoftmax}, nil
	case ir.Norm:
		return lowering{plan: floatsOf(op.In[0].DType).planNorm}, nil
	case ir.Attention:
		return lowering{plan: floatsOf(op.In[0].DType).planAttention}, nil
	case ir.Custom:
		return lowering{}, fmt.Errorf("a custom kernel needs a WebGPU device: %w", backend.ErrUnsupported)
	default:
		return lowering{}, fmt.Errorf("the CPU has no kernel for %s, so it is %w", kind.Name(), backend.ErrUnsupported)
	}
}

// number is the set of Go types of the wide dtypes.
type number interface {
	simd.Float | integer
}

type integer interface{ int32 | uint32 | int64 }

// A numberPlanner plans the kinds that work on every wide dtype. With
// floatPlanner, it is where a dtype becomes a type parameter.
type numberPlanner interface {
	planReduce(k *kernel)
	planScan(k *kernel)
	planSort(k *kernel)
	planPool(k *kernel)
	planScatterAdd(k *kernel)
}

// A floatPlanner plans the kinds that work on floats alone.
type floatPlanner interface {
	planMatVecs(k *kernel)
	planConv(k *kernel)
	planSoftmax(k *kernel)
	planNorm(k *kernel)
	planAttention(k *kernel)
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
