package plan

import (
	"fmt"

	"github.com/weftgpu/weft/internal/backend"
	"github.com/weftgpu/weft/internal/ir"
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

// lowering adds the dispatches of each kind to a builder.
type lowering struct{ *builder }

func (l lowering) Map(ir.Map)               { l.mapTo(l.out[0], l.op.Expr, l.in...) }
func (l lowering) Reduce(k ir.Reduce)       { l.reduceTo(l.out[0], k.Fold, k.Axes, l.op.Expr, l.in...) }
func (l lowering) Scan(ir.Scan)             { l.scanTo(l.out[0], l.in[0]) }
func (l lowering) Sort(k ir.Sort)           { l.sortTo(l.out[0], l.in[0], k.Descending) }
func (l lowering) Gather(ir.Gather)         { l.gatherTo(l.out[0], l.in[0], l.in[1]) }
func (l lowering) Scatter(k ir.Scatter)     { l.scatterTo(l.out[0], l.in[0], l.in[1], k.Add) }
func (l lowering) Pool(k ir.Pool)           { l.pool(k) }
func (l lowering) Softmax(k ir.Softmax)     { l.softmax(k) }
func (l lowering) Norm(k ir.Norm)           { l.norm(k) }
func (l lowering) Gemm(ir.Gemm)             { l.gemm() }
func (l lowering) MatVecs(ir.MatVecs)       { l.matVecs() }
func (l lowering) Conv(k ir.Conv)           { l.conv(k.Window) }
func (l lowering) Attention(k ir.Attention) { l.attention(k) }

// Custom fails: a user's shader is its own plan.
func (l lowering) Custom(k ir.Custom) { l.fail(fmt.Errorf("%s: %w", k.Name(), backend.ErrUnsupported)) }
