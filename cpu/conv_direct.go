package cpu

import (
	"math"
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A directConv is an implicit matrix product of the weights, as they lie, and
// the input's windows, which are never gathered.
//
// A task owns a tile of output pixels in a block of filters. It takes the
// tile's patches in turn, and gemm.Indirect multiplies straight from their
// runs. The few sums that fall between the tile's rows are dropped.
type directConv[T simd.Float] struct {
	*patcher
	weights   operand // dense and wide
	epilogue  *epilogue
	depth     int // weights in a filter
	filters   int // in a task
	sumStride int // from filter to filter
	sums      area[T]

	// wholeRows says that a tile's pixels are evenly spaced in all the epilogue's operands.
	wholeRows bool

	// inOutput says that the output is laid out as the sums are, and may gather them.
	inOutput bool

	// A task makes its own patches, one at a time in its own memory, unless a few
	// tiles have many tasks each. Then an earlier phase makes them all, once.
	own    area[T]
	shared *operand
}

// A convBlocking is a choice of block sizes for a directConv.
type convBlocking struct {
	name    string
	pixels  int // in a tile: more spread the halo and the weights' traffic, fewer keep the sums in cache
	depth   int // taps times channels in a patch: likewise for the sums' traffic and the patch
	filters int // in a task: more spread the cost of making patches
	shared  int // the most entries that are made ahead: they cost workspace, and must stay in cache
}

var convBlockings = []convBlocking{
	{name: "direct", pixels: 512, depth: 288, filters: 132, shared: 1 << 19},
	{name: "direct-small", pixels: 256, depth: 144, filters: 66, shared: 1 << 19},
	{name: "direct-large", pixels: 1024, depth: 576, filters: 258},
}

const (
	// tileRows is the height of gemm's register tile, which blocks should fill.
	tileRows = 6

	// tasksPerThread is how finely small ops are cut, against threads that lag.
	tasksPerThread = 4

	// patchEntries is about the most in a patch that strides or few taps have made
	// wide. It is read once for every few filters, so it must stay in cache.
	patchEntries = 32 << 10
)

func planDirectConv[T simd.Float](k *kernel, kind ir.Conv, expr ir.Expr, blocking convBlocking) {
	shape := k.operands[1].Dims
	channels, taps := shape[channelAxis], shape[yAxis]*shape[xAxis]
	if shape[filterAxis] == 1 {
		blocking.pixels *= 4 // one row of sums leaves room for a long one
	}
	// With a single tap no entry of a patch is used twice, so smaller ones do better.
	channelBlock := evenPart(channels, max(blocking.depth/max(taps, 2), 1))
	planes := channelBlock * min(kind.Stride[0], shape[yAxis]) * min(kind.Stride[1], shape[xAxis])
	pixels := min(blocking.pixels, max(patchEntries/planes, minDirectRow))
	p := newPatcher(k.operands[0], kind.Window, imageSize(&k.op.In[1]), imageSize(&k.op.Out[0]), pixels, channelBlock)
	if p.size > math.MaxInt32 { // millions of taps, far apart: its starts have overflowed
		planNaiveConv[T](k, kind, expr)
		return
	}
	p.planWidening(k, dtype.Of[T]())
	c := &directConv[T]{patcher: p, depth: channels * taps, weights: k.planDense(k.operands[1], dtype.Of[T]()), epilogue: newEpilogue(expr, k.operands[2:])}
	c.wholeRows = p.across.tiles() == 1 && !slices.ContainsFunc(c.epilogue.operands, func(o operand) bool {
		return o.Strides[yAxis] != o.Dims[xAxis]*o.Strides[xAxis]
	})
	out := c.epilogue.output()
	c.inOutput = c.wholeRows && p.pitch == p.across.span && out.Strides[xAxis] == 1 && out.Strides[channelAxis] > 0 &&
		c.epilogue.canGatherSums(dtype.Of[T]())
	c.planTasks(k, blocking)
}

func (c *directConv[T]) planTasks(k *kernel, blocking convBlocking) {
	p, filters := c.patcher, c.weights.Dims[filterAxis]
	parts := max(intmath.CeilDiv(filters, blocking.filters), min(intmath.CeilDiv(tasksPerThread*k.threads, p.tiles()), filters/(2*tileRows)))
	c.filters, c.sumStride = min(intmath.RoundUp(intmath.CeilDiv(filters, parts), tileRows), filters), intmath.RoundUp(p.down.span*p.pitch, 2*vectorLength)
	c.sums, parts = reserve[T](k, c.filters*c.sumStride), intmath.CeilDiv(filters, c.filters)
	if parts > 1 && p.tiles()*p.blocks()*p.size <= blocking.shared {
		c.shared = new(k.temporary(dtype.Of[T](), p.tiles(), p.blocks(), p.size))
		k.addPhase(p.tiles()*p.blocks(), p.size*plainCost, c.sharePatches)
	} else {
		c.own = reserve[T](k, p.size)
	}
	k.addPhase(p.tiles()*parts, (c.filters+1)*c.sumStride*c.depth/2+minDirectRow, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			first := i % parts * c.filters
			c.compute(w, i/parts, first, min(c.filters, filters-first))
		}
	})
}

