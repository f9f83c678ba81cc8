package ops

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// A poolAxis is how the windows of a pooling lie along one axis of an image. The taps
// that no window has inside the image are left out.
type poolAxis struct {
	pixels, windows, taps int
	first                 int // the pixel under the first tap of the first window; negative in the padding
	stride, dilation      int
}

func newPoolAxis(kind ir.Pool, axis, pixels, windows int) poolAxis {
	p := poolAxis{pixels: pixels, windows: windows, first: -kind.Pad[axis], stride: kind.Stride[axis], dilation: kind.Dilation[axis]}
	from, _ := p.inside(p.first+(windows-1)*p.stride, p.dilation, kind.Size[axis])
	_, to := p.inside(p.first, p.dilation, kind.Size[axis])
	p.first, p.taps = p.first+from*p.dilation, to-from
	return p
}

// inside returns the range of i in [0, n) for which first + i·step is a pixel.
func (p poolAxis) inside(first, step, n int) (from, to int) {
	before := func(edge int) int { return min(intmath.CeilDiv(max(edge-first, 0), step), n) }
	return before(0), before(p.pixels)
}

// A ramp is the integers start, start+step, and so on.
type ramp struct{ start, step int }

// A poolRun is n pairs of a window and one of its taps, which fall on distinct pixels.
type poolRun struct {
	n                  int
	pixel, window, tap ramp
}

// runs covers the pairs with a run for each tap or, if those are fewer, for each window.
func (p poolAxis) runs() (runs []poolRun) {
	for i := range min(p.taps, p.windows) {
		var r poolRun
		if p.taps <= p.windows {
			from, to := p.inside(p.first+i*p.dilation, p.stride, p.windows)
			r = poolRun{n: to - from, window: ramp{from, 1}, tap: ramp{i, 0}}
		} else {
			from, to := p.inside(p.first+i*p.stride, p.dilation, p.taps)
			r = poolRun{n: to - from, window: ramp{i, 0}, tap: ramp{from, 1}}
		}
		r.pixel = ramp{p.first + r.window.start*p.stride + r.tap.start*p.dilation, r.window.step*p.stride + r.tap.step*p.dilation}
		if r.n > 0 {
			runs = append(runs, r)
		}
	}
	return runs
}

// pooling is the rule of an ir.Pool. It adds to the pixels a run at a time, so the sums
// have one order on every device. The first of a window's greatest pixels gets its gradient.
func (b *backward) pooling(kind ir.Pool) {
	x, g := b.inputs[0], b.g()
	down, across := newPoolAxis(kind, 0, x.layout.Dim(-2), g.Dim(-2)), newPoolAxis(kind, 1, x.layout.Dim(-1), g.Dim(-1))
	if min(down.taps, across.taps) < 1 {
		return
	}
	var winners *tensor.Tensor
	if kind.Fold == ir.FoldMax {
		winners = b.winningTaps(b.saved[0], down, across).View(shapeOf(g)...)
	}
	dx, taps := b.Zeros(x.dtype, x.layout.Shape()...), b.iota(dtype.I32, layout.Dense(down.taps, across.taps))
	for _, row := range down.runs() {
		for _, column := range across.runs() {
			if !b.check(firstFailure(append(nonNil(winners), dx)...)) {
				return
			}
			pick := func(t *tensor.Tensor, rows, columns ramp) *tensor.Tensor {
				return view(t, columns.along(rows.along(*layoutOf(t), -2, row.n), -1, column.n))
			}
			var f formula
			part, pixels := f.load(pick(g, row.window, column.window)), pick(dx, row.pixel, column.pixel)
			if winners != nil {
				won := f.load(pick(winners, row.window, column.window)).apply(ir.Equal, f.load(pick(taps, row.tap, column.tap)))
				part = won.where(part, part.constant(0))
			}
			b.check(b.store(pixels, f.load(pixels).add(part)))
		}
	}
	b.add(x, dx)
}

// along returns l with n entries of an axis, those at the positions of r.
func (r ramp) along(l layout.Layout, axis, n int) layout.Layout {
	l = l.Window(axis, r.start, n)
	l.Strides[l.Rank+axis] *= r.step
	return l
}

// winningTaps returns the row-major number of the greatest tap of each window.
func (s *Scope) winningTaps(x *tensor.Tensor, down, across poolAxis) *tensor.Tensor {
	x = s.reshaped(s.detached(x), intmath.Product(leadingShape(x, 2)), down.pixels, across.pixels)
	axes := [2]poolAxis{down, across}
	var padding [2][2]int
	for i, p := range axes {
		padding[i] = [2]int{max(-p.first, 0), max(p.first+(p.windows-1)*p.stride+(p.taps-1)*p.dilation+1-p.pixels, 0)}
	}
	if padding != [2][2]int{} {
		x = s.Pad(x, math.Inf(-1), padding[:]...)
	}
	image := layoutOf(x)
	windows := image.Axes(0, 1)
	for i, p := range axes {
		windows.Offset += max(p.first, 0) * image.Strides[1+i]
		windows.Push(p.windows, p.stride*image.Strides[1+i])
	}
	for i, p := range axes {
		windows.Push(p.taps, p.dilation*image.Strides[1+i])
	}
	winners := s.reduce(ir.FoldArgMax, new(formula).load(view(x, windows)), []int{-2, -1})
	if down.first >= 0 && across.first >= 0 {
		return winners
	}
	// The padding ties with pixels of -Inf, and must not win by coming before them.
	var f formula
	row, column := f.load(s.firstTaps(down).Unsqueeze(1)), f.load(s.firstTaps(across))
	return s.evaluate(f.load(winners).apply(ir.Max, row.times(float64(across.taps)).add(column)))
}

// firstTaps returns, for each window along an axis, the first tap that is past the leading padding.
func (s *Scope) firstTaps(p poolAxis) *tensor.Tensor {
	taps := make([]int32, p.windows)
	for i := range taps {
		from, _ := p.inside(p.first+i*p.stride, p.dilation, p.taps)
		taps[i] = int32(from)
	}
	return FromSlice(s, taps)
}
