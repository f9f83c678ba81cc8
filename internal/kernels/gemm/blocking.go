package gemm

import "github.com/weftgpu/weft/internal/kernels/simd"

// A Blocking is a choice of block sizes.
type Blocking struct {
	Name string // stable, since tuning caches store it

	// Depth is the most bytes of a row of A in one pass. Six such rows share L1
	// with B's traffic; deeper makes fewer passes over C.
	Depth int

	// Block is the most bytes in a block of B. It shares L2 with A's and C's
	// traffic; larger makes fewer passes over A.
	Block int
}

// block returns Block, or twice that with AVX-512, which comes with twice the L2.
func (b *Blocking) block() int {
	if simd.Wide() {
		return 2 * b.Block
	}
	return b.Block
}

// Blockings lists the choices worth timing. The first is the default.
var Blockings = []Blocking{
	{Name: "packed", Depth: 2048, Block: 256 << 10},
	{Name: "packed-small", Depth: 1024, Block: 128 << 10},
	{Name: "packed-wide", Depth: 1024, Block: 256 << 10},
	{Name: "packed-large", Depth: 3072, Block: 768 << 10},
}
