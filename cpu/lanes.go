package cpu

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

const (
	// minSoloRow is the length from which a row repays the calls that it takes by itself.
	minSoloRow = 44

	// laneBytes is the size of each operand's part of a tile of short rows.
	laneBytes = 8 << 10
)

// A laneTile holds short rows transposed, so that each takes one lane of the
// vectors, and what is done to a row is done to all at once.
type laneTile[T simd.Float] struct {
	lanes    int           // the number of rows
	operands [maxGrids][]T // the inputs, which may be overwritten; the first becomes the output
	scratch  []T           // as long as an operand
}

// fold returns the fold of each row of x, in scratch, which may be x.
func (t *laneTile[T]) fold(f *folder[T], x []T) []T {
	if len(x) == t.lanes { // columns would return x itself
		return append(t.scratch[:0], x...)
	}
	return f.columns(t.scratch, x, t.lanes)
}

// apply sets each row's elements to f of them and of the row's entry in perRow.
func (t *laneTile[T]) apply(f func(dst, a, b []T), x, perRow []T) {
	for elements := range slices.Chunk(x, t.lanes) {
		f(elements, elements, perRow)
	}
}

// hasShortRows reports whether [planLanes] suits an op on x better than planRows.
func hasShortRows(x *ir.Operand) bool {
	return x.Dim(-1) < minSoloRow && x.Len() >= 2*minRun*x.Dim(-1)
}

// planLanes runs f on tiles of rows of operands that have one shape and dtype.
// The cost is that of an element.
func planLanes[T simd.Float](k *kernel, cost int, f func(t laneTile[T])) {
	last, length, out := k.operands[0].Rank-1, k.operands[0].Dim(-1), len(k.operands)-1
	rows := max(laneBytes/sizeOf[T]()/length, minDirectRow/2) &^ (minRun - 1)
	axes := inMemoryOrder(axesOf(k.operands, 0, last), 0)
	across := longAxis(axes, minDirectRow/2)
	tiles := newTiling(k.operands, append(axes, axesOf(k.operands, last, last+1)...), across, rows, len(axes), length)
	areas := make([]area[T], out+1)
	for i := range areas {
		areas[i] = reserve[T](k, tiles.area())
	}
	k.addPhase(tiles.count, tiles.area()*cost, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			at := tiles.locate(w, i)
			t, n := laneTile[T]{lanes: at.rows}, at.rows*length
			t.scratch = areas[out].in(w)[:n]
			for g := range out {
				t.operands[g] = areas[g].in(w)[:n]
				dst, src := gridOf(t.operands[g], t.lanes), at.grids[g].transposed()
				copyGrid(&dst, &src, length, t.lanes)
			}
			f(t)
			dst, src := at.grids[out].transposed(), gridOf(t.operands[0], t.lanes)
			copyGrid(&dst, &src, length, t.lanes)
		}
	})
}
