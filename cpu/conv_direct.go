package cpu

import (
	"math"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/gemm"
	"github.com/weftgpu/weft/internal/ir"
	"github.com/weftgpu/weft/internal/simd"
)

// A directConv is an implicit matrix product of the weights, as they lie, and
// the input's windows, which are never gathered.
//
// A task owns a tile of output pixels in a block of output channels. For each
// block of input channels it copies the part of the input under that tile,
// once, into a padded patch whose rows are pitch apart. With outputs also
// numbered y·pitch + x, what one tap of one channel sees is a contiguous run of
// the patch, so gemm.Indirect needs only a table of where each run starts. The
// few sums that fall between the rows are dropped.
type directConv[T simd.Float] struct {
	x, weights operand // the weights dense and wide
	epilogue   *epilogue
	down       convAxis
	across     convAxis
	pitch      int     // from row to row of a patch and of the sums
	planeSize  int     // entries in one phase of one channel
	patchSize  int     // in a block of channels, with room to read past the end
	starts     []int32 // by channel of a block, then by tap
	inBlock    int     // input channels in a block
	outBlock   int     // output channels in a task
	sumStride  int     // from channel to channel of the sums

	widen       loop // for a narrow input, which is first copied as it is
	narrowPatch area[byte]
	patch, sums area[T]
}

// A convBlocking is a choice of block sizes for a directConv.
type convBlocking struct {
	name     string
	pixels   int // in a tile: more spread the halo and the weights' traffic, fewer keep the sums in cache
	depth    int // taps times channels in a block: likewise for the sums' traffic and the patch
	channels int // of the output in a task: more spread the cost of making patches
}

var convBlockings = []convBlocking{
	{name: "direct", pixels: 512, depth: 288, channels: 132},
	{name: "direct-small", pixels: 256, depth: 144, channels: 66},
	{name: "direct-large", pixels: 1024, depth: 576, channels: 258},
}

const (
	// tileRows is the height of gemm's register tile, which blocks should fill.
	tileRows = 6

	// vectorLength is the multiple to which rows of sums are rounded up.
	vectorLength = 8
)

func planDirectConv[T simd.Float](k *kernel, kind ir.Conv, expr ir.Expr, blocking convBlocking) {
	c := &directConv[T]{x: k.operands[0], weights: k.operands[1], epilogue: newEpilogue(expr, k.operands[2:])}
	out, taps := &k.operands[len(k.operands)-1], c.weights.Dims[yAxis]*c.weights.Dims[xAxis]
	channels, filters := c.x.Dims[channelAxis], out.Dims[channelAxis]
	if filters < minTileFilters {
		blocking.pixels *= 4 // few rows of sums leave room for long ones
	}
	c.planPatch(kind, out, blocking.pixels, evenPart(channels, max(blocking.depth/taps, 1)))
	if c.patchSize > math.MaxInt32 { // millions of taps, far apart: starts would overflow
		planNaiveConv[T](k, kind, expr)
		return
	}
	c.weights = k.planDense(c.weights, dtype.Of[T]())
	tiles := out.Dims[imageAxis] * out.Dims[groupAxis] * c.down.tiles() * c.across.tiles()
	// Blocks of filters are cut finer if the threads would otherwise lack tasks.
	blocks := max(ceilDiv(filters, blocking.channels), min(ceilDiv(4*k.threads, tiles), filters/(4*tileRows)))
	c.outBlock = min(roundUp(ceilDiv(filters, blocks), tileRows), filters)
	blocks = ceilDiv(filters, c.outBlock)

	c.patch, c.sums = reserve[T](k, c.patchSize), reserve[T](k, c.outBlock*c.sumStride)
	if c.x.DType != c.weights.DType {
		c.widen, c.narrowPatch = widenLoop(c.x.DType), reserve[byte](k, c.patchSize*c.x.DType.Size())
	}
	k.addPhase(tiles*blocks, (c.outBlock+1)*c.sumStride*channels*taps/2+minDirectRow, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			var at [xAxis + 1]int
			rest := i / blocks
			at[channelAxis] = i % blocks * c.outBlock
			at[xAxis], rest = rest%c.across.tiles()*c.across.span, rest/c.across.tiles()
			at[yAxis], rest = rest%c.down.tiles()*c.down.span, rest/c.down.tiles()
			at[groupAxis], at[imageAxis] = rest%out.Dims[groupAxis], rest/out.Dims[groupAxis]
			c.compute(w, &at, min(c.outBlock, filters-at[channelAxis]))
		}
	})
}

// evenPart returns the size of the fewest equal parts of n that are at most limit.
func evenPart(n, limit int) int { return ceilDiv(n, ceilDiv(n, limit)) }

func (c *directConv[T]) planPatch(kind ir.Conv, out *operand, pixels, channels int) {
	along := func(i, span int) convAxis {
		a := yAxis + i
		return newConvAxis(c.x.Dims[a], out.Dims[a], c.weights.Dims[a], kind.Stride[i], kind.Dilation[i], kind.Pad[i], evenPart(out.Dims[a], span))
	}
	c.across = along(1, pixels)
	c.pitch = c.across.span + c.across.halo - c.across.sharedPadding()
	c.down = along(0, max(pixels/c.pitch, 1))
	c.inBlock, c.planeSize = channels, (c.down.span+c.down.halo)*c.pitch
	c.sumStride = roundUp(c.down.span*c.pitch, 2*vectorLength)
	c.patchSize = c.planeStart(channels, 0, 0) + c.across.halo + vectorLength
	for channel := range channels {
		for _, y := range c.down.taps {
			for _, x := range c.across.taps {
				c.starts = append(c.starts, int32(c.planeStart(channel, y.phase, x.phase)+y.shift*c.pitch+x.shift))
			}
		}
	}
}

