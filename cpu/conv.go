package cpu

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// The axes of a convolution's input and output. Its weights have the last
// three too, behind the group and the filter.
const (
	imageAxis = iota
	groupAxis
	channelAxis
	yAxis
	xAxis

	filterAxis = 1 // of the weights
)

func (floats[T]) planConv(k *kernel) {
	kind, expr, algorithm := k.op.Kind.(ir.Conv), k.op.Expr, k.algorithm
	switch algorithm {
	case pointwise:
		k.planGemm(expr, asProduct(k.operands, kind), "")
	case channelsLast:
		planGatheredConv[T](k, kind, expr)
	case winograd:
		planWinogradConv[T](k, kind, expr)
	case largeFilters:
		planFilterGradient[T](k, kind, expr)
	case ir.Naive:
		planNaiveConv[T](k, kind, expr)
	default:
		i := slices.IndexFunc(convBlockings, func(b convBlocking) bool { return b.name == algorithm })
		planDirectConv[T](k, kind, expr, convBlockings[i])
	}
}

// asProduct returns the operands of the Gemm that a convolution amounts to,
// with the output's faster axis as its columns, or nil if there is none.
func asProduct(operands []operand, kind ir.Conv) []operand {
	operands = slices.Clone(operands)
	x, weights, out := &operands[0], operands[1], operands[len(operands)-1]
	for i, a := range [...]int{yAxis, xAxis} {
		if weights.Dims[a] != 1 || kind.Pad[i] != 0 || (out.Dims[a]-1)*kind.Stride[i] >= x.Dims[a] {
			return nil
		}
		x.Dims[a], x.Strides[a] = out.Dims[a], x.Strides[a]*kind.Stride[i]
	}
	for i := range operands {
		o := &operands[i]
		if i == 1 {
			continue
		}
		if layout.Merge(yAxis, xAxis+1, &o.Layout) == 2 {
			return nil
		} else if o.Rank == yAxis {
			o.Push(1, 0)
		}
	}
	filter := operands[1]
	filter.Layout = layout.Layout{Offset: weights.Offset}
	filter.Push(out.Dims[imageAxis], 0)
	for a := range 3 {
		filter.Push(weights.Dims[a], weights.Strides[a])
	}
	if pixels := &operands[len(operands)-1]; pixels.Dim(-1) > 1 && abs(pixels.Stride(-1)) <= abs(pixels.Stride(-2)) {
		operands[0], operands[1] = filter, operands[0]
		return operands
	}
	operands[1] = filter
	for i := range operands {
		operands[i] = transposed(operands[i])
	}
	return operands
}

// plane returns a grid over two axes of a convolution's input or output, which
// starts at the given index.
func (o *operand) plane(l *launch, rowAxis, colAxis int, index *convIndex) grid {
	g := grid{l.bases[o.buffer], o.DType.Size(), o.Offset, o.Strides[rowAxis], o.Strides[colAxis]}
	for a, i := range index {
		g.position += i * o.Strides[a]
	}
	return g
}

// finishPlane runs an epilogue on sums that span two axes of the output.
func (e *epilogue) finishPlane(w *worker, sums grid, rowAxis, colAxis int, index *convIndex, rows, cols int) {
	var at [maxGrids]grid
	for i := range e.operands {
		at[i] = e.operands[i].plane(w.launch, rowAxis, colAxis, index)
	}
	e.finish(w, &sums, &at, rows, cols)
}

// planNaiveConv sums each output by itself, a tap at a time over the channels.
func planNaiveConv[T number](k *kernel, kind ir.Conv, expr ir.Expr) {
	x, weights, out := &k.operands[0], &k.operands[1], &k.operands[len(k.operands)-1]
	e, channels := newEpilogue(expr, k.operands[2:]), x.Dims[channelAxis]
	pixel, tap, sum := newReader[T](k, x.DType, channels), newReader[T](k, weights.DType, channels), reserve[T](k, 1)
	padding := make([]T, channels)
	k.addPhase(out.Len(), weights.Dims[yAxis]*weights.Dims[xAxis]*(channels+minDirectRow), func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			var at convIndex
			for a, rest := xAxis, i; a >= 0; a-- {
				at[a], rest = rest%out.Dims[a], rest/out.Dims[a]
			}
			total := T(0)
			for ky := range weights.Dims[yAxis] {
				for kx := range weights.Dims[xAxis] {
					row := at[yAxis]*kind.Stride[0] + ky*kind.Dilation[0] - kind.Pad[0]
					col := at[xAxis]*kind.Stride[1] + kx*kind.Dilation[1] - kind.Pad[1]
					values := padding
					if row >= 0 && row < x.Dims[yAxis] && col >= 0 && col < x.Dims[xAxis] {
						values = pixel.read(w, x.plane(w.launch, yAxis, channelAxis, &convIndex{at[imageAxis], at[groupAxis], 0, row, col}), 1, channels)
					}
					filter := weights.plane(w.launch, yAxis, channelAxis, &convIndex{at[groupAxis], at[channelAxis], 0, ky, kx})
					total += plainDot(values, tap.read(w, filter, 1, channels))
				}
			}
			sum.in(w)[0] = total
			e.finishPlane(w, gridOf(sum.in(w), 1), yAxis, xAxis, &at, 1, 1)
		}
	})
}
