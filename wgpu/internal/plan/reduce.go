package plan

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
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

	rowsPerStep, colsPerStep int  // at most one of them is 4
	across                   bool // neighbouring rows are closer in memory than neighbouring columns

	teams teamLayout
	naive bool // threads work alone, in this pass and the later ones
}

// reduce plans an op of kind Reduce.
func (b *builder) reduce() {
	b.needArithmetic(b.op.Expr.DType())
	if b.hasRowsOfOne() {
		b.chooseRowAlgorithm(naiveRows) // only to refuse an unknown name
		b.foldOne(b.out[0], b.op.Kind.(ir.Reduce).Fold, b.op.Expr, b.in)
		return
	}
	r := b.firstPass()
	r.run(b.chooseRowAlgorithm(r.guess()), 1)
}

func (b *builder) hasRowsOfOne() bool { return b.in[0].Len() == b.out[0].Len() }

// reduceAlgorithms names the ways to run a Reduce, best guess first.
func (b *builder) reduceAlgorithms() []string {
	if b.hasRowsOfOne() {
		return rowAlgorithmNames(naiveRows)
	}
	r := b.firstPass()
	if b.caps.software() {
		return rowAlgorithmNames(r.guess(), rowAlgorithm{team: softwareWorkgroup, parts: 1})
	}
	_, steps := r.steps()
	return rowAlgorithmNames(append(r.guess().neighbours(steps, b.largestTeam()), naiveRows)...)
}

// firstPass returns the pass that reads the op's own inputs.
func (b *builder) firstPass() *reduction {
	kind, shape := b.op.Kind.(ir.Reduce), b.in[0].Shape()
	cols := layout.Dense(shape[len(shape)-kind.Axes:]...)
	index, _ := cols.BroadcastTo(shape...)
	return b.newReduction(b.out[0], kind.Fold, b.op.Expr, b.in, positions(index))
}

// foldOne folds rows of a single element, which takes only a map.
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

// isIndexed reports whether a fold gives an element's index, and not a value.
func isIndexed(fold ir.Fold) bool { return fold == ir.FoldArgMax || fold == ir.FoldArgMin }

// newReduction returns a pass that folds e of the inputs over their last axes
// into out, whose dtype may be narrower than e's.
func (b *builder) newReduction(out view, fold ir.Fold, e ir.Expr, inputs []view, index view) *reduction {
	r := &reduction{builder: b, fold: fold, expr: e}
	r.arrange(out, inputs, index)
	r.chooseVectors()
	return r
}

