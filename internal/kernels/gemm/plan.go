package gemm

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A method is a way to compute a block of the product.
type method uint8

const (
	byStrips  method = iota // the strip kernel
	byDots                  // a few rows of A, against the columns of B where they lie
	byCombine               // one row of A, against the rows of B where they lie
)

// A plan is a product with all the choices made for it. Those that decide the
// order of summation are made by choose, which does not know the thread count.
type plan[T Number] struct {
	Product[T]
	entries int // in the batch

	// flipped says that the Product has been turned into Cᵀ = Bᵀ·Aᵀ. Tiles are
	// turned back for the epilogue.
	flipped bool

	method       method
	strip        stripKernel[T, int]
	panelKernel  panelKernel[T]
	packA, packB bool
	inPanels     bool // B is packed as Panels, ahead or a block at a time
	streams      bool // see streamRows
	group        int  // pair or quad, if a packed element holds so many along K
	steps        int  // along K, counting a group as one
	depth, width int  // of a block of B

	inC bool // whether sums are made in C itself, and not in scratch memory

	// With more than one slice of K, each has its own M×N sums in partials.
	slices   int
	partials []T

	groups, rowParts, colParts int // into which the batch, M and N are divided
}

const (
	// dotRows is the most rows for which passing over a piece of B once for each
	// beats padding them to a vector for the strip kernel.
	dotRows = 4

	// With fewer than shallowSteps of K, setting up a tile or a panel costs more than
	// its arithmetic. From tallRows on, it pays to transpose a thin A and C instead.
	shallowSteps = 8
	tallRows     = 256

	// streamRows is the most rows for which B is used so little that fetching it is
	// what counts. It then streams by in shallow blocks, which stay in L1.
	streamRows = 4 * stripRows

	// streamDepth and streamBytes are the rows of such a block, and their length.
	// Deeper makes fewer passes over C, but more streams than a prefetcher follows.
	streamDepth = 32
	streamBytes = 1024

	// Rows that lie a multiple of crowdedStride bytes apart fall into so few of L1's
	// sets that they push each other out. Beyond two strips, a copy is then quicker.
	crowdedStride = 1024

	// inPlaceBytes is the largest span of a B that is read where it lies. Within it,
	// no stride can crowd B out of L2, and a copy would only cost time.
	inPlaceBytes = 128 << 10

	// An A of more than distantBytes costs a miss in the cache and the TLB for each
	// row and each block of B. With repayingBlocks of those, a compact copy is quicker.
	distantBytes   = 2 << 20
	repayingBlocks = 6

	// Rows of A that lie a multiple of pageBytes apart all fall into one set of L1.
	// A copy of them is quicker if it meets repayingCols.
	pageBytes    = 4096
	repayingCols = 384
)

func (p *plan[T]) choose() {
	p.entries = 1
	for _, axis := range p.Batch {
		p.entries *= axis.Size
	}
	p.A.m.settle(p.M, p.K)
	p.B.m.settle(p.K, p.N)
	p.C.settle(p.M, p.N)
	if p.shouldFlip() {
		p.flipped, p.M, p.N, p.A, p.B = true, p.N, p.M, p.B, p.A
		p.A.m, p.B.m, p.C = p.A.m.T(), p.B.m.T(), p.C.T()
	}
	p.steps, p.packA = p.K, !p.A.usable()
	switch {
	case p.dots(p.M, &p.B, p.B.inColumns()):
		p.method = byDots
	case p.M == 1 && p.N >= simd.Lanes[T]() && p.B.m.inRows() && p.B.hasVectorKernels():
		p.method = byCombine
	default:
		p.chooseBlocks()
	}
	p.sliceK()
	// A single row is a column too, so flipping leaves it as the epilogue wants it.
	// Streaming passes over the sums too often to leave their stride to chance.
	p.inC = p.slices == 1 && !p.streams && p.C.Data != nil && p.C.inRows() && (!p.flipped || p.Epilogue == nil || p.M == 1)
}

// dots reports whether byDots can multiply so many vectors by the matrix w.
func (p *plan[T]) dots(vectors int, w *Operand[T], adjacentAlongK bool) bool {
	return vectors <= dotRows && p.K >= simd.Lanes[T]() && adjacentAlongK && w.hasVectorKernels()
}

