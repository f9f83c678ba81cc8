package cpu

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A pixelConv is what the convolutions that put channels last have in common. Their
// products have a row for each pixel and a column for each filter, so no lane is
// wasted however small the images are. The weights are packed in panels.
type pixelConv[T simd.Float] struct {
	x                 operand // padded and wide, with channels adjacent
	weights           *packedWeights[T]
	epilogue          *epilogue
	channels, filters int

	// A task computes a tile of outputs in a block of filters.
	height, width, block int
	sums, turned         area[T] // [height, width, block], and its transpose
	multiplier           area[gemm.Multiplier[T]]

	// wholeRows says that a tile's pixels are evenly spaced in all the epilogue's operands.
	wholeRows bool
}

const (
	// passDepth is the most rows of the weights in one pass. More make fewer passes over
	// the sums; fewer round less, and leave room in L2 for the next pass's weights.
	passDepth = 576

	// blockBytes is the most of each row of the weights that a pixel meets while it is in L1.
	blockBytes = 256
)

func newPixelConv[T simd.Float](k *kernel, expr ir.Expr) pixelConv[T] {
	shape := k.operands[1].Dims
	return pixelConv[T]{epilogue: newEpilogue(expr, k.operands[2:]), channels: shape[channelAxis], filters: shape[filterAxis]}
}

// planWeights packs so many matrices [channels, filters] for each group, one below
// the other. Place says which of them a tap becomes; transform, if not nil, then
// sees each panel.
func (c *pixelConv[T]) planWeights(k *kernel, order string, matrices int, place func(ky, kx int) int, transform func(panel []T, each int)) {
	weights, width := &k.operands[1], gemm.PanelWidth[T]()
	var narrow area[byte]
	var widen loop
	if weights.DType != dtype.Of[T]() {
		narrow, widen = reserve[byte](k, c.channels*width*weights.DType.Size()), widenLoop(weights.DType)
	}
	c.weights = planPacking(k, order, weights.Dims[0], matrices*c.channels, c.filters, func(w *worker, panel gemm.Panels[T], group, first, filters int) {
		each := c.channels * width
		for ky := range weights.Dims[yAxis] {
			for kx := range weights.Dims[xAxis] {
				src := weights.plane(w.launch, channelAxis, filterAxis, &convIndex{group, first, 0, ky, kx})
				dst := gridOf(panel.Data[place(ky, kx)*each:][:each], width)
				copied := dst
				if widen != nil {
					copied = denseGrid(narrow.base(w), src.size, width)
				}
				if filters < width {
					clear(elements[byte](copied.base, each*src.size))
				}
				if copyGrid(&copied, &src, c.channels, filters); widen != nil {
					widen(dst.base, copied.base, nil, nil, each)
				}
			}
		}
		if transform != nil {
			transform(panel.Data, each)
		}
	})
}

// paddedSize returns how many rows and columns of the padded input some outputs read.
func paddedSize(kind ir.Conv, weights *ir.Operand, outputs [2]int) (size [2]int) {
	for i := range size {
		size[i] = (outputs[i]-1)*kind.Stride[i] + (weights.Dims[yAxis+i]-1)*kind.Dilation[i] + 1
	}
	return size
}

// planInput sets c.x to so many rows and columns of the padded input. That takes a
// copy, unless the input will do as it lies.
func (c *pixelConv[T]) planInput(k *kernel, pad, size [2]int) {
	x := k.operands[0]
	if x.DType != dtype.Of[T]() {
		x = k.planDense(x, dtype.Of[T]())
	}
	unpadded := pad == [2]int{} && size[0] <= x.Dims[yAxis] && size[1] <= x.Dims[xAxis]
	if unpadded && x.Strides[channelAxis] == 1 && min(x.Strides[yAxis], x.Strides[xAxis]) >= 0 {
		c.x = x
		return
	}
	groups := x.Dims[groupAxis]
	c.x = k.temporary(x.DType, x.Dims[imageAxis], groups, size[0], size[1], c.channels)
	c.x.Layout, _ = c.x.Permute(0, 1, 4, 2, 3) // valid at this rank
	left, right := inside(-pad[1], 1, size[1], x.Dims[xAxis])
	length := size[1] * c.channels
	k.addPhase(c.x.Len()/length, length+minDirectRow, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			row, plane, y := whole[T](w.launch, &c.x)[i*length:][:length], i/size[0], i%size[0]-pad[0]
			if y < 0 || y >= x.Dims[yAxis] || left == right {
				clear(row)
				continue
			}
			clear(row[:left*c.channels])
			clear(row[right*c.channels:])
			dst := gridOf(row[left*c.channels:], c.channels)
			src := x.plane(w.launch, xAxis, channelAxis, &convIndex{plane / groups, plane % groups, 0, y, left - pad[1]})
			copyGrid(&dst, &src, right-left, c.channels)
		}
	})
}