// run plans the pass, and those that follow it. Cuts of the last axis are
// multiples of grain.
func (r *reduction) run(a rowAlgorithm, grain int) {
	r.naive, r.teams = a == naiveRows, r.builder.teams(a.team, r.across)
	r.teams.span = r.stepsPerThread(a) * r.teams.size * r.colsPerStep
	grains := rowGrain(r.views[0].Rank, max(grain, r.colsPerStep))
	if r.rowsPerStep > 1 {
		grains[r.lead-1] = r.rowsPerStep
	}
	boxes := r.mustSplit(space{r.views[0].Shape(), grains, r.demand})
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
		index = positions(out.Layout) // it is unused, and must not stop axes from merging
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

// inputs drops the index and the output from a list like r.views.
func (r *reduction) inputs(views []view) []view { return views[:len(views)-2] }

// chooseVectors decides along which axis, if any, one load takes four elements.
func (r *reduction) chooseVectors() {
	main := &r.views[largest(r.inputs(r.views))]
	_, cols := r.rowsAndCols(main.Shape())
	r.across = lieAcross(main, main.Rank-r.lead)
	r.rowsPerStep, r.colsPerStep = 1, 1
	switch {
	case !r.caps.vectorizes(r.expr):
	case r.across:
		r.rowsPerStep = r.lanes(r.lead-1, r.views...)
	case main.Rank == r.lead+1 && cols >= minPeeledRow && r.reach(-1, r.views...) >= 4:
		r.colsPerStep = 4
	default:
		r.colsPerStep = r.lanes(-1, r.views...)
	}
}

// steps returns the shape of the pass in loads: how many rows there are, and
// how many loads each takes.
func (r *reduction) steps() (rows, steps int) {
	rows, cols := r.rowsAndCols(r.views[0].Shape())
	return rows / r.rowsPerStep, intmath.CeilDiv(cols, r.colsPerStep)
}

// guess returns the default algorithm. It cuts rows into parts if that
// fills much more of the device, and saves more time than another dispatch takes.
func (r *reduction) guess() rowAlgorithm {
	const (
		stepsPerDispatch = 32 // a thread's loads that take about as long as a dispatch
		leastGain        = 4  // how many times more threads the parts must employ
	)
	if r.caps.software() {
		return naiveRows
	}
	rows, steps := r.steps()
	a := rowAlgorithm{team: r.teamFor(rows, steps, r.across), parts: 1}
	steps = intmath.CeilDiv(steps, a.team)
	if room := r.caps.busyThreads() / a.team / rows; steps > stepsPerDispatch && room >= leastGain {
		a.parts = floorPow2(min(room, steps/stepsPerMember))
	}
	return a
}

// stepsPerThread returns how many loads a thread folds. They are at least 2, so
// that each pass shortens the rows, and few enough to keep a sum accurate.
func (r *reduction) stepsPerThread(a rowAlgorithm) int {
	rows, steps := r.steps()
	if r.naive { // short parts fill the device; long ones spare a pass
		steps = max(2*sumBlock, rows*steps/r.caps.busyThreads())
	} else {
		steps = intmath.CeilDiv(intmath.CeilDiv(steps, r.teams.size), a.parts)
	}
	return max(2, min(steps, sumBlock*sumBlock, maxLoop/(4*loopsOf(r.expr)+1)))
}

// loadsInFlight returns how many steps the kernel's loop takes at once. Each is
// a copy of the expression, and a long one has arithmetic to hide its loads.
func (r *reduction) loadsInFlight() int {
	const longExpression = 12 // nodes
	if r.naive || len(r.expr) > longExpression || loopsOf(r.expr) > 0 {
		return 1
	}
	return stepsPerMember
}

// rowsAndCols returns the size of a shape as a matrix whose rows are folded.
func (r *reduction) rowsAndCols(shape []int) (rows, cols int) {
	return intmath.Product(shape[:r.lead]), intmath.Product(shape[r.lead:])
}

// keyType returns the dtype of the partial results. An argmax or argmin compares
// floats as integers of the same order.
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

// minPartials is the fewest partial results that a later pass folds in one
// dispatch, so that every pass shortens the rows.
const minPartials = 4

// demand returns what one dispatch over a box needs, its partial results included.
func (r *reduction) demand(x box) demand {
	rows, cols := r.rowsAndCols(x.size)
	d := demand{
		views:  x.ofAll(r.views),
		work:   int64(rows) * int64(cols) * int64(len(r.expr)),
		groups: r.teams.groups(rows/r.rowsPerStep, cols),
	}
	if cols > math.MaxInt32 { // too many for a shader to count, as a broadcast input can have
		d.work = max(d.work, r.caps.MaxWork*int64(intmath.CeilDiv(cols, math.MaxInt32)))
	}
	if _, whole := r.rowsAndCols(r.views[0].Shape()); cols < whole || cols > r.teams.span {
		partials := r.partials(x, max(r.teams.parts(cols), minPartials))
		partials.Offset = max(r.caps.BindingAlign, 16)/r.keyType().Size() - 1 // the least aligned offset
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
		_, cols := r.rowsAndCols(x.size)
		starts = append(starts, starts[i]+r.teams.parts(cols))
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
	next := r.newReduction(out, fold, identity(keys.DType), []view{keys}, results[0])
	if r.naive {
		next.run(naiveRows, minPartials)
	} else {
		next.run(next.guess(), minPartials)
	}
}

// dispatch folds a box into results: the output, then the keys if the output
// holds indices for another pass.
func (r *reduction) dispatch(x box, results ...view) {
	d, t := r.demand(x), r.expr.DType()
	rows, cols := r.rowsAndCols(x.size)
	lanes := r.rowsPerStep * r.colsPerStep
	k := r.kernel("reduce "+foldNames[r.fold], "reduce")
	k.set("FOLD", foldNames[r.fold])
	k.set("T", r.caps.typeOf(t))
	k.set("KEY", r.caps.typeOf(r.keyType()))
	k.set("FLOAT", t.IsFloat())
	k.set("FUSED", len(r.expr) > 1)
	k.set("INDEXED", isIndexed(r.fold))
	k.set("LAST", len(results) == 1)
	k.set("LANES", lanes)
	k.set("ROWS", r.rowsPerStep)
	k.set("COLS", r.colsPerStep)
	k.set("DEPTH", r.loadsInFlight())
	k.set("RAGGED", cols%r.colsPerStep != 0)
	r.teams.declare(k, rows/r.rowsPerStep, cols)
	r.teams.declareFold(k, "combine", "Partial")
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
