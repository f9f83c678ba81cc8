package plan

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

var foldNames = [...]string{
	ir.FoldSum: "sum", ir.FoldProd: "prod", ir.FoldMax: "max", ir.FoldMin: "min",
	ir.FoldArgMax: "argmax", ir.FoldArgMin: "argmin",
}

// A reduction is one pass of a Reduce. Where it cuts a row into several parts,
// it leaves their folds in scratch memory for another pass.
type reduction struct {
	*builder
	fold ir.Fold
	expr ir.Expr

	// views holds the inputs, then each element's index in its row, then the
	// output, all of one shape. The first lead axes count rows.
	views []view
	lead  int

	crew                     crew
	rowsPerStep, colsPerStep int // at most one of them is 4
}

// reduceTo folds e of the inputs over their last axes into out, whose dtype may
// be narrower than e's.
func (b *builder) reduceTo(out view, fold ir.Fold, axes int, e ir.Expr, inputs ...view) {
	b.needArithmetic(e.DType())
	shape := inputs[0].Shape()
	cols := layout.Dense(shape[len(shape)-axes:]...)
	if cols.Len() == 1 {
		b.foldOne(out, fold, e, inputs)
		return
	}
	index, _ := cols.BroadcastTo(shape...)
	b.reduce(out, fold, e, inputs, positions(index), 1)
}

// foldOne folds rows of a single element.
func (b *builder) foldOne(out view, fold ir.Fold, e ir.Expr, inputs []view) {
	if isIndexed(fold) {
		b.mapTo(out, ir.Expr{{Func: ir.Const, DType: dtype.I32}})
		return
	}
	firsts := make([]view, len(inputs))
	for i, v := range inputs {
		firsts[i] = v.with(v.Axes(0, out.Rank))
	}
	if out.DType != e.DType() {
		e = append(slices.Clip(e), ir.Node{Func: ir.Cast, DType: out.DType, Args: [3]uint8{uint8(len(e) - 1)}})
	}
	b.mapTo(out, e, firsts...)
}

func isIndexed(fold ir.Fold) bool { return fold == ir.FoldArgMax || fold == ir.FoldArgMin }

// reduce runs a pass, and those that follow it. Cuts of the last axis are
// multiples of grain.
func (b *builder) reduce(out view, fold ir.Fold, e ir.Expr, inputs []view, index view, grain int) {
	r := reduction{builder: b, fold: fold, expr: e}
	r.arrange(out, inputs, index)
	r.chooseCrew()
	grains := rowGrain(r.views[0].Rank, max(grain, r.colsPerStep))
	if r.rowsPerStep > 1 {
		grains[r.lead-1] = r.rowsPerStep
	}
	boxes := b.mustSplit(space{r.views[0].Shape(), grains, r.demand})
	for len(boxes) > 0 {
		n := 1
		for n < len(boxes) && slices.Equal(boxes[n].start[:r.lead], boxes[0].start[:r.lead]) {
			n++
		}
		r.foldRows(boxes[:n])
		boxes = boxes[n:]
	}
}

// arrange orders and merges the axes to suit the input that moves most memory.
func (r *reduction) arrange(out view, inputs []view, index view) {
	rank, lead := index.Rank, out.Rank
	for _, d := range index.Dims[lead:rank] {
		out.Push(d, 0)
	}
	if !isIndexed(r.fold) {
		index = positions(out.Layout) // unused, so let it not keep axes apart
	}
	r.views = append(slices.Clone(inputs), index, out)
	main := largest(inputs)
	sortAxes(0, lead, r.views, main)
	sortAxes(lead, rank, r.views, main)
	merge(lead, rank, r.views)
	r.lead = merge(0, lead, r.views)
}

// largest returns which of some views has the most distinct elements in memory.
func largest(views []view) int {
	best, most := 0, 0
	for i := range views {
		if l := views[i].Unbroadcast(); !views[i].Iota && l.Len() > most {
			best, most = i, l.Len()
		}
	}
	return best
}

func (r *reduction) inputs(views []view) []view { return views[:len(views)-2] }

func (r *reduction) chooseCrew() {
	main := &r.views[largest(r.inputs(r.views))]
	rows, cols := r.count(main.Shape())
	across := lieAcross(main, main.Rank-r.lead)
	r.rowsPerStep, r.colsPerStep = 1, 1
	switch {
	case !r.caps.vectorizes(r.expr):
	case across:
		r.rowsPerStep = r.lanes(r.lead-1, r.views...)
	case main.Rank == r.lead+1 && cols >= minBulk && r.reach(-1, r.views...) >= 4:
		r.colsPerStep = 4
	default:
		r.colsPerStep = r.lanes(-1, r.views...)
	}
	r.crew = r.builder.crew(cols/r.colsPerStep, across)

	// Short parts fill the device; long ones spare a pass.
	steps := rows * cols / (r.rowsPerStep * r.colsPerStep) / r.caps.busyThreads()
	steps = max(2*sumBlock, min(steps, sumBlock*sumBlock))
	steps = max(2, min(steps, maxLoop/(4*loopsOf(r.expr)+1)))
	r.crew.span = steps * r.crew.team * r.colsPerStep
}

