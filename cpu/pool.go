package cpu

import (
	"unsafe"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A pooling folds a window in two steps, both along vectors: the input rows
// under it into one, and then that row's taps.
type pooling[T number] struct {
	ir.Pool
	folder[T]
	in, out         *operand
	empty           T // what a window with no taps gives
	column, tap, to area[T]
}

// isGlobal reports whether a pooling has one window, which takes in the whole plane.
func isGlobal(kind ir.Pool, in, out *operand) bool {
	for i, a := range [...]int{-2, -1} {
		if from, to := inside(-kind.Pad[i], kind.Dilation[i], kind.Size[i], in.Dim(a)); out.Dim(a) > 1 || to-from < in.Dim(a) {
			return false
		}
	}
	return true
}

func (numbers[T]) planPool(k *kernel) {
	kind := k.op.Kind.(ir.Pool)
	if out := &k.operands[1]; isGlobal(kind, &k.operands[0], out) {
		out.Layout = out.Axes(0, out.Rank-2)
		planReduction[T](k, ir.Reduce{Fold: kind.Fold, Axes: 2}, ir.Expr{{Func: ir.Input, DType: out.DType}})
		return
	}
	p := &pooling[T]{Pool: kind, folder: folderOf[T](kind.Fold), in: &k.operands[0], out: &k.operands[1]}
	if kind.Fold == ir.FoldMax {
		p.empty = lowest[T]()
	}
	if hasDensePixels(&p.in.Operand) {
		p.planPixels(k)
		return
	}
	width, height := p.in.Dim(-1), p.out.Dim(-2)
	p.column, p.tap, p.to = reserve[T](k, width), reserve[T](k, max(width, p.out.Dim(-1))), reserve[T](k, p.out.Dim(-1))
	inPlanes, outPlanes := p.in.Axes(0, p.in.Rank-2), p.out.Axes(0, p.out.Rank-2)
	cost := (min(kind.Size[0], p.in.Dim(-2)) + min(kind.Size[1], width)) * (width + minDirectRow)
	k.addPhase(outPlanes.Len()*height, cost, func(w *worker, from, to int) {
		src, dst := p.in.matrix(w.launch), p.out.matrix(w.launch)
		for plane := from / height; from < to; plane++ {
			src.position, dst.position = inPlanes.Position(plane), outPlanes.Position(plane)
			for y := from - plane*height; y < height && from < to; y, from = y+1, from+1 {
				p.row(w, dst.from(y, 0), &src, y)
			}
		}
	})
}

// inside returns the range of i in [0, n) for which first + i·step lies in
// [0, size). The step is positive.
func inside(first, step, n, size int) (from, to int) {
	if first < 0 {
		from = intmath.CeilDiv(-first, step)
	}
	if first < size {
		to = min(intmath.CeilDiv(size-first, step), n)
	}
	return min(from, to), to
}

// row computes row y of a plane of the output.
func (p *pooling[T]) row(w *worker, dst grid, plane *grid, y int) {
	result := p.to.in(w)
	fill(result, p.empty)
	if column := p.foldRows(w, plane, y); column != nil {
		p.foldTaps(w, result, column)
	}
	src := gridOf(result, 0)
	copyGrid(&dst, &src, 1, len(result))
}

// foldRows returns the fold of the input rows under output row y, or nil.
func (p *pooling[T]) foldRows(w *worker, plane *grid, y int) []T {
	top := y*p.Stride[0] - p.Pad[0]
	from, to := inside(top, p.Dilation[0], p.Size[0], p.in.Dim(-2))
	if from == to {
		return nil
	}
	column := p.column.in(w)
	dst, src := gridOf(column, 0), plane.from(top+from*p.Dilation[0], 0)
	copyGrid(&dst, &src, 1, len(column))
	for ky := from + 1; ky < to; ky++ {
		p.into(column, p.contiguous(w, plane.from(top+ky*p.Dilation[0], 0), len(column)))
	}
	return column
}

// foldTaps folds a tap into every window at once, or, where there are fewer
// windows than taps, one window at a time.
func (p *pooling[T]) foldTaps(w *worker, result, column []T) {
	stride, dilation, g := p.Stride[1], p.Dilation[1], gridOf(column, 0)
	if len(result) < p.Size[1] {
		g.colStride = dilation
		for x := range result {
			left := x*stride - p.Pad[1]
			if from, to := inside(left, dilation, p.Size[1], len(column)); from < to {
				g.position = left + from*dilation
				result[x] = p.all(elements[T](p.contiguous(w, g, to-from), to-from))
			}
		}
		return
	}
	g.colStride = stride
	for kx := range p.Size[1] {
		left := kx*dilation - p.Pad[1]
		if from, to := inside(left, stride, len(result), len(column)); from < to {
			g.position = left + from*stride
			p.into(result[from:to], p.contiguous(w, g, to-from))
		}
	}
}

// contiguous returns where the first n elements of g's first row lie in a run.
func (p *pooling[T]) contiguous(w *worker, g grid, n int) unsafe.Pointer {
	if g.colStride != 1 {
		stage(&g, p.tap.base(w), 1, n, true)
	}
	return g.at(0, 0)
}