// shouldFlip reports whether the transposed product is cheaper.
func (p *plan[T]) shouldFlip() bool {
	a, b := &p.A, &p.B
	switch {
	case b.panels.Data != nil:
		return false
	case p.dots(p.M, b, b.inColumns()):
		return p.N < p.M && p.dots(p.N, a, a.m.inRows())
	case p.dots(p.N, a, a.m.inRows()):
		return true
	case p.N <= dotRows && p.K < shallowSteps && p.M >= tallRows:
		return true // as when points meet a small matrix: each then gets a lane, not a tile's row
	case min(p.M, p.N) < 2*simd.Lanes[T]() && max(p.M, p.N) > streamRows:
		// The larger factor is used too little to repay any shuffling of it.
		if p.M < p.N {
			return !b.m.inRows() && b.inColumns()
		}
		return !a.m.inRows() && a.inColumns()
	}
	// Count the elements that each way round has to transpose.
	m, n, k := float64(p.M), float64(p.N), float64(p.K)
	c := &p.C
	stay := unless(a.m.inRows(), m*k) + unless(b.m.inRows(), k*n) + unless(c.ColStride == 1 || c.Data == nil, m*n)
	flip := unless(a.inColumns(), m*k) + unless(b.inColumns(), k*n) + unless(c.RowStride == 1 && p.Epilogue == nil, 2*m*n)
	return 2*flip < stay
}

func unless(free bool, cost float64) float64 {
	if free {
		return 0
	}
	return cost
}

func (p *plan[T]) chooseKernels() {
	p.strip, p.panelKernel = kernelsOf[T]().strip, kernelsOf[T]().panels
	switch {
	case p.B.group == quad:
		p.panelKernel, p.group = any(panelsOfQuads).(panelKernel[T]), quad
	case p.B.group == pair:
		p.panelKernel, p.group = any(panelsOfPairs).(panelKernel[T]), pair
	case p.A.narrow == dtype.I8 && p.B.narrow == dtype.I8 && stripOfPairs != nil:
		p.strip, p.group = any(stripOfPairs).(stripKernel[T, int]), pair
	default:
		return
	}
	p.steps = intmath.CeilDiv(p.K, p.group)
}

func (p *plan[T]) chooseBlocks() {
	p.chooseKernels()
	blocking, size := p.Blocking, sizeOf[T]()
	if blocking == nil {
		blocking = &Blockings[0]
	}
	small := p.K*max(p.B.m.RowStride, p.N)*size <= inPlaceBytes
	packed := p.B.panels.Data != nil
	p.packB = !packed && (!p.B.usable() || !small)
	if p.streams = !packed && p.M <= streamRows && !small && p.B.m.inRows() && p.N*size >= streamBytes/2; p.streams {
		p.packB = !p.B.usable() || p.M > 2*stripRows && p.B.m.RowStride*size%crowdedStride == 0
		p.depth, p.width = streamDepth, streamBytes/size
		return
	}
	p.depth = min(evenly(p.steps, blocking.Depth/size, p.stepUnit()), max(p.steps, 1))
	p.width = max(1, min(blocking.block()/p.depth, maxWidthBytes)/size/p.colUnit()) * p.colUnit()
	p.inPanels = packed || p.packB && p.B.narrow == 0 && p.K >= shallowSteps && HasPanelKernel[T]()
	if p.fetchesB() {
		p.width = min(p.width, fetchedBytes/size)
	}
	distant := p.M*p.K*size > distantBytes && p.N >= repayingBlocks*p.width
	crowded := p.A.m.RowStride*size%pageBytes == 0 && min(p.M, p.N) >= repayingCols
	// An AVX-512 tile does four times the work for each element of A, so no such copy pays.
	p.packA = p.packA || (distant || crowded) && !simd.Wide()
}

// Up to fetchedRows, A stays in cache and a B that was packed ahead is what has to be
// fetched. Its blocks are then so narrow that the next fits in L2 beside the present one.
const (
	fetchedRows  = 256
	fetchedBytes = 256 // of each row
)

func (p *plan[T]) fetchesB() bool { return p.B.panels.Data != nil && p.M <= fetchedRows }

// maxWidthBytes bounds a row of a block of B where K is short, so that a strip of
// C is still in L1 when its epilogue comes.
const maxWidthBytes = 2048

// evenly returns the size, a multiple of unit, that cuts n into as few pieces as
// limit would, but leaves no sliver at the end.
func evenly(n, limit, unit int) int {
	if n > limit {
		n = intmath.CeilDiv(n, intmath.CeilDiv(n, limit))
	}
	return intmath.RoundUp(max(n, 1), unit)
}
