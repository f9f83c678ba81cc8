package cpu

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A planner is the ir.Visitor that fills in a kernel. Neither its methods nor
// those that it calls through interfaces name a kind, which would keep that
// kind's code in every program.
type planner struct {
	k   *kernel
	err error
}

func (p *planner) numbers() numberPlanner { return numbersOf(p.k.op.In[0].DType) }
func (p *planner) floats() floatPlanner   { return floatsOf(p.k.op.In[0].DType) }

func (p *planner) Map()       { p.k.planMap(p.k.op.Expr, p.k.operands) }
func (p *planner) Reduce()    { numbersOf(p.k.op.Expr.DType()).planReduce(p.k) }
func (p *planner) Scan()      { p.numbers().planScan(p.k) }
func (p *planner) Sort()      { p.numbers().planSort(p.k) }
func (p *planner) Gemm()      { p.k.planGemm(p.k.op.Expr, p.k.operands, p.k.algorithm) }
func (p *planner) MatVecs()   { p.floats().planMatVecs(p.k) }
func (p *planner) Conv()      { p.floats().planConv(p.k) }
func (p *planner) Pool()      { p.numbers().planPool(p.k) }
func (p *planner) Gather()    { p.k.planGather() }
func (p *planner) Scatter()   { p.k.planScatter() }
func (p *planner) Softmax()   { p.floats().planSoftmax(p.k) }
func (p *planner) Norm()      { p.floats().planNorm(p.k) }
func (p *planner) Attention() { p.floats().planAttention(p.k) }

func (p *planner) Custom() {
	p.err = fmt.Errorf("a custom kernel needs a WebGPU device: %w", backend.ErrUnsupported)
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
