package cpu

import (
	"slices"
	"unsafe"
)

// A rowFunc works on one row of each operand. The rows are contiguous, in the
// order of the operands, and the last is the output.
type rowFunc func(w *worker, rows *[maxGrids]unsafe.Pointer)

const (
	// bundleRows is how many strided rows are gathered together, so that those
	// that lie side by side are read a cache line at a time.
	bundleRows = 16

	// maxBundle is the most elements in a bundle of more than one row.
	maxBundle = 1 << 18
)

// A rowLoop takes a rowFunc over tiles of whole rows.
type rowLoop struct {
	f       rowFunc
	tiles   *tiling
	widths  []int        // by operand
	staging []area[byte] // likewise; empty for one whose rows are contiguous
}

// planRows runs f along the last axis of operands that agree on their other
// axes. The cost is that of an element of the first.
func (k *kernel) planRows(cost int, f rowFunc) {
	last, length := k.operands[0].Rank-1, k.operands[0].Dim(-1)
	rows := max(taskCost/4/(cost*length), 1)
	if slices.ContainsFunc(k.operands, isStrided) {
		rows = max(min(max(rows, bundleRows), maxBundle/length), 1)
	}
	axes := append(inMemoryOrder(axesOf(k.operands, 0, last), 0), axesOf(k.operands, last, last+1)...)
	r := &rowLoop{f: f, tiles: newTiling(k.operands, axes, len(axes)-2, rows, len(axes)-1, length)}
	for _, o := range k.operands {
		var staging area[byte]
		if isStrided(o) {
			staging = reserve[byte](k, r.tiles.first.rows*o.Dim(-1)*o.DType.Size())
		}
		r.widths, r.staging = append(r.widths, o.Dim(-1)), append(r.staging, staging)
	}
	k.addPhase(r.tiles.count, r.tiles.area()*cost, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			r.run(w, r.tiles.locate(w, i))
		}
	})
}

func (r *rowLoop) run(w *worker, t *tile) {
	out := len(r.widths) - 1
	destination := t.grids[out]
	for g, a := range r.staging {
		if a.length > 0 {
			stage(&t.grids[g], a.base(w), t.rows, r.widths[g], g != out)
		}
	}
	for row := range t.rows {
		for g := range r.widths {
			w.row[g] = t.grids[g].at(row, 0)
		}
		r.f(w, &w.row)
	}
	if r.staging[out].length > 0 {
		copyGrid(&destination, &t.grids[out], t.rows, r.widths[out])
	}
}

func isStrided(o operand) bool { return o.Dim(-1) > 1 && o.Stride(-1) != 1 }