func (c *directConv[T]) planeStart(channel, yPhase, xPhase int) int {
	return ((channel*len(c.down.offsets)+yPhase)*len(c.across.offsets) + xPhase) * c.planeSize
}

// compute does the task whose first output is at an index.
func (c *directConv[T]) compute(w *worker, at *[xAxis + 1]int, filters int) {
	rows, cols := min(c.down.span, c.down.outputs-at[yAxis]), min(c.across.span, c.across.outputs-at[xAxis])
	n := roundUp((rows-1)*c.pitch+cols, vectorLength)
	channels, taps := c.x.Dims[channelAxis], len(c.starts)/c.inBlock
	first := c.weights.Offset + (at[groupAxis]*c.weights.Dims[1]+at[channelAxis])*channels*taps
	weights, patch, sums := whole[T](w.launch, &c.weights)[first:], c.patch.in(w), c.sums.in(w)
	// Every block of channels has its padding in the same places.
	copied := c.patch.base(w)
	if c.widen != nil {
		copied = c.narrowPatch.base(w)
	}
	clear(elements[byte](copied, c.patchSize*c.x.DType.Size()))
	for channel := 0; channel < channels; channel += c.inBlock {
		if channel > 0 && w.err() != nil {
			return
		}
		count := min(c.inBlock, channels-channel)
		c.copyPatch(w, copied, at, channel, count, rows)
		if c.widen != nil {
			c.widen(c.patch.base(w), copied, nil, nil, c.patchSize)
		}
		multiply := gemm.Indirect[T]
		if filters < minTileFilters {
			multiply = sumRuns[T]
		}
		multiply(filters, n, weights[channel*taps:], channels*taps, patch, c.starts[:count*taps], sums, c.sumStride, channel > 0)
	}
	c.finish(w, *at, filters, rows, cols)
}

// minTileFilters is the fewest filters for which a register tile, mostly idle,
// still beats a pass over the sums for each tap.
const minTileFilters = 2

// sumRuns is gemm.Indirect for a depthwise convolution, with one filter to a group.
func sumRuns[T simd.Float](_, n int, weights []T, _ int, patch []T, starts []int32, sums []T, _ int, accumulate bool) {
	sums = sums[:n]
	for i, start := range starts {
		if i == 0 && !accumulate {
			simd.MulScalar(sums, patch[start:], weights[i])
		} else {
			simd.AddScaled(sums, sums, patch[start:], weights[i])
		}
	}
}

// copyPatch copies what lies inside the input of count channels of a patch.
func (c *directConv[T]) copyPatch(w *worker, patch unsafe.Pointer, at *[xAxis + 1]int, channel, count, rows int) {
	channelsLast := abs(c.x.Strides[channelAxis]) < abs(c.x.Strides[xAxis]) && count >= minRun
	for yPhase := range c.down.offsets {
		top, bottom, y := c.down.inside(yPhase, at[yAxis], rows+c.down.halo)
		for xPhase := range c.across.offsets {
			left, right, x := c.across.inside(xPhase, at[xAxis], c.pitch)
			if top == bottom || left == right {
				continue
			}
			src := c.x.plane(w.launch, yAxis, xAxis, &[...]int{at[imageAxis], at[groupAxis], channel, y, x})
			src.rowStride *= c.down.stride
			src.colStride *= c.across.stride
			dst := grid{patch, src.size, c.planeStart(0, yPhase, xPhase) + top*c.pitch + left, c.pitch, 1}
			planes, height, dstStep, srcStep := count, bottom-top, c.planeStart(1, 0, 0), c.x.Strides[channelAxis]
			if channelsLast { // then it is a row of every channel that is transposed at once
				planes, height = height, planes
				dstStep, dst.rowStride = dst.rowStride, dstStep
				srcStep, src.rowStride = src.rowStride, srcStep
			}
			for range planes {
				copyGrid(&dst, &src, height, right-left)
				dst.position += dstStep
				src.position += srcStep
			}
		}
	}
}

// finish runs the epilogue along whichever two axes lie closest in the output.
func (c *directConv[T]) finish(w *worker, at [xAxis + 1]int, filters, rows, cols int) {
	sums, out := c.sums.in(w), &c.epilogue.operands[len(c.epilogue.operands)-1]
	if filters > 1 && abs(out.Strides[channelAxis]) < abs(out.Strides[xAxis]) {
		for row := range rows {
			g := gridOf(sums[row*c.pitch:], c.sumStride)
			c.epilogue.finishPlane(w, g.transposed(), xAxis, channelAxis, &at, cols, filters)
			at[yAxis]++
		}
		return
	}
	for filter := range filters {
		c.epilogue.finishPlane(w, gridOf(sums[filter*c.sumStride:], c.pitch), yAxis, xAxis, &at, rows, cols)
		at[channelAxis]++
	}
}
