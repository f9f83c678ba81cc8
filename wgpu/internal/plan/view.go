package plan

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A view is an operand and the buffer that it lies in.
type view struct {
	ir.Operand
	buffer int  // an index into backend.Command.Buffers
	raw    bool // its values are its elements' bits, as u32

	// beyond is how far before and after its layout a shader may reach, in
	// elements, by adding offsets of its own to a position.
	beyond [2]int
}

// positions returns a view with no buffer, whose values are a layout's positions.
func positions(l layout.Layout) view {
	return view{Operand: ir.Operand{Layout: l, DType: dtype.I32, Iota: true}}
}

// with returns the view of another layout in v's buffer.
func (v view) with(l layout.Layout) view {
	v.Layout = l
	return v
}

// cut returns v with an axis cut to [start, start+length).
func (v view) cut(axis, start, length int) view { return v.with(v.Window(axis, start, length)) }

// cutAll cuts the same axis of each view.
func cutAll(views []view, axis, start, length int) []view {
	parts := make([]view, len(views))
	for i, v := range views {
		parts[i] = v.cut(axis, start, length)
	}
	return parts
}

// like returns v broadcast to the shape of other.
func (v view) like(other view) view {
	l, _ := v.BroadcastTo(other.Shape()...)
	return v.with(l)
}

// rowsOf returns v's shape with the last axis n long.
func (v *view) rowsOf(n int) []int { return append(slices.Clone(v.Dims[:v.Rank-1]), n) }

// rows returns the number of rows along the last axis.
func (v *view) rows() int { return intmath.Product(v.Dims[:v.Rank-1]) }

// rowCoords returns the coords of a view that is rows along its last axis.
func (v *view) rowCoords() []coord { return []coord{{"row", v.Rank - 1}, {"col", 1}} }

// bits returns a view that moves v's elements untouched, NaN payloads included.
func (v view) bits() view {
	v.raw = v.DType.Size() < 8
	return v
}

// valueType returns the dtype of what a shader loads from v.
func (v *view) valueType() dtype.DType {
	if v.raw {
		return dtype.U32
	}
	return v.DType
}

// aligned reports whether each four neighbours along the last axis, from a
// multiple of four, are one aligned vector in memory.
func (v *view) aligned() bool {
	if v.Iota || v.Rank == 0 || v.DType.Size() == 8 || v.Stride(-1) != 1 || v.Offset%4 != 0 {
		return false
	}
	for a := range v.Rank - 1 {
		if v.Dims[a] > 1 && v.Strides[a]%4 != 0 {
			return false
		}
	}
	return true
}

// mergeRows orders and merges all but the last axis of some views.
func mergeRows(views []view) {
	sortAxes(0, views[0].Rank-1, views, 0)
	merge(0, views[0].Rank-1, views)
}

// merge is layout.Merge on views, except that it leaves at least one axis in
// the range if there is room for one.
func merge(from, to int, views []view) int {
	layouts := make([]*layout.Layout, len(views))
	for i := range views {
		layouts[i] = &views[i].Layout
	}
	n := layout.Merge(from, to, layouts...)
	if n > 0 || views[0].Rank == layout.MaxRank {
		return n
	}
	for _, l := range layouts {
		copy(l.Dims[from+1:], l.Dims[from:])
		copy(l.Strides[from+1:], l.Strides[from:])
		l.Dims[from], l.Strides[from] = 1, 0
		l.Rank++
	}
	return 1
}

// sortAxes reorders the axes in [from, to) of all views so that those of
// views[lead] run through memory in order, with its broadcast axes outermost.
func sortAxes(from, to int, views []view, lead int) {
	order := axisOrder(&views[lead], from, to)
	for i := range views {
		old := views[i].Layout
		for a := from; a < to; a++ {
			views[i].Dims[a], views[i].Strides[a] = old.Dims[order[a]], old.Strides[order[a]]
		}
	}
}

// axisOrder lists all possible axes, with those in [from, to) sorted as in sortAxes.
func axisOrder(v *view, from, to int) []int {
	order := []int{0, 1, 2, 3, 4, 5, 6, 7}
	distance := func(a int) uint { return uint(abs(v.Strides[a]) - 1) }
	slices.SortStableFunc(order[from:to], func(a, b int) int { return cmp.Compare(distance(b), distance(a)) })
	return order
}

func abs(i int) int { return max(i, -i) }
