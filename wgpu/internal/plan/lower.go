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
	b.lower()
	if b.err != nil {
		return nil, b.err
	}
	return &b.plan, nil
}

func (b *builder) lower() {
	switch kind := b.op.Kind.(type) {
	case ir.Map:
		b.mapTo(b.out[0], b.op.Expr, b.in...)
	case ir.Reduce:
		b.reduceTo(b.out[0], kind.Fold, kind.Axes, b.op.Expr, b.in...)
	case ir.Scan:
		b.scanTo(b.out[0], b.in[0])
	case ir.Sort:
		b.sortTo(b.out[0], b.in[0], kind.Descending)
	case ir.Gather:
		b.gatherTo(b.out[0], b.in[0], b.in[1])
	case ir.Scatter:
		b.scatterTo(b.out[0], b.in[0], b.in[1], kind.Add)
	case ir.Pool:
		b.pool(kind)
	case ir.Softmax:
		b.softmax(kind)
	case ir.Norm:
		b.norm(kind)
	case ir.Gemm:
		b.gemm()
	case ir.MatVecs:
		b.matVecs()
	case ir.Conv:
		b.conv(kind.Window)
	case ir.Attention:
		b.attention(kind)
	default:
		b.fail(fmt.Errorf("%s: %w", kind.Name(), backend.ErrUnsupported))
	}
}

// Algorithms lists the ways to run an op, best guess first. It is empty for
// kinds that have no choice.
func Algorithms(op *ir.Op, caps Caps) []backend.Algorithm {
	var algorithms []backend.Algorithm
	forced := *op
	for _, forced.Algorithm = range newBuilder(op, caps).candidates() {
		p, err := Lower(&forced, caps)
		if err != nil {
			continue
		}
		a := backend.Algorithm{Name: forced.Algorithm}
		for _, size := range p.Scratch {
			a.Workspace += size
		}
		algorithms = append(algorithms, a)
	}
	return algorithms
}

// candidates names the algorithms that are worth trying on the op, best first.
func (b *builder) candidates() (names []string) {
	var ranked []algorithm
	switch kind := b.op.Kind.(type) {
	case ir.Gemm:
		ranked = rank(gemmContraction(b.out[0], b.op.Expr, b.in...).problem(), &b.caps)
	case ir.MatVecs:
		_, p := b.matVecsParts()
		ranked = rank(p, &b.caps, matvecFamilies...)
	case ir.Conv:
		if b.depthwiseBoxes() != nil {
			names = append(names, depthwise)
		}
		ranked = rank(b.convContraction(kind.Window).problem(), &b.caps)
	}
	for _, a := range ranked {
		names = append(names, a.String())
	}
	return names
}
