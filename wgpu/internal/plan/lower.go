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

// lowering is the table of the kinds that the planner knows. A user's shader is
// not among them, since it is its own plan.
func (b *builder) lowering() lowering {
	switch kind := b.op.Kind.(type) {
	case ir.Map:
		return lowering{lower: func() { b.mapTo(b.out[0], b.op.Expr, b.in...) }}
	case ir.Reduce:
		return lowering{lower: b.reduce, algorithms: b.reduceAlgorithms}
	case ir.Scan:
		return lowering{lower: func() { b.scanTo(b.out[0], b.in[0]) }}
	case ir.Sort:
		return lowering{lower: func() { b.sortTo(b.out[0], b.in[0], kind.Descending) }}
	case ir.Gemm:
		return lowering{lower: b.gemm, algorithms: b.gemmAlgorithms}
	case ir.MatVecs:
		return lowering{lower: b.matVecs, algorithms: b.matVecsAlgorithms}
	case ir.Conv:
		return lowering{
			lower:      func() { b.conv(kind.Window) },
			algorithms: func() []string { return b.convAlgorithms(kind.Window) },
		}
	case ir.Pool:
		return lowering{lower: func() { b.pool(kind) }}
	case ir.Gather:
		return lowering{lower: func() { b.gatherTo(b.out[0], b.in[0], b.in[1]) }}
	case ir.Scatter:
		return lowering{lower: func() { b.scatterTo(b.out[0], b.in[0], b.in[1], kind.Add) }}
	case ir.Softmax:
		return b.softmax(kind).lowering()
	case ir.Norm:
		return b.norm(kind).lowering()
	case ir.Attention:
		return lowering{
			lower:      func() { b.attention(kind) },
			algorithms: func() []string { return b.attentionAlgorithms(kind) },
		}
	default:
		return lowering{lower: func() { b.fail(fmt.Errorf("planning a %s kernel is %w", kind.Name(), backend.ErrUnsupported)) }}
	}
}
