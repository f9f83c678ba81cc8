package cpu

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A lowering is how the CPU runs one op. Its methods are the table of kinds.
type lowering struct {
	op         *ir.Op
	plan       func(k *kernel) // adds the kernel's phases
	algorithms []string        // best guess first; nil if there is no choice
	err        error
}

func loweringOf(op *ir.Op) (lowering, error) {
	l := lowering{op: op}
	op.Kind.Accept(&l)
	return l, l.err
}

func (l *lowering) Map() { l.plan = func(k *kernel) { k.planMap(k.op.Expr, k.operands) } }

func (l *lowering) Reduce()    { l.plan = numbersOf(l.op.Expr.DType()).planReduce }
func (l *lowering) Scan()      { l.plan = numbersOf(l.op.In[0].DType).planScan }
func (l *lowering) Sort()      { l.plan = numbersOf(l.op.In[0].DType).planSort }
func (l *lowering) Pool()      { l.plan = numbersOf(l.op.In[0].DType).planPool }
func (l *lowering) Gather()    { l.plan = (*kernel).planGather }
func (l *lowering) Scatter()   { l.plan = (*kernel).planScatter }
func (l *lowering) Resample()  { l.plan = floatsOf(l.op.In[0].DType).planResample }
func (l *lowering) Fourier()   { l.plan = floatsOf(l.op.In[0].DType).planFourier }
func (l *lowering) Softmax()   { l.plan = floatsOf(l.op.In[0].DType).planSoftmax }
func (l *lowering) Norm()      { l.plan = floatsOf(l.op.In[0].DType).planNorm }
func (l *lowering) Attention() { l.plan = floatsOf(l.op.In[0].DType).planAttention }

func (l *lowering) SoftmaxGradient() { l.longRows(floatsOf(l.op.In[0].DType).planSoftmaxGradient) }
func (l *lowering) NormGradient()    { l.longRows(floatsOf(l.op.In[0].DType).planNormGradient) }

// longRows takes a plan that goes a row at a time. Short rows are quicker in steps.
func (l *lowering) longRows(plan func(k *kernel)) {
	if l.plan = plan; hasShortRows(&l.op.In[0]) {
		l.err = backend.ErrDecompose
	}
}

// AttentionGradient has a task for each head. The steps share out a few long ones better.
func (l *lowering) AttentionGradient() {
	const fewHeads, longHead = 8, 1 << 18
	q, k := &l.op.In[0], &l.op.In[1]
	if l.plan = floatsOf(q.DType).planAttentionGradient; q.Len()/(q.Dim(-2)*q.Dim(-1)) < fewHeads && q.Dim(-2)*k.Dim(-2) > longHead {
		l.err = backend.ErrDecompose
	}
}

func (l *lowering) Gemm() {
	l.plan = (*kernel).planGemmAndEpilogue
	l.algorithms = append(blockingNames(), ir.Tiled, ir.Naive)
}

func (l *lowering) MatVecs() {
	l.plan, l.algorithms = floatsOf(l.op.In[0].DType).planMatVecs, append(matVecNames(), ir.Naive)
}

func (l *lowering) QuantizedGemm() { l.plan = (*kernel).planQuantizedGemm }
func (l *lowering) Dequantize()    { l.plan = (*kernel).planDequantize }

func (l *lowering) Conv() {
	kind, _ := l.op.Kind.(ir.Conv)
	l.plan, l.algorithms = floatsOf(l.op.In[0].DType).planConv, append(convNames(l.op, kind), ir.Naive)
}

func (l *lowering) Custom() {
	l.plan = planCustom
	if kind, _ := l.op.Kind.(ir.Custom); kind.Twin == nil {
		l.err = fmt.Errorf("a custom kernel needs a WebGPU device or a Go twin: %w", backend.ErrUnsupported)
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
	planResample(k *kernel)
	planFourier(k *kernel)
	planSoftmax(k *kernel)
	planNorm(k *kernel)
	planAttention(k *kernel)
	planSoftmaxGradient(k *kernel)
	planNormGradient(k *kernel)
	planAttentionGradient(k *kernel)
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
