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
	op.Kind.Visit(lowering{b})
	if b.err != nil {
		return nil, b.err
	}
	return &b.plan, nil
}

// lowering adds the dispatches of each kind to a builder. It does not embed
// the builder, whose methods name kinds: see ir.Visitor.
type lowering struct{ b *builder }

func (l lowering) Map()    { l.b.mapTo(l.b.out[0], l.b.op.Expr, l.b.in...) }
func (l lowering) Scan()   { l.b.scanTo(l.b.out[0], l.b.in[0]) }
func (l lowering) Sort()   { l.b.sortTo(l.b.out[0], l.b.in[0], l.b.op.Kind.(ir.Sort).Descending) }
func (l lowering) Gather() { l.b.gatherTo(l.b.out[0], l.b.in[0], l.b.in[1]) }
func (l lowering) Scatter() {
	l.b.scatterTo(l.b.out[0], l.b.in[0], l.b.in[1], l.b.op.Kind.(ir.Scatter).Add)
}
func (l lowering) Pool()      { l.b.pool(l.b.op.Kind.(ir.Pool)) }
func (l lowering) Softmax()   { l.b.softmax(l.b.op.Kind.(ir.Softmax)) }
func (l lowering) Norm()      { l.b.norm(l.b.op.Kind.(ir.Norm)) }
func (l lowering) Gemm()      { l.b.gemm() }
func (l lowering) MatVecs()   { l.b.matVecs() }
func (l lowering) Conv()      { l.b.conv(l.b.op.Kind.(ir.Conv).Window) }
func (l lowering) Attention() { l.b.attention(l.b.op.Kind.(ir.Attention)) }

func (l lowering) Reduce() {
	kind := l.b.op.Kind.(ir.Reduce)
	l.b.reduceTo(l.b.out[0], kind.Fold, kind.Axes, l.b.op.Expr, l.b.in...)
}

// Custom fails: a user's shader is its own plan.
func (l lowering) Custom() {
	l.b.fail(fmt.Errorf("planning a custom kernel is %w", backend.ErrUnsupported))
}
