package parallel

import (
	"context"

	"github.com/weftgpu/weft/internal/core/ir"
)

// A Routine is a CPU kernel that one of Weft's packages brings with it, as the Twin of
// an [ir.Custom]. Unlike a user's twin it is trusted: it gets the operands' own memory
// and the device's threads. Like a kind, it must be comparable.
type Routine interface {
	// Run does the op on the bytes that each of In and then Out reaches. It writes to no
	// input, and keeps no slice. If it takes long, it returns when ctx ends.
	Run(ctx context.Context, pool *Pool, op *ir.Op, buffers [][]byte) error
}
