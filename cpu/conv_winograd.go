package cpu

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A winogradConv is a 3×3 convolution by Winograd's F(2×2, 3×3). It transforms the
// input under each cell of 2×2 outputs to 16 points. For each point, it multiplies a
// matrix [cells, channels] by one of transformed weights, and transforms the products back.
type winogradConv[T simd.Float] struct {
	pixelConv[T]
	cells  []int // where each cell of a tile starts in a point's matrix
	passes []windowPass

	inputStride, productStride int // from point to point
	products                   area[T]
}

// cellSide is the side of a cell, in outputs.
const cellSide = 2

// The most cells in a tile lies between these, and grows with the channels. Few keep
// a tile's points in L2; many spread the traffic of weights that would not fit anyway.
const (
	fewCells  = 30
	manyCells = 60
)

// cellsOf returns how many rows and columns of cells cover some outputs.
func cellsOf(rows, cols int) (down, across int) {
	return intmath.CeilDiv(rows, cellSide), intmath.CeilDiv(cols, cellSide)
}

func planWinogradConv[T simd.Float](k *kernel, kind ir.Conv, expr ir.Expr) {
	c, out := &winogradConv[T]{pixelConv: newPixelConv[T](k, expr)}, &k.op.Out[0]
	c.planWeights(k, winograd, gemm.WinogradPoints, gemm.WinogradTap, gemm.WinogradFilter[T])
	down, across := cellsOf(out.Dims[yAxis], out.Dims[xAxis])
	c.planInput(k, kind.Pad, paddedSize(kind, &k.op.In[1], [2]int{down * cellSide, across * cellSide}))
	c.planTiles(k, min(max(c.channels/4, fewCells), manyCells), cellSide, blockBytes)
	down, across = cellsOf(c.height, c.width)
	for cell := range down * across {
		c.cells = append(c.cells, cell*oddLines[T](c.channels))
	}
	c.passes = windowPasses([]int{0}, c.channels)
	c.inputStride, c.productStride = oddLines[T](len(c.cells)*oddLines[T](c.channels)), oddLines[T](len(c.cells)*c.block)
	c.products = reserve[T](k, gemm.WinogradPoints*c.productStride)
	c.planTasks(k)
}

// oddLines rounds a stride up to an odd number of cache lines, so that what lies
// that far apart falls evenly into a cache's sets.
func oddLines[T any](n int) int {
	line := alignment / sizeOf[T]()
	return (intmath.CeilDiv(n, line) | 1) * line
}

// planTasks gives each task a tile to transform for itself, and all the filters. If
// tiles are too few for that, an earlier phase transforms them, and tasks take a block.
func (c *winogradConv[T]) planTasks(k *kernel) {
	size := gemm.WinogradPoints * c.inputStride
	if c.blocks() == 1 || c.tiles() >= 2*k.threads {
		points := reserve[T](k, size)
		k.addPhase(c.tiles(), size*c.filters/2, func(w *worker, from, to int) {
			for tile := from; tile < to; tile++ {
				c.transform(w, points.in(w), tile, 0, len(c.cells))
				for first := 0; first < c.filters && w.err() == nil; first += c.block {
					c.compute(w, points.in(w), tile, first)
				}
			}
		})
		return
	}
	points, cells := k.temporary(dtype.Of[T](), c.tiles(), size), len(c.cells)
	k.addPhase(c.tiles()*cells, gemm.WinogradPoints*c.channels, func(w *worker, from, to int) {
		for tile := from / cells; tile*cells < to; tile++ {
			c.transform(w, whole[T](w.launch, &points)[tile*size:], tile, max(from-tile*cells, 0), to-tile*cells)
		}
	})
	k.addPhase(c.tiles()*c.blocks(), size*c.block/2, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			tile := i / c.blocks()
			c.compute(w, whole[T](w.launch, &points)[tile*size:], tile, i%c.blocks()*c.block)
		}
	})
}

// transform makes the points of those cells of a range that a tile has.
func (c *winogradConv[T]) transform(w *worker, points []T, tile, from, to int) {
	at, rows, cols := c.tile(tile)
	down, across := cellsOf(rows, cols)
	x, yStride, xStride := c.pixels(w, at), c.x.Strides[yAxis], c.x.Strides[xAxis]
	for cell := from; cell < min(to, down*across); cell++ {
		corner := cellSide * (cell/across*yStride + cell%across*xStride)
		gemm.WinogradInput(points[c.cells[cell]:], c.inputStride, x[corner:], yStride, xStride, c.channels)
	}
}

// compute takes a tile's points through the block of filters from the first on.
func (c *winogradConv[T]) compute(w *worker, points []T, tile, first int) {
	at, rows, cols := c.tile(tile)
	down, across := cellsOf(rows, cols)
	weights, filters, products := c.weights.matrix(w.launch, at[groupAxis]), min(c.block, c.filters-first), c.products.in(w)
	for point := range gemm.WinogradPoints {
		for _, pass := range c.passes {
			cells := gemm.Gathered[T]{Data: points[point*c.inputStride:], Rows: c.cells[:down*across], Runs: pass.runs, Length: pass.length}
			channel := pass.runs[0]
			c.multiplier.in(w)[0].Multiply(cells, weights.From(point*c.channels+channel, first), filters, products[point*c.productStride:], c.block, channel > 0)
		}
	}
	for cell := range down * across {
		corner := cellSide * (cell/across*c.width + cell%across) * c.block
		gemm.WinogradOutput(c.sums.in(w)[corner:], c.width*c.block, c.block, products[cell*c.block:], c.productStride, filters)
	}
	at[channelAxis] = first
	c.finish(w, at, rows, cols, filters)
}