func (c *directConv[T]) sharePatches(w *worker, from, to int) {
	for i := from; i < to; i++ {
		corner := c.corner(i / c.blocks())
		c.fill(w, unsafe.Pointer(&whole[T](w.launch, c.shared)[i*c.size]), &corner, i%c.blocks(), false)
	}
}

// patch returns the patches of a tile, which must be asked for in order.
func (c *directConv[T]) patch(w *worker, tile, block int, corner *convIndex) []T {
	if c.shared != nil {
		return whole[T](w.launch, c.shared)[(tile*c.blocks()+block)*c.size:][:c.size]
	}
	c.fill(w, c.own.base(w), corner, block, block > 0)
	return c.own.in(w)
}

// compute does the task for a tile and some filters.
func (c *directConv[T]) compute(w *worker, tile, first, filters int) {
	at := c.corner(tile)
	at[channelAxis] = first
	rows, cols := min(c.down.span, c.down.outputs-at[yAxis]), min(c.across.span, c.across.outputs-at[xAxis])
	sums, stride, n := c.sums.in(w), c.sumStride, intmath.RoundUp((rows-1)*c.pitch+cols, vectorLength)
	if out := c.epilogue.output(); c.inOutput {
		first := out.plane(w.launch, channelAxis, xAxis, &at)
		sums, stride, n = whole[T](w.launch, out)[first.position:], first.rowStride, rows*cols
	}
	weights := whole[T](w.launch, &c.weights)[c.weights.Offset+(at[groupAxis]*c.weights.Dims[filterAxis]+first)*c.depth:]
	for block := range c.blocks() {
		if block > 0 && w.err() != nil {
			return
		}
		done := block * len(c.starts)
		patch, starts := c.patch(w, tile, block, &at), c.starts[:min(len(c.starts), c.depth-done)]
		gemm.Indirect(filters, n, weights[done:], c.depth, patch, starts, sums, stride, block > 0)
	}
	if !c.inOutput {
		c.finish(w, at, filters, rows, cols)
	} else if !c.epilogue.trivial {
		c.epilogue.finishPlane(w, gridOf(sums, stride), channelAxis, xAxis, &at, filters, n)
	}
}

// finish runs the epilogue along whichever two axes lie closest in the output.
func (c *directConv[T]) finish(w *worker, at convIndex, filters, rows, cols int) {
	sums, out := c.sums.in(w), c.epilogue.output()
	if filters > 1 && abs(out.Strides[channelAxis]) < abs(out.Strides[xAxis]) {
		for row := range rows {
			g := gridOf(sums[row*c.pitch:], c.sumStride)
			c.epilogue.finishPlane(w, g.transposed(), xAxis, channelAxis, &at, cols, filters)
			at[yAxis]++
		}
		return
	}
	if c.wholeRows {
		for filter := 0; filter < filters && c.pitch > cols; filter++ {
			closeGaps(sums[filter*c.sumStride:], c.pitch, rows, cols)
		}
		c.epilogue.finishPlane(w, gridOf(sums, c.sumStride), channelAxis, xAxis, &at, filters, rows*cols)
		return
	}
	for filter := range filters {
		c.epilogue.finishPlane(w, gridOf(sums[filter*c.sumStride:], c.pitch), yAxis, xAxis, &at, rows, cols)
		at[channelAxis]++
	}
}

// closeGaps moves rows that are pitch apart next to each other.
func closeGaps[T any](s []T, pitch, rows, cols int) {
	for row := 1; row < rows; row++ {
		copy(s[row*cols:], s[row*pitch:][:cols])
	}
}
