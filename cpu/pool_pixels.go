package cpu

import (
	"unsafe"

	"github.com/weftgpu/weft/internal/core/ir"
)

// hasDensePixels reports whether images [..., C, H, W] have channels last, with each
// row of pixels in one piece, and enough channels to fill a vector.
func hasDensePixels(o *ir.Operand) bool {
	return o.Rank >= 3 && o.Dim(-3) >= minRun && o.Stride(-3) == 1 && o.Stride(-1) == o.Dim(-3)
}

// planPixels plans the pooling of images with dense pixels. The two steps are the
// same, but each folds all the channels at once.
func (p *pooling[T]) planPixels(k *kernel) {
	channels, width, height := p.in.Dim(-3), p.in.Dim(-1), p.out.Dim(-2)
	p.column, p.to = reserve[T](k, width*channels), reserve[T](k, p.out.Dim(-1)*channels)
	inImages, outImages := p.in.Axes(0, p.in.Rank-3), p.out.Axes(0, p.out.Rank-3)
	cost := (min(p.Size[0], p.in.Dim(-2)) + min(p.Size[1], width)) * (width*channels + minDirectRow)
	k.addPhase(outImages.Len()*height, cost, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			image, y := i/height, i%height
			p.pixelRow(w, inImages.Position(image), y)
			src := gridOf(p.to.in(w), channels)
			dst := grid{w.bases[p.out.buffer], src.size, outImages.Position(image) + y*p.out.Stride(-2), p.out.Stride(-1), p.out.Stride(-3)}
			copyGrid(&dst, &src, p.out.Dim(-1), channels)
		}
	})
}

// pixelRow leaves in p.to row y of the output, for the image that starts at a position.
func (p *pooling[T]) pixelRow(w *worker, image, y int) {
	column, result, channels := p.column.in(w), p.to.in(w), p.in.Dim(-3)
	p.foldAxis(0, y, column, whole[T](w.launch, p.in), image, p.in.Stride(-2))
	for x := range p.out.Dim(-1) {
		p.foldAxis(1, x, result[x*channels:][:channels], column, 0, channels)
	}
}

// foldAxis sets dst to the fold of the taps of window i along an axis. The entries of
// that axis are runs of src, a stride apart from a position on.
func (p *pooling[T]) foldAxis(axis, i int, dst, src []T, position, stride int) {
	first := i*p.Stride[axis] - p.Pad[axis]
	from, to := inside(first, p.Dilation[axis], p.Size[axis], p.in.Dim(axis-2))
	if from == to {
		fill(dst, p.empty)
	}
	for tap := from; tap < to; tap++ {
		run := src[position+(first+tap*p.Dilation[axis])*stride:][:len(dst)]
		if tap == from {
			copy(dst, run)
		} else {
			p.into(dst, unsafe.Pointer(&run[0]))
		}
	}
}
