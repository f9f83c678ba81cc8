package cpu

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A filterGradient is a convolution with large filters and few outputs, which is the form
// that the gradient of another one's filters takes. Its names are that other one's: the
// op's images are channels, its channels are images, and its filters are gradients.
//
// It makes the patches that a directConv would. What a tap of a channel sees is then a row
// of a matrix product, whose sum runs over the pixels, and whose columns are the filters.
type filterGradient[T simd.Float] struct {
	*patcher
	gradients operand // [images, groups, filters, rows, columns], and wide
	taps      int
	filters   int   // in a task
	windows   []int // where each tap of each channel starts in a patch
	rows      []int // where each row of a tile starts in a window

	// Each part of the images has sums of its own, [parts, groups, channels, taps, filters].
	sums       operand
	own, panel area[T]
	multiplier area[gemm.Multiplier[T]]
}

const (
	// gradientPixels is about how many pixels one pass sums. More make fewer passes over the
	// sums; fewer keep a panel of the gradients in L1.
	gradientPixels = 256

	// gradientTasks is how many tasks the op is cut into at least. It does not depend on the
	// threads, so that the order of the sums does not.
	gradientTasks = 32
)

// suitsFilterGradient reports whether a convolution has fewer outputs than its filters have taps.
func suitsFilterGradient(op *ir.Op) bool {
	filter, out := imageSize(&op.In[1]), imageSize(&op.Out[0])
	return out[0]*out[1] <= passDepth && out[0]*out[1] < filter[0]*filter[1]
}

func planFilterGradient[T simd.Float](k *kernel, kind ir.Conv, expr ir.Expr) {
	x, gradients, out := k.operands[0], k.operands[1], k.operands[len(k.operands)-1]
	if gradients.DType != dtype.Of[T]() {
		gradients = k.planDense(gradients, dtype.Of[T]())
	}
	x.Layout, _ = x.Transpose(imageAxis, channelAxis) // these are valid at this rank
	gradients.Layout, _ = gradients.Permute(2, 0, 1, 3, 4)
	size, channels, filters := imageSize(&out.Operand), x.Dims[channelAxis], gradients.Dims[channelAxis]
	window := ir.Window{Stride: kind.Dilation, Dilation: kind.Stride, Pad: kind.Pad}
	p := newPatcher(x, window, size, imageSize(&gradients.Operand), gradientPixels, evenPart(channels, max(passDepth/2/max(size[0]*size[1], 2), 1)))
	if p.size > math.MaxInt32 { // as in planDirectConv
		planNaiveConv[T](k, kind, expr)
		return
	}
	p.planWidening(k, dtype.Of[T]())
	c := &filterGradient[T]{patcher: p, gradients: gradients, taps: size[0] * size[1], filters: min(blockBytes/sizeOf[T](), filters)}
	for _, start := range p.starts {
		c.windows = append(c.windows, int(start))
	}
	for row := range p.down.span {
		c.rows = append(c.rows, row*p.pitch)
	}
	pixels := p.down.span * p.across.span
	c.own, c.panel, c.multiplier = reserve[T](k, p.size), reserve[T](k, gemm.PanelsLen[T](pixels, c.filters)), reserve[gemm.Multiplier[T]](k, 1)

	groups, images := x.Dims[groupAxis], x.Dims[imageAxis]
	blocks := groups * p.blocks() * intmath.CeilDiv(filters, c.filters)
	parts := min(intmath.CeilDiv(gradientTasks, blocks), images)
	c.sums = k.temporary(dtype.Of[T](), parts, groups, channels, c.taps, filters)
	k.addPhase(parts*blocks, p.tiles()/groups/parts*pixels*len(c.windows)*c.filters/2+1, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			c.compute(w, i/blocks, i%blocks)
		}
	})
	c.planFinish(k, expr, size)
}

// compute does the task for a part of the images, and one block of the sums.
func (c *filterGradient[T]) compute(w *worker, part, task int) {
	parts, groups, channels, allFilters := c.sums.Dims[0], c.sums.Dims[1], c.sums.Dims[2], c.sums.Dim(-1)
	group, block, first := task%groups, task/groups%c.blocks(), task/groups/c.blocks()*c.filters
	filters, images, tiles := min(c.filters, allFilters-first), c.x.Dims[imageAxis], c.down.tiles()*c.across.tiles()
	sums := whole[T](w.launch, &c.sums)[((part*groups+group)*channels+block*c.channels)*c.taps*allFilters+first:]
	windows := gemm.Gathered[T]{Data: c.own.in(w), Rows: c.windows[:min(c.channels, channels-block*c.channels)*c.taps]}
	clear(c.panel.in(w))
	start := part * images / parts
	for i := range ((part+1)*images/parts - start) * tiles {
		if i > 0 && w.err() != nil {
			return
		}
		at := c.corner(((start+i/tiles)*groups+group)*tiles + i%tiles)
		c.fill(w, c.own.base(w), &at, block, i > 0 && tiles == 1)
		rows, cols := min(c.down.span, c.down.outputs-at[yAxis]), min(c.across.span, c.across.outputs-at[xAxis])
		at[channelAxis] = first
		windows.Runs, windows.Length = c.rows[:rows], cols
		c.multiplier.in(w)[0].Multiply(windows, c.pack(w, at, rows, cols, filters), filters, sums, allFilters, i > 0)
	}
}

// pack returns the gradients of a tile in some filters, with a row for each pixel.
func (c *filterGradient[T]) pack(w *worker, at convIndex, rows, cols, filters int) gemm.Panels[T] {
	panels, width := gemm.NewPanels(c.panel.in(w), rows*cols), gemm.PanelWidth[T]()
	if g := &c.gradients; g.Strides[yAxis] == cols*g.Strides[xAxis] {
		rows, cols = 1, rows*cols
	}
	for row := range rows {
		src := c.gradients.plane(w.launch, xAxis, channelAxis, &at)
		for first := 0; first < filters; first += width {
			dst, part := gridOf(panels.From(row*cols, first).Data, width), src.from(0, first)
			copyGrid(&dst, &part, cols, min(width, filters-first))
		}
		at[yAxis]++
	}
	return panels
}

// planFinish adds the parts' sums to the first's, and runs the epilogue on those as a map.
func (c *filterGradient[T]) planFinish(k *kernel, expr ir.Expr, size [2]int) {
	parts, total := c.sums.Dims[0], c.sums
	total.Layout, _ = c.sums.Select(0, 0) // there is a first part
	if n := total.Len(); parts > 1 {
		k.addPhase(n, parts, func(w *worker, from, to int) {
			sums := whole[T](w.launch, &c.sums)
			for part := 1; part < parts; part++ {
				simd.Add(sums[from:to], sums[from:to], sums[part*n+from:])
			}
		})
	}
	total.Layout, _ = total.Reshape(total.Dims[0], total.Dims[1], size[0], size[1], total.Dim(-1)) // it is dense
	total.Layout, _ = total.Permute(1, 0, 4, 2, 3)
	k.planEpilogueAsMap(expr, total)
}