func (r *reduction) count(shape []int) (rows, cols int) {
	return product(shape[:r.lead]), product(shape[r.lead:])
}

// keyType returns the dtype of the partial results.
func (r *reduction) keyType() dtype.DType {
	switch d := r.expr.DType(); {
	case isIndexed(r.fold) && d == dtype.F32:
		return dtype.I32
	case isIndexed(r.fold) && d == dtype.F64:
		return dtype.I64
	default:
		return d
	}
}

// partials lays out the folds of some parts of a box's rows. Rows are adjacent,
// so that the layout does not depend on how many parts there are in all.
func (r *reduction) partials(x box, parts int) layout.Layout {
	l := layout.Dense(x.size[:r.lead]...)
	l.Push(parts, l.Len())
	return l
}

// nextGrain is the fewest partial results that a later pass folds in one
// dispatch, so that every pass makes headway.
const nextGrain = 4

func (r *reduction) demand(x box) demand {
	rows, cols := r.count(x.size)
	d := demand{
		views:  x.ofAll(r.views),
		work:   int64(rows) * int64(cols) * int64(len(r.expr)),
		groups: r.crew.groups(rows/r.rowsPerStep, cols),
	}
	if cols > math.MaxInt32 { // too many for a shader to count, as a broadcast input can have
		d.work = max(d.work, r.caps.MaxWork*int64(ceilDiv(cols, math.MaxInt32)))
	}
	if _, whole := r.count(r.views[0].Shape()); cols < whole || cols > r.crew.span {
		partials := r.partials(x, max(ceilDiv(cols, r.crew.span), nextGrain))
		partials.Offset = max(r.caps.BindingAlign, 16)/r.keyType().Size() - 1 // the worst that it can be
		d.views = append(d.views, view{Operand: ir.Operand{Layout: partials, DType: r.keyType()}})
	}
	return d
}

// foldRows folds boxes that together hold all the columns of the same rows.
func (r *reduction) foldRows(boxes []box) {
	out := boxes[0].of(r.views[len(r.views)-1])
	out.Layout = out.Axes(0, r.lead)
	starts := []int{0}
	for i, x := range boxes {
		_, cols := r.count(x.size)
		starts = append(starts, starts[i]+ceilDiv(cols, r.crew.span))
	}
	parts := starts[len(boxes)]
	if parts == 1 {
		out.Push(1, 0)
		r.dispatch(boxes[0], out)
		return
	}

	defer r.reuseScratch(r.inUse)
	l := r.partials(boxes[0], parts)
	keys, fold := r.scratch(r.keyType(), l.Len()).with(l), r.fold
	results := []view{keys}
	if isIndexed(fold) {
		results, fold = []view{r.scratch(dtype.I32, l.Len()).with(l), keys}, ir.FoldArgMax
	}
	for i, x := range boxes {
		r.dispatch(x, cutAll(results, -1, starts[i], starts[i+1]-starts[i])...)
	}
	r.reduce(out, fold, identity(keys.DType), []view{keys}, results[0], nextGrain)
}

// dispatch folds a box into results: the output, then the keys if the output
// holds indices for another pass.
func (r *reduction) dispatch(x box, results ...view) {
	d, t := r.demand(x), r.expr.DType()
	rows, cols := r.count(x.size)
	lanes := r.rowsPerStep * r.colsPerStep
	k := r.kernel("reduce "+foldNames[r.fold], "reduce")
	k.set("FOLD", foldNames[r.fold])
	k.set("T", r.caps.typeOf(t))
	k.set("KEY", r.caps.typeOf(r.keyType()))
	k.set("FLOAT", t.IsFloat())
	k.set("INDEXED", isIndexed(r.fold))
	k.set("LAST", len(results) == 1)
	k.set("LANES", lanes)
	k.set("ROWS", r.rowsPerStep)
	k.set("COLS", r.colsPerStep)
	k.set("RAGGED", cols%r.colsPerStep != 0)
	r.crew.declare(k, rows/r.rowsPerStep, cols)
	r.crew.fold(k, "combine", "Partial", r.subgroupFold())
	for i, v := range results {
		k.output([...]string{"out", "keys"}[i], v, 1, coord{"row", r.lead}, coord{"part", 1})
	}

	views, coords := d.views[:len(r.views)], []coord{{"row", r.lead}, {"col", len(x.size) - r.lead}}
	if r.rowsPerStep > 1 {
		views = rowsLast(views, r.lead)
		slices.Reverse(coords)
	}
	k.set("WHERE", coordList(coords, ""))
	k.fuse("value", r.expr, r.inputs(views), lanes, coords...)
	if isIndexed(r.fold) {
		k.input("index", views[len(views)-2], lanes, coords...)
	}
	k.run(d.groups, d.work)
}

func (r *reduction) subgroupFold() string {
	if r.fold == ir.FoldSum && r.expr.DType().Size() == 4 {
		return "subgroupAdd"
	}
	return ""
}

// rowsLast moves the first lead axes of each view behind the others.
func rowsLast(views []view, lead int) []view {
	var rows layout.AxisSet
	for a := range lead {
		rows[a] = true
	}
	moved := make([]view, len(views))
	for i, v := range views {
		moved[i] = v.with(v.MoveLast(rows))
	}
	return moved
}