// planTiles cuts the output into tiles of at most so many cells, which are squares of
// pixels with a side. A tile is some whole rows of cells, or a part of one. A block of
// filters takes at most rowBytes of each pixel.
func (c *pixelConv[T]) planTiles(k *kernel, cells, side, rowBytes int) {
	out := c.epilogue.output()
	across := evenPart(intmath.CeilDiv(out.Dims[xAxis], side), cells)
	c.height, c.width = side*evenPart(intmath.CeilDiv(out.Dims[yAxis], side), cells/across), side*across
	c.block = rowBytes / dtype.Of[T]().Size()
	for c.block > gemm.PanelWidth[T]() && c.tiles()*c.blocks() < 2*k.threads {
		c.block /= 2
	}
	c.block = min(c.block, c.filters)
	c.sums, c.turned = reserve[T](k, c.height*c.width*c.block), reserve[T](k, c.height*c.width*c.block)
	c.multiplier = reserve[gemm.Multiplier[T]](k, 1)
	c.wholeRows = c.width == out.Dims[xAxis] && !slices.ContainsFunc(c.epilogue.operands, func(o operand) bool {
		return o.Strides[yAxis] != o.Dims[xAxis]*o.Strides[xAxis]
	})
}

// tiles returns the number of tiles in all images and groups.
func (c *pixelConv[T]) tiles() int {
	out := c.epilogue.output()
	return out.Dims[imageAxis] * out.Dims[groupAxis] * intmath.CeilDiv(out.Dims[yAxis], c.height) * intmath.CeilDiv(out.Dims[xAxis], c.width)
}

func (c *pixelConv[T]) blocks() int { return intmath.CeilDiv(c.filters, c.block) }

// tile returns the first output of a tile, and how many rows and columns it has.
func (c *pixelConv[T]) tile(i int) (at convIndex, rows, cols int) {
	out := c.epilogue.output()
	down, across := intmath.CeilDiv(out.Dims[yAxis], c.height), intmath.CeilDiv(out.Dims[xAxis], c.width)
	at[xAxis], i = i%across*c.width, i/across
	at[yAxis], i = i%down*c.height, i/down
	at[groupAxis], at[imageAxis] = i%out.Dims[groupAxis], i/out.Dims[groupAxis]
	return at, min(c.height, out.Dims[yAxis]-at[yAxis]), min(c.width, out.Dims[xAxis]-at[xAxis])
}

// pixels returns the padded input from the first channel of a pixel on.
func (c *pixelConv[T]) pixels(w *worker, at convIndex) []T {
	at[channelAxis] = 0
	return whole[T](w.launch, &c.x)[c.x.plane(w.launch, yAxis, xAxis, &at).position:]
}

// finish runs the epilogue on the sums of a tile, in the block of filters that at names.
func (c *pixelConv[T]) finish(w *worker, at convIndex, rows, cols, filters int) {
	if c.wholeRows {
		rows, cols = 1, rows*cols
	}
	out := c.epilogue.output()
	for row := range rows {
		sums := gridOf(c.sums.in(w)[row*c.width*c.block:], c.block)
		if abs(out.Strides[channelAxis]) <= abs(out.Strides[xAxis]) {
			c.epilogue.finishPlane(w, sums, xAxis, channelAxis, &at, cols, filters)
		} else {
			sums = sums.transposed()
			stage(&sums, c.turned.base(w), filters, cols, true)
			c.epilogue.finishPlane(w, sums, channelAxis, xAxis, &at, filters, cols)
		}
		at[yAxis]++
	}
}
