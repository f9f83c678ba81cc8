package cpu

import (
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A reduction folds tiles of an expression's values, pairwise.
//
// The tiles fall into groups, each of which yields some neighbouring outputs.
// If memory runs along a reduced axis, a tile lies in the reduced axes and a
// group has one output. If it runs along a kept axis, that gives the tile's
// columns, a group has an output for each, and tiles are folded as vectors.
// Rows that fit in a tile are simpler: see foldRows.
//
// Where groups are too few to occupy the threads they are cut into parts. The
// cuts depend on the shape alone, so the number of threads changes no result.
type reduction[T ordered] struct {
	folder[T]
	fold      ir.Fold
	program   *program
	tiles     *tiling
	out       int // the output's grid; an Arg fold's positions are the next
	byRows    bool
	byColumns bool
	rowByRow  bool // whether a tile of columns is evaluated a row at a time
	area      int  // the most values that are evaluated at once
	width     int  // the most outputs in a group
	group     int  // tiles in a group
	parts     int  // of a group
	run       int  // the most tiles that are folded one after another

	// Each level of the pairwise recursion, and each part, has its own tally.
	values                  area[T]
	indices                 area[int32]
	partValues, partIndices operand

	scratch area[T]    // for a tile
	ranker  *ranker[T] // if an Arg fold has vector loops
}

// A tally is what some tiles of a group fold to.
type tally[T ordered] struct {
	values  []T
	indices []int32 // of an Arg fold
}

func (t tally[T]) first(n int) tally[T] { return tally[T]{t.values[:n], t.indices[:n]} }

func (r *reduction[T]) isArg() bool { return r.fold == ir.FoldArgMax || r.fold == ir.FoldArgMin }

func (r *reduction[T]) level(w *worker, depth int) tally[T] {
	return tally[T]{r.values.in(w)[depth*r.width:][:r.width], r.indices.in(w)[depth*r.width:][:r.width]}
}

func (r *reduction[T]) part(w *worker, i int) tally[T] {
	return tally[T]{
		whole[T](w.launch, &r.partValues)[i*r.width:][:r.width],
		whole[int32](w.launch, &r.partIndices)[i*r.width:][:r.width],
	}
}

func (r *reduction[T]) foldParts(w *worker, from, to int) {
	w.machine.bind(r.program, r.area)
	if r.parts == 1 {
		total := r.level(w, 0)
		for group := from; group < to; group++ {
			r.foldTiles(w, total, 1, group*r.group, (group+1)*r.group)
			r.store(&w.tile, total)
		}
		return
	}
	for i := from; i < to; i++ {
		first, part := i/r.parts*r.group, i%r.parts
		r.foldTiles(w, r.part(w, i), 0, first+part*r.group/r.parts, first+(part+1)*r.group/r.parts)
	}
}

func (r *reduction[T]) joinParts(w *worker, from, to int) {
	for group := from; group < to; group++ {
		t, first := r.tiles.locate(w, group*r.group), group*r.parts
		for gap := 1; gap < r.parts; gap *= 2 {
			for i := 0; i+gap < r.parts; i += 2 * gap {
				r.merge(r.part(w, first+i), r.part(w, first+i+gap), r.outputs(t))
			}
		}
		r.store(t, r.part(w, first))
	}
}

// outputs returns how many outputs the group of a tile has.
func (r *reduction[T]) outputs(t *tile) int { return min(t.cols, r.width) }

func (r *reduction[T]) store(t *tile, total tally[T]) {
	src := r.results(total)
	copyGrid(&t.grids[r.out], &src, 1, r.outputs(t))
}

// results returns the part of a tally that is the output, as one row.
func (r *reduction[T]) results(total tally[T]) grid {
	if r.isArg() {
		return gridOf(total.indices, 0)
	}
	return gridOf(total.values, 0)
}

// foldTiles sets dst to the fold of tiles [from, to), with the levels from
// depth on as scratch. It leaves one of those tiles in w.tile.
func (r *reduction[T]) foldTiles(w *worker, dst tally[T], depth, from, to int) {
	const checkEvery = 1024 // tiles: about a millisecond
	switch {
	case to-from > r.run:
		middle, rest := (from+to)/2, r.level(w, depth)
		r.foldTiles(w, dst, depth, from, middle)
		if to-from < checkEvery || w.err() == nil {
			r.foldTiles(w, rest, depth+1, middle, to)
			r.merge(dst, rest, r.outputs(&w.tile))
		}
	case !r.byColumns:
		r.foldTile(w, dst, from)
	case r.isArg():
		r.rankColumns(w, dst, from, to)
	case r.rowByRow:
		r.foldLongRows(w, dst, from)
	default:
		r.foldColumns(w, dst, from, to)
	}
}

// merge folds into dst the first n outputs of later tiles.
func (r *reduction[T]) merge(dst, later tally[T], n int) {
	if !r.isArg() {
		r.into(dst.values[:n], unsafe.Pointer(&later.values[0]))
		return
	}
	for i, v := range later.values[:n] {
		if beats(v, dst.values[i], r.fold == ir.FoldArgMax) {
			dst.values[i], dst.indices[i] = v, later.indices[i]
		}
	}
}

func (r *reduction[T]) eval(w *worker, i int) (*tile, []T) {
	t := r.tiles.locate(w, i)
	return t, elements[T](w.machine.eval(t, nil), t.rows*t.cols)
}

func (r *reduction[T]) foldTile(w *worker, dst tally[T], i int) {
	t, values := r.eval(w, i)
	dst.values[0], dst.indices[0] = r.foldRun(values)
	dst.indices[0] += int32(t.grids[r.out+1].position)
}

// foldRun returns the fold of some values and, for an Arg fold, where in them it is.
func (r *reduction[T]) foldRun(values []T) (total T, at int32) {
	if !r.isArg() {
		return r.all(values), 0
	}
	from, to := simd.NarrowToExtreme(values, r.fold == ir.FoldArgMax)
	values = values[from:to]
	if total = r.all(values); isNaN(total) {
		return total, int32(from + slices.IndexFunc(values, isNaN))
	}
	return total, int32(from + simd.Index(values, total))
}

// foldLongRows folds the rows of a tile onto each other, without copying them together.
func (r *reduction[T]) foldLongRows(w *worker, dst tally[T], i int) {
	t := r.tiles.locate(w, i)
	rows, total := t.rows, dst.values[:t.cols]
	t.rows = 1
	if r.mulAdd != nil {
		clear(total)
	}
	for row := range rows {
		switch values := elements[T](w.machine.eval(t, nil), t.cols); {
		case r.mulAdd != nil:
			r.mulAdd(total, values, values, total)
		case row == 0:
			copy(total, values)
		default:
			r.into(total, unsafe.Pointer(&values[0]))
		}
		for g := range t.grids[:r.out] {
			t.grids[g].position += t.grids[g].rowStride
		}
	}
}

// foldColumns folds whole tiles onto each other, and then the rows of the result.
func (r *reduction[T]) foldColumns(w *worker, dst tally[T], from, to int) {
	scratch := r.scratch.in(w)
	t, sum := r.eval(w, from)
	if to-from > 1 {
		sum = append(scratch[:0], sum...)
	}
	for i := from + 1; i < to; i++ {
		_, values := r.eval(w, i)
		shared := min(len(sum), len(values))
		r.into(sum[:shared], unsafe.Pointer(&values[0]))
		sum = append(sum, values[shared:]...)
	}
	copy(dst.values, r.columns(scratch, sum, t.cols))
}
