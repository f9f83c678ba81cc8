package plan

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// The ways in which shaders/index.wgsl moves elements. The table is the operand that
// the indices point into, and the list is the one with an element for each index.
const (
	moveGather  = "gather"
	moveScatter = "scatter"
	moveAdd     = "add"
)

// noPosition is an index that is out of range for every table.
var noPosition = ir.Node{Func: ir.Const, DType: dtype.I32, Bits: 1<<64 + math.MinInt32}

// positionIn returns the expression for the position that an index of some
// dtype stands for in a table, or -1.
func positionIn(entries int, index dtype.DType) ir.Expr {
	return ir.Expr{
		{Func: ir.Input, DType: index},
		{Func: ir.Const, DType: dtype.I32, Bits: uint64(entries)},
		{Func: ir.Index, DType: dtype.I32, Args: [3]uint8{0, 1}},
	}
}

// gatherTo sets out[..., j] = table[..., index[..., j]].
func (b *builder) gatherTo(out, table, index view) {
	b.move(moveGather, out.bits(), index, table.bits())
}

// scatterTo sets, or adds to, out[..., index[..., j]] from src[..., j].
//
// Threads that write one whole word can race, since any may win. A small table's
// sums are a reduction. Otherwise the elements are sorted by index, and the last of
// each group writes for them all. Unlike atomics, both serve every dtype and always
// add in the same order.
func (b *builder) scatterTo(out, src, index view, add bool) {
	if add {
		b.needArithmetic(out.DType)
	}
	if add && src.Dim(-1) > 1 && out.Dim(-1) <= maxBins && out.Rank < layout.MaxRank {
		b.addUnlessZero(out, b.sumBins(src, index, out.Dim(-1)))
		return
	}
	if src.Dim(-1) > 1 && (add || out.DType.Size() != 4) {
		src, index = b.sortByIndex(src, b.resolveIndices(index, out.Dim(-1)))
		if add {
			src = b.sumGroups(src, index)
		}
		index = b.lastOfGroups(index).like(src)
	}
	switch {
	case add:
		b.move(moveAdd, src, index, out)
	case src.DType != out.DType: // the store rounds
		b.move(moveScatter, src, index, out)
	default:
		b.move(moveScatter, src.bits(), index, out.bits())
	}
}

// maxBins is the most entries for which a pass over the list for each costs less
// than the passes of a sort.
const maxBins = 32

// sumBins returns for each entry of a table the sum of the elements that point to it.
func (b *builder) sumBins(src, index view, entries int) view {
	t := src.DType
	valueIfInBin := append(positionIn(entries, index.DType),
		ir.Node{Func: ir.Input, DType: dtype.I32, Args: [3]uint8{1}},
		ir.Node{Func: ir.Equal, DType: dtype.Bool, Args: [3]uint8{2, 3}},
		ir.Node{Func: ir.Input, DType: t, Args: [3]uint8{2}},
		ir.Node{Func: ir.Const, DType: t},
		ir.Node{Func: ir.Where, DType: t, Args: [3]uint8{4, 5, 6}},
	)
	forEachBin := func(list view) view {
		l := list.Axes(0, list.Rank-1)
		l.Offset = list.Offset
		l.Push(entries, 0)
		l.Push(list.Dim(-1), list.Stride(-1))
		return list.with(l)
	}
	sums, values := b.scratch(t, src.rowsOf(entries)...), forEachBin(src)
	bins := positions(layout.Dense(entries, 1)).like(values)
	r := b.newReduction(sums, ir.FoldSum, valueIfInBin, []view{forEachBin(index), bins, values}, bins)
	r.run(r.guess(), 1)
	return sums
}

// addUnlessZero adds sums to a table. An entry that no index names keeps its bits,
// though adding 0 would change a -0, and may flush a subnormal.
func (b *builder) addUnlessZero(table, sums view) {
	t, old := table.DType, table
	old.InPlace = true
	b.mapTo(table, ir.Expr{
		{Func: ir.Input, DType: t, Args: [3]uint8{0}},
		{Func: ir.Input, DType: t, Args: [3]uint8{1}},
		{Func: ir.Const, DType: t},
		{Func: ir.Equal, DType: dtype.Bool, Args: [3]uint8{1, 2}},
		{Func: ir.Add, DType: t, Args: [3]uint8{0, 1}},
		{Func: ir.Where, DType: t, Args: [3]uint8{3, 0, 4}},
	}, old, sums)
}

// resolveIndices returns I32 positions, in which a negative index and its positive
// twin are equal. Rows that share their indices by broadcasting become one row.
func (b *builder) resolveIndices(index view, entries int) view {
	distinct := index.with(index.Unbroadcast())
	distinct.Dims[index.Rank-1] = index.Dim(-1)
	positionOrNone := append(positionIn(entries, index.DType),
		ir.Node{Func: ir.Const, DType: dtype.I32},
		ir.Node{Func: ir.Less, DType: dtype.Bool, Args: [3]uint8{2, 3}},
		noPosition,
		ir.Node{Func: ir.Where, DType: dtype.I32, Args: [3]uint8{4, 5, 2}},
	)
	positions := b.scratch(dtype.I32, distinct.Shape()...)
	b.mapTo(positions, positionOrNone, distinct)
	return positions
}

