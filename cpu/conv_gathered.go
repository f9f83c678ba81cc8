package cpu

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A gatheredConv multiplies the input's windows, where they lie, by the weights. With
// channels last, a window is a few long runs: one for each of its rows, or of its taps.
type gatheredConv[T simd.Float] struct {
	pixelConv[T]
	stride  [2]int
	windows []int // where each pixel of a tile has its own, from the first's
	passes  []windowPass
}

// A windowPass is the part of each window that one pass multiplies.
type windowPass struct {
	runs   []int
	length int
}

// tilePixels is the most pixels in a tile. More spread the weights' traffic; fewer
// keep the windows of a pass in L2.
const tilePixels = 112

func planGatheredConv[T simd.Float](k *kernel, kind ir.Conv, expr ir.Expr) {
	c := &gatheredConv[T]{pixelConv: newPixelConv[T](k, expr), stride: kind.Stride}
	weights := &k.op.In[1]
	height, width := weights.Dims[yAxis], weights.Dims[xAxis]
	c.planWeights(k, channelsLast, height*width, func(ky, kx int) int { return ky*width + kx }, nil)
	c.planInput(k, kind.Pad, paddedSize(kind, weights, imageSize(&k.op.Out[0])))
	if depth := c.weights.rows; depth < c.filters && depth <= passDepth {
		// With few products to an output, the epilogue's time shows, and it is quicker on long rows.
		c.planTiles(k, tilePixels/2, 1, 4*blockBytes)
	} else {
		c.planTiles(k, tilePixels, 1, blockBytes)
	}
	down, across := c.x.Strides[yAxis], c.x.Strides[xAxis]
	for pixel := range c.height * c.width {
		c.windows = append(c.windows, pixel/c.width*kind.Stride[0]*down+pixel%c.width*kind.Stride[1]*across)
	}
	taps := 1 // in a run
	if kind.Dilation[1]*across == c.channels {
		taps = width
	}
	var runs []int
	for tap := 0; tap < height*width; tap += taps {
		runs = append(runs, tap/width*kind.Dilation[0]*down+tap%width*kind.Dilation[1]*across)
	}
	c.passes = windowPasses(runs, taps*c.channels)
	k.addPhase(c.tiles()*c.blocks(), len(c.windows)*c.block*c.weights.rows/2+minDirectRow, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			c.compute(w, i/c.blocks(), i%c.blocks()*c.block)
		}
	})
}

// windowPasses groups short runs, and cuts long ones, into passes of up to passDepth.
func windowPasses(runs []int, length int) (passes []windowPass) {
	piece := evenPart(length, passDepth)
	for group := range slices.Chunk(runs, evenPart(len(runs), max(passDepth/length, 1))) {
		passes = append(passes, windowPass{group, piece})
		for done := piece; done < length; done += piece {
			passes = append(passes, windowPass{[]int{group[0] + done}, min(piece, length-done)})
		}
	}
	return passes
}

// compute does the task for a tile and the block of filters from the first on.
func (c *gatheredConv[T]) compute(w *worker, tile, first int) {
	at, rows, cols := c.tile(tile)
	corner := at
	corner[yAxis], corner[xAxis] = at[yAxis]*c.stride[0], at[xAxis]*c.stride[1]
	windows := gemm.Gathered[T]{Data: c.pixels(w, corner), Rows: c.windows[:rows*cols]}
	weights, filters, done := c.weights.matrix(w.launch, at[groupAxis]), min(c.block, c.filters-first), 0
	for _, pass := range c.passes {
		if done > 0 && w.err() != nil {
			return
		}
		windows.Runs, windows.Length = pass.runs, pass.length
		c.multiplier.in(w)[0].Multiply(windows, weights.From(done, first), filters, c.sums.in(w), c.block, done > 0)
		done += len(pass.runs) * pass.length
	}
	at[channelAxis] = first
	c.finish(w, at, rows, cols, filters)
}
