package plan

import (
	"fmt"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

// Lower returns the dispatches that compute an op. It fails with
// backend.ErrUnsupported or backend.ErrDecompose if there are none.
func Lower(op *ir.Op, caps Caps) (*Plan, error) {
	b := newBuilder(op, caps)
	b.lowering().lower()
	if b.err != nil {
		return nil, b.err
	}
	return &b.plan, nil
}

// A lowering is how the planner runs one op.
type lowering struct {
	lower      func()          // adds the dispatches to the builder
	algorithms func() []string // those worth trying, best first; nil if there is no choice
}

func (b *builder) lowering() lowering {
	t := kindTable{b: b}
	b.op.Kind.Accept(&t)
	return t.lowering
}

// A kindTable finds the lowering of its builder's op.
type kindTable struct {
	b *builder
	lowering
}

func kindOf[K ir.Kind](t *kindTable) K { return t.b.op.Kind.(K) }

func (t *kindTable) Map()     { t.lower = func() { t.b.mapTo(t.b.out[0], t.b.op.Expr, t.b.in...) } }
func (t *kindTable) Reduce()  { t.lower, t.algorithms = t.b.reduce, t.b.reduceAlgorithms }
func (t *kindTable) Gemm()    { t.lower, t.algorithms = t.b.gemm, t.b.gemmAlgorithms }
func (t *kindTable) MatVecs() { t.lower, t.algorithms = t.b.matVecs, t.b.matVecsAlgorithms }
func (t *kindTable) Scan()    { t.lower = func() { t.b.scanTo(t.b.out[0], t.b.in[0]) } }
func (t *kindTable) Gather()  { t.lower = func() { t.b.gatherTo(t.b.out[0], t.b.in[0], t.b.in[1]) } }
func (t *kindTable) Pool()    { t.lower = func() { t.b.pool(kindOf[ir.Pool](t)) } }
func (t *kindTable) Fourier() { t.lower = func() { t.b.fourier(kindOf[ir.Fourier](t)) } }
func (t *kindTable) Softmax() { t.lowering = t.b.softmax(kindOf[ir.Softmax](t)).lowering() }
func (t *kindTable) Norm()    { t.lowering = t.b.norm(kindOf[ir.Norm](t)).lowering() }

func (t *kindTable) Sort() {
	t.lower = func() { t.b.sortTo(t.b.out[0], t.b.in[0], kindOf[ir.Sort](t).Descending) }
}

func (t *kindTable) Scatter() {
	t.lower = func() { t.b.scatterTo(t.b.out[0], t.b.in[0], t.b.in[1], kindOf[ir.Scatter](t).Add) }
}

func (t *kindTable) Conv() {
	t.lower = func() { t.b.conv(kindOf[ir.Conv](t).Window) }
	t.algorithms = func() []string { return t.b.convAlgorithms(kindOf[ir.Conv](t).Window) }
}

func (t *kindTable) Attention() {
	t.lower = func() { t.b.attention(kindOf[ir.Attention](t)) }
	t.algorithms = func() []string { return t.b.attentionAlgorithms(kindOf[ir.Attention](t)) }
}

func (t *kindTable) SoftmaxGradient() {
	t.lower = func() { t.b.softmaxGradient(kindOf[ir.SoftmaxGradient](t).Of) }
}

func (t *kindTable) NormGradient() {
	t.lower = func() { t.b.normGradient(kindOf[ir.NormGradient](t).Of) }
}

// AttentionGradient declines. Its steps are batched products, which fill a GPU.
func (t *kindTable) AttentionGradient() { t.lower = func() { t.b.fail(backend.ErrDecompose) } }

func (t *kindTable) QuantizedGemm() {
	t.lower = func() { t.b.quantizedGemm(kindOf[ir.QuantizedGemm](t)) }
	t.algorithms = func() []string { return t.b.quantizedGemmAlgorithms(kindOf[ir.QuantizedGemm](t)) }
}

func (t *kindTable) Dequantize() { t.lower = func() { t.b.dequantize(kindOf[ir.Dequantize](t)) } }

// Resample fails, since only the CPU is asked for it.
func (t *kindTable) Resample() {
	t.lower = func() { t.b.fail(fmt.Errorf("a sparse product is %w", backend.ErrUnsupported)) }
}

// Custom fails, since a user's shader is its own plan.
func (t *kindTable) Custom() {
	t.lower = func() { t.b.fail(fmt.Errorf("planning a custom kernel is %w", backend.ErrUnsupported)) }
}