// sortByIndex returns copies of both in the order of the indices, which
// broadcast to src.
func (b *builder) sortByIndex(src, distinct view) (sortedSrc, sortedIndex view) {
	order, sortedIndex := b.scratch(dtype.I32, distinct.Shape()...), b.scratch(dtype.I32, distinct.Shape()...)
	b.sortTo(order, distinct, false)
	b.gatherTo(sortedIndex, distinct, order)
	sortedSrc = b.scratchLike(src)
	b.gatherTo(sortedSrc, src, order.like(src))
	return sortedSrc, sortedIndex
}

// sumGroups is a segmented scan: it returns the running sum of x within each group
// of equal indices. Each pass doubles the distance summed. It overwrites x.
func (b *builder) sumGroups(x, index view) view {
	t, n := x.DType, x.Dim(-1)
	addIfSame := ir.Expr{
		{Func: ir.Input, DType: t, Args: [3]uint8{0}},
		{Func: ir.Input, DType: t, Args: [3]uint8{1}},
		{Func: ir.Input, DType: dtype.I32, Args: [3]uint8{2}},
		{Func: ir.Input, DType: dtype.I32, Args: [3]uint8{3}},
		{Func: ir.Equal, DType: dtype.Bool, Args: [3]uint8{2, 3}},
		{Func: ir.Add, DType: t, Args: [3]uint8{0, 1}},
		{Func: ir.Where, DType: t, Args: [3]uint8{4, 5, 0}},
	}
	index, next := index.like(x), b.scratchLike(x)
	for d := 1; d < n; d *= 2 {
		b.copyTo(next.cut(-1, 0, d), x.cut(-1, 0, d))
		b.mapTo(next.cut(-1, d, n-d), addIfSame, x.cut(-1, d, n-d), x.cut(-1, 0, n-d), index.cut(-1, d, n-d), index.cut(-1, 0, n-d))
		x, next = next, x
	}
	return x
}

// lastOfGroups returns a copy of sorted indices with noPosition for each that
// the next equals.
func (b *builder) lastOfGroups(index view) view {
	noneIfSame := ir.Expr{
		{Func: ir.Input, DType: dtype.I32, Args: [3]uint8{0}},
		{Func: ir.Input, DType: dtype.I32, Args: [3]uint8{1}},
		{Func: ir.Equal, DType: dtype.Bool, Args: [3]uint8{0, 1}},
		noPosition,
		{Func: ir.Where, DType: dtype.I32, Args: [3]uint8{2, 3, 0}},
	}
	last, n := b.scratchLike(index), index.Dim(-1)-1
	b.mapTo(last.cut(-1, 0, n), noneIfSame, index.cut(-1, 0, n), index.cut(-1, 1, n))
	b.copyTo(last.cut(-1, n, 1), index.cut(-1, n, 1))
	return last
}

// move gathers or scatters, with a thread for each run of list and index. The
// table's last axis is one more axis of the space, so a table larger than a
// binding takes a dispatch for each window.
func (b *builder) move(how string, list, index, table view) {
	entries, stride := table.Dim(-1), table.Stride(-1)
	table.Dims[table.Rank-1], table.Strides[table.Rank-1] = list.Dim(-1), 0
	views := []view{list, index, table}
	sortAxes(0, list.Rank, views, 0)
	rank, lanes := merge(0, list.Rank, views), 1
	if views[1].Stride(-1) == 0 && stride%4 == 0 {
		lanes = b.lanes(-1, views...)
	}
	sweep := b.sweep(rank, lanes, 0)
	s := space{append(slices.Clone(views[0].Shape()), entries), append(sweep.grain(), 1), func(x box) demand {
		parts, reach := x.ofAll(views), (x.size[rank]-1)*stride
		parts[2].Offset += x.start[rank] * stride
		parts[2].beyond = [2]int{max(-reach, 0), max(reach, 0)}
		return sweep.demand(x.size[:rank], parts, 1)
	}}
	for _, x := range b.mustSplit(s) {
		d, k := s.demand(x), b.kernel(b.op.Kind.Name(), "index")
		k.set("MOVE", how)
		k.param("first", x.start[rank])
		k.param("entries", x.size[rank])
		k.param("entry_stride", stride)
		coords := sweep.declare(k, x.size[:rank])
		k.fuse("position", positionIn(entries, index.DType), d.views[1:2], 1, coords...)
		if how == moveGather {
			k.input("table", d.views[2], lanes, coords...)
			k.output("list", d.views[0], lanes, coords...)
		} else {
			k.input("list", d.views[0], lanes, coords...)
			k.output("table", d.views[2], lanes, coords...)
		}
		k.run(d.groups, d.work)
	}
}
