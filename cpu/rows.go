package cpu

import "unsafe"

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

// planRows runs f along the last axis of operands that agree on their other
// axes. The cost is that of an element of the first.
func (k *kernel) planRows(cost int, f rowFunc) {
	operands, out := k.operands, len(k.operands)-1
	last, length := operands[0].Rank-1, operands[0].Dim(-1)
	rows, strided := max(taskCost/4/(cost*length), 1), false
	staging := make([]area[byte], len(operands))
	for i := range operands {
		strided = strided || operands[i].isStrided()
	}
	if strided {
		rows = max(min(max(rows, bundleRows), maxBundle/length), 1)
	}
	axes := append(inMemoryOrder(axesOf(operands, 0, last), 0), axesOf(operands, last, last+1)...)
	tiles := newTiling(operands, axes, len(axes)-2, rows, len(axes)-1, length)
	widths := make([]int, len(operands))
	for i := range operands {
		if widths[i] = operands[i].Dim(-1); operands[i].isStrided() {
			staging[i] = reserve[byte](k, tiles.first.rows*widths[i]*operands[i].DType.Size())
		}
	}
	k.addPhase(tiles.count, tiles.area()*cost, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			t := tiles.locate(w, i)
			destination := t.grids[out]
			for g, a := range staging {
				if a.length > 0 {
					stage(&t.grids[g], a.base(w), t.rows, widths[g], g != out)
				}
			}
			for row := range t.rows {
				for g := range staging {
					w.row[g] = t.grids[g].at(row, 0)
				}
				f(w, &w.row)
			}
			if staging[out].length > 0 {
				copyGrid(&destination, &t.grids[out], t.rows, widths[out])
			}
		}
	})
}

func (o *operand) isStrided() bool { return o.Dim(-1) > 1 && o.Stride(-1) != 1 }

// stage moves g to dense memory, with its contents if they are wanted.
func stage(g *grid, memory unsafe.Pointer, rows, cols int, contents bool) {
	dense := denseGrid(memory, g.size, cols)
	if contents {
		copyGrid(&dense, g, rows, cols)
	}
	*g = dense
}
