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
	default:
		b.fail(fmt.Errorf("%s: %w", kind.Name(), backend.ErrUnsupported))
	}
}

// Algorithms lists the ways to run an op, best guess first. It is empty for
// kinds that have no choice.
func Algorithms(op *ir.Op, caps Caps) []backend.Algorithm {
	return nil
}
