package cpu

import (
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/internal/core/ir"
)

// minVectorRank is the fewest columns that repay four vector loops for each row.
const minVectorRank = 32

// A ranker holds what an Arg fold needs to rank a row in vectors.
type ranker[T ordered] struct {
	differs, choose loop
	before          area[T]     // the best values before the row
	changed         area[bool]  // whether the row has replaced them
	position        area[int32] // the row's, for each column
}

// beats reports whether v takes the place of an earlier best in an Arg fold.
func beats[T ordered](v, best T, largest bool) bool {
	if largest && v <= best || !largest && v >= best {
		return false
	}
	return !isNaN(best)
}

func (r *reduction[T]) rankColumns(w *worker, dst tally[T], from, to int) {
	for i := from; i < to; i++ {
		t, values := r.eval(w, i)
		r.rankTile(w, dst.first(t.cols), values, int32(t.grids[r.out+1].position), i == from)
	}
}

// rankTile takes rows as long as dst, whose positions count up from the given one.
// If fresh is set, they are the first that dst has met.
func (r *reduction[T]) rankTile(w *worker, dst tally[T], values []T, position int32, fresh bool) {
	cols := len(dst.values)
	if fresh {
		copy(dst.values, values)
		fill(dst.indices, position)
		values, position = values[cols:], position+1
	}
	// NaN differs from itself, so the vectors would take it for a new best in every row.
	vectors := r.ranker != nil && cols >= minVectorRank && !r.hasNaN(dst.values) && !r.hasNaN(values)
	for row := range slices.Chunk(values, cols) {
		if vectors {
			r.rankInVectors(w, dst, row, position)
		} else {
			rank(dst, row, position, r.fold == ir.FoldArgMax)
		}
		position++
	}
}

func (r *reduction[T]) hasNaN(values []T) bool {
	isFloat := T(1)/2 != 0
	return isFloat && len(values) > 0 && isNaN(r.all(values))
}

// rank puts each value, and their common position, where it beats the best so far.
func rank[T ordered](dst tally[T], values []T, position int32, largest bool) {
	best, indices := dst.values[:len(values)], dst.indices[:len(values)]
	for i, v := range values {
		if beats(v, best[i], largest) {
			best[i], indices[i] = v, position
		}
	}
}

// rankInVectors is rank for values that are not NaN, with no branch to mispredict.
func (r *reduction[T]) rankInVectors(w *worker, dst tally[T], values []T, position int32) {
	k, n := r.ranker, len(values)
	best, indices := unsafe.Pointer(&dst.values[0]), unsafe.Pointer(&dst.indices[0])
	copy(k.before.in(w), dst.values)
	r.into(dst.values, unsafe.Pointer(&values[0]))
	k.differs(k.changed.base(w), k.before.base(w), best, nil, n)
	fill(k.position.in(w)[:n], position)
	k.choose(indices, k.changed.base(w), k.position.base(w), indices, n)
}
