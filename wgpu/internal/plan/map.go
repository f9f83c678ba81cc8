package plan

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// minPeeledRow is the shortest row whose unaligned ends are worth handling apart,
// so that the rest can move in vectors.
const minPeeledRow = 1 << 12

// mapTo sets out to e of the inputs, which have out's shape.
func (b *builder) mapTo(out view, e ir.Expr, inputs ...view) {
	views := append([]view{out}, inputs...)
	if e.IsLeaf(ir.Input) && !views[1+e[0].Args[0]].Iota {
		views = []view{out.bits(), inputs[e[0].Args[0]].bits()}
		e = identity(views[0].valueType())
	}
	sortAxes(0, out.Rank, views, 0)
	merge(0, out.Rank, views)
	for _, part := range peel(views) {
		b.mapViews(part, e)
	}
}

// copyTo moves the bits of src to out.
func (b *builder) copyTo(out, src view) { b.mapTo(out, identity(src.DType), src) }

// identity returns the expression that is its first input.
func identity(d dtype.DType) ir.Expr { return ir.Expr{{Func: ir.Input, DType: d}} }

// peel cuts long rows into a head, a middle and a tail, so that the middle of
// views[0] is whole, aligned vectors. It returns the views of each part.
func peel(views []view) [][]view {
	cols, head := views[0].Dim(-1), -views[0].Offset&3
	bulk := (cols - head) &^ 3
	if v := views[0].cut(-1, head, bulk); cols < minPeeledRow || !v.aligned() {
		return [][]view{views}
	}
	var parts [][]view
	for _, r := range [...][2]int{{0, head}, {head, bulk}, {head + bulk, cols - head - bulk}} {
		if r[1] > 0 {
			parts = append(parts, cutAll(views, -1, r[0], r[1]))
		}
	}
	return parts
}

// mapViews sets views[0] to e of the other views.
func (b *builder) mapViews(views []view, e ir.Expr) {
	lanes := b.lanes(-1, views...)
	if !b.caps.vectorizes(e) {
		lanes = 1
	}
	s := b.sweep(views[0].Rank, lanes, lanes*loopsOf(e))
	s.tiled = !b.caps.software() && views[0].Dim(-1) >= tileRuns*lanes && alignTransposed(views)
	demandOf := func(x box) demand { return s.demand(x.size, x.ofAll(views), len(e)) }
	for _, x := range b.mustSplit(space{views[0].Shape(), s.grain(), demandOf}) {
		d := demandOf(x)
		k := b.kernel("map", "map")
		k.set("TILED", s.tiled)
		coords := s.declare(k, x.size)
		k.output("out", d.views[0], s.lanes, coords...)
		k.fuse("value", e, d.views[1:], s.lanes, coords...)
		k.run(d.groups, d.work)
	}
}

// alignTransposed looks for a view that runs through memory along a long axis
// other than the last. If there is one, it makes that axis the last but one.
func alignTransposed(views []view) bool {
	last := views[0].Rank - 1
	for _, v := range views {
		a := slices.IndexFunc(v.Strides[:last], func(stride int) bool { return abs(stride) == 1 })
		if a < 0 || v.Iota || v.Dims[a] < tileRows || abs(v.Strides[last]) <= 1 {
			continue
		}
		for i := range views {
			views[i].Layout, _ = views[i].Transpose(a, last-1)
		}
		return true
	}
	return false
}
