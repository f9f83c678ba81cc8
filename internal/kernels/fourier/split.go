package fourier

import (
	"github.com/weftgpu/weft/internal/kernels/simd"
	"github.com/weftgpu/weft/internal/kernels/unity"
)

// addSplit plans rows that are each viewed as a matrix of some height.
func (plan *Plan[T]) addSplit(p Problem, height int) {
	n := p.points()
	src, srcRow, dstRow := fromSrc[T], 2*n, 2*n
	switch {
	case p.Real && p.Inverse:
		srcRow += 2
		plan.Scratch = p.Outer * srcRow
		plan.addUntangling(p)
		src = fromScratch[T]
	case p.Real:
		dstRow += 2
	}
	plan.addFirstHalf(p, height, src, srcRow, dstRow)
	plan.addSecondHalf(p, height, dstRow)
	if p.Real && !p.Inverse {
		plan.addUntangling(p)
	}
}

// addFirstHalf transforms the columns, multiplies point k of column j by the kj'th power of
// the whole line's root, and stores the columns as rows.
func (plan *Plan[T]) addFirstHalf(p Problem, height int, src func(Memory[T]) []T, srcRow, dstRow int) {
	width := p.points() / height
	t, roots := newBlockTransform[T](height, p.Inverse), unity.NewRoots(p.points(), p.Inverse)
	byLane := make([]T, height*pointSize[T]())
	for k, offset := range t.order {
		for lane := range simd.Lanes[T]() {
			rounded[T](roots.At(k*lane)).putLane(byLane, int(offset)+lane)
		}
	}
	plan.addSweep(&sweep[T]{
		grid: grid{p.Outer, width}, src: src, points: height, spare: max(t.spare, 2*height), order: t.order, scale: 1,
		from: strides{group: srcRow, line: 2, point: 2 * width, imaginary: 1},
		to:   strides{group: dstRow, line: 2 * height, point: 2, imaginary: 1},
		transform: func(b band, block, spare []T) {
			t.run(block, spare)
			column := b.first % width
			for k, offset := range t.order {
				rounded[T](roots.At(k*column)).put(spare, int(offset)/simd.Lanes[T]())
			}
			t.twiddle(block, byLane, spare, height)
		},
	})
}

// addSecondHalf transforms the new columns where they are, which leaves the line in order.
func (plan *Plan[T]) addSecondHalf(p Problem, width, dstRow int) {
	t := newBlockTransform[T](p.points()/width, p.Inverse)
	at := strides{group: dstRow, line: 2, point: 2 * width, imaginary: 1}
	plan.addSweep(&sweep[T]{
		grid: grid{p.Outer, width}, src: fromDst[T], from: at, to: at, points: t.n, spare: t.spare, order: t.order, scale: T(p.Scale),
		transform: func(_ band, block, spare []T) { t.run(block, spare) },
	})
}
