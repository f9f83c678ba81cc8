package plan

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

func (b *builder) gemm() {
	c := gemmContraction(b.out[0], b.op.Expr, b.in...)
	if a, ok := b.choose(c.problem()); ok {
		b.contract(c, a)
	}
}

// choose returns the algorithm that the op names, or else the best guess. A
// named one runs on any shape: where split-K cannot pay, it runs unsplit.
func (b *builder) choose(p problem) (algorithm, bool) {
	if b.op.Algorithm == "" {
		return rank(p, &b.caps)[0], true
	}
	a, err := parseAlgorithm(b.op.Algorithm, p.designs)
	if err != nil {
		b.fail(err)
		return a, false
	}
	if need := a.lacks(&b.caps, p.size); need != "" {
		b.fail(unfitAlgorithm(a.String(), need))
		return a, false
	}
	if !p.canSplit(a.slices, &b.caps) {
		a.slices = 1
	}
	return a, true
}

// contract adds the dispatches of a contraction. Where one cannot sum the whole
// depth, or a thread cannot afford the epilogue's loops for all its outputs, the
// sums go to scratch memory, and a last pass applies the epilogue.
func (b *builder) contract(c *contraction, a algorithm) {
	b.needArithmetic(c.sumType())
	c = b.fitted(c, a.design)
	if a.slices == 1 && loopsOf(c.expr)*a.rows*a.cols <= maxLoop {
		boxes := b.cover(c, a.design)
		if !slices.ContainsFunc(boxes, c.continues) {
			for _, x := range boxes {
				b.multiply(a, c.cut(x))
			}
			return
		}
	}
	partial, finish := b.inTwoPasses(c, a.slices)
	for _, x := range b.cover(partial, a.design) {
		part := partial.cut(x)
		if partial.continues(x) {
			part.accumulate()
		}
		b.multiply(a, part)
	}
	b.finish(finish)
}

// fitted returns c in the form that suits a design best.
func (b *builder) fitted(c *contraction, d *design) *contraction {
	if d.traits().vector && c.size(rowRole) > c.size(colRole) && c.encoding == nil {
		c = c.transposed()
	}
	// FXC has no packed dot product, and is slow to compile the stand-in for it.
	if b.caps.PackedDot && !b.caps.FXC && !d.traits().baseline {
		c = c.inWords()
	}
	return c
}

// continues reports whether a box starts part of the way along the depth.
func (c *contraction) continues(x box) bool {
	for i, along := range c.axes {
		if along.role == depthRole && x.start[i] > 0 {
			return true
		}
	}
	return false
}

// sliceable reports whether c's views have room for the axis that counts slices.
func (c *contraction) sliceable() bool {
	a, b, s := c.factor(slotA), c.factor(slotB), c.sink()
	return max(a.Rank, b.Rank, s.out.Rank) < layout.MaxRank
}

// inTwoPasses returns the contraction that leaves c's sums in scratch memory,
// a slice at a time, and the one whose a is those slices, along its depth.
func (b *builder) inTwoPasses(c *contraction, count int) (partial, finish *contraction) {
	sums := b.scratch(c.sumType(), count, c.outputs())
	partial, finish = c.clone(), c.clone()
	partial.views[slotOut], partial.inputs, partial.expr = sums, 2, bareSum(c.sumType())
	finish.views[slotA] = sums
	finish.axes = slices.DeleteFunc(finish.axes, func(x axis) bool { return x.role == depthRole })
	stride := 1
	for i := len(finish.axes) - 1; i >= 0; i-- {
		partial.axes[i].strides[slotOut], finish.axes[i].strides[slotA] = stride, stride
		stride *= c.axes[i].size
	}
	if count > 1 {
		partial.slices = count
		partial.axes = slices.Insert(partial.axes, 0, axis{batchRole, count, [slots]int{slotOut: stride}})
		finish.axes = append(finish.axes, depthAxis(count, stride, 0))
	}
	return partial, finish
}

// accumulate makes c add its sums to what its output holds.
func (c *contraction) accumulate() {
	const slot = slotB + 1
	sum := c.sumType()
	c.inputs, c.views[slot] = slot+1, c.views[slotOut]
	c.views[slot].InPlace = true
	for i := range c.axes {
		c.axes[i].strides[slot] = c.axes[i].strides[slotOut]
	}
	c.expr = ir.Expr{
		{Func: ir.Acc, DType: sum},
		{Func: ir.Input, DType: sum, Args: [3]uint8{slot}},
		{Func: ir.Add, DType: sum, Args: [3]uint8{0, 1}},
	}
}

// grains holds, for each role, what a cut of its innermost axis must be a
// multiple of, or 0 if none of its axes may be cut.
type grains [depthRole + 1]int

// cover cuts c into boxes that each fit a dispatch. It would rather keep the
// depth whole, which needs no scratch memory, and then the tiles.
func (b *builder) cover(c *contraction, d *design) []box {
	rows, cols := max(d.tileRows(), 4), max(d.tileCols(), 4)
	demandOf := func(x box) demand { return b.demandOf(c.cut(x), d) }
	finest := grains{1, 1, 1, 1}
	if c.encoding != nil {
		finest = grains{1, 1, 4, depthGrain}
	}
	return b.coverBy(c, demandOf, grains{1, rows, cols, 0}, grains{1, rows, cols, 2 * depthGrain}, finest)
}

// coverBy cuts c by the first of the choices that makes its parts fit.
func (b *builder) coverBy(c *contraction, demandOf func(box) demand, choices ...grains) []box {
	last := len(choices) - 1
	for _, g := range choices[:last] {
		if boxes := b.split(c.space(g, demandOf)); boxes != nil {
			return boxes
		}
	}
	return b.mustSplit(c.space(choices[last], demandOf))
}

// space returns the index space of c, in which its slices stay together.
func (c *contraction) space(g grains, demandOf func(box) demand) space {
	s := space{c.dims(), make([]int, len(c.axes)), demandOf}
	for i, x := range c.axes {
		s.grain[i] = g[x.role]
		if i+1 < len(c.axes) && c.axes[i+1].role == x.role {
			s.grain[i] = min(s.grain[i], 1)
		}
	}
	if c.slices > 1 {
		s.grain[0] = 0
	}
	return s
}

// sliceDepth returns how much of the depth each slice takes, in whole stages.
func (c *contraction) sliceDepth() int {
	return intmath.RoundUp(intmath.CeilDiv(c.size(depthRole), c.slices), depthGrain)
}

// tiles returns how many tiles of a size cover c's output.
func (c *contraction) tiles(rows, cols int) int {
	return c.size(batchRole) * intmath.CeilDiv(c.size(rowRole), rows) * intmath.CeilDiv(c.size(colRole), cols)
}

// demandOf returns what one dispatch asks for that runs contractions side by side.
func (b *builder) demandOf(c *contraction, d *design, more ...*contraction) demand {
	a, tiles := c.factor(slotA), 0
	need := demand{views: []view{a.memory()}, loop: d.loop(c.sliceDepth())}
	for _, part := range append([]*contraction{c}, more...) {
		f, s := part.factor(slotB), part.sink()
		need.views = append(append(need.views, f.memory()), s.views()...)
		need.work += b.work(part, d)
		tiles += part.tiles(d.tileRows(), d.tileCols())
	}
	need.groups = intmath.CeilDiv(tiles*d.team(), d.threads(&b.caps))
	return need
}

// work returns about how many multiply-adds of a good GEMM take as long as c. It
// counts reading the factors, which is most of a matvec's time, and which makes
// a large product fall into squarish parts rather than thin strips.
func (b *builder) work(c *contraction, d *design) int64 {
	rows, cols := int64(c.size(rowRole)), int64(c.size(colRole))
	streamed := cols
	if c.encoding != nil {
		streamed /= 4 // a weight takes a byte, or less
	}
	each := rows*cols + (rows+streamed)*int64(b.caps.machine().stream)
	if d.traits().untiled {
		each += rows * cols * untiledCost
	}
	return int64(c.size(batchRole)/c.slices) * int64(c.size(depthRole)) * each
}

// untiledCost is the work of a multiply-add that loads both of its operands.
const untiledCost = 8

// multiply adds one dispatch of an algorithm. Only a matvec takes more than one
// contraction; they have the same a.
func (b *builder) multiply(a algorithm, c *contraction, more ...*contraction) {
	k := b.kernel(b.op.Kind.Name()+" "+a.String(), a.traits().file)
	k.blocks(c.sumType(), c.packed)
	k.set("THREADS", a.threads(&b.caps))
	k.set("HIGH", a.rows/4)
	k.set("WIDE", a.cols/4)
	k.set("DOWN", a.down)
	k.set("ACROSS", a.across)
	cols := a.family.bind(k, a.design, append([]*contraction{c}, more...))
	k.tiles(a.design, c.size(batchRole), c.size(rowRole), cols, c.size(depthRole), c.slices)
	if c.slices > 1 {
		k.param("slice_batches", c.size(batchRole)/c.slices)
		k.param("slice_depth", c.sliceDepth())
	}
	need := b.demandOf(c, a.design, more...)
	k.run(need.groups, need.work)
}

// product gives the shader c's factors and output, and returns its columns.
func (k *kernel) product(d *design, c *contraction) (cols int) {
	k.factors(c)
	s := c.sink()
	s.single = d.cols == 1
	k.sink("d", s, "params.cols")
	return c.size(colRole)
}

// factors gives the shader c's factors, as a and b.
func (k *kernel) factors(c *contraction) {
	ragged := c.size(depthRole)%4 != 0
	k.factor("a", c.factor(slotA), ragged)
	k.factor("b", c.factor(slotB), ragged)
}

// tiles gives the shader shaders/gemm_tile.wgsl.
func (k *kernel) tiles(d *design, batches, rows, cols, depth, slices int) {
	k.param("batches", batches)
	k.param("rows", rows)
	k.param("cols", cols)
	k.param("depth", depth)
	// A band of eight makes the tiles in flight on a GPU, or a workgroup's, a
	// patch rather than a strip. A software adapter's lanes do best in one row.
	band := 1
	if !k.caps.software() && (d.rows > 1 || d.traits().vector) {
		band = 8
	}
	var vars wgsl.Vars
	vars.Set("TILE_ROWS", d.tileRows())
	vars.Set("TILE_COLS", d.tileCols())
	vars.Set("HIGH", d.rows/4)
	vars.Set("WIDE", d.cols/4)
	vars.Set("BAND", band)
	vars.Set("UNROLLED", k.shortEpilogue)
	vars.Set("SLICED", slices > 1)
	k.include("gemm_tile", vars)
}

// quadDesign is the tiling of passes in which a thread takes four columns of a row.
var quadDesign = design{family: registerFamily{}, rows: 1, cols: 4, down: 1, across: 1, lanes: 1}

// finish adds the pass that sums c's a along the depth, into its epilogue.
func (b *builder) finish(c *contraction) {
	threads := b.threads()
	parts := func(c *contraction) (view, []int) { return c.project(slotA, depthRole, batchRole, rowRole, colRole) }
	demandOf := func(x box) demand {
		part := c.cut(x)
		sums, _ := parts(part)
		s := part.sink()
		return demand{
			views:  append(s.views(), sums),
			work:   int64(sums.Len()) + int64(part.outputs())*int64(len(c.expr)),
			groups: intmath.CeilDiv(part.tiles(1, 4), threads),
		}
	}
	for _, x := range b.coverBy(c, demandOf, grains{1, 1, 4, 0}, grains{1, 1, 1, 0}) {
		part, need := c.cut(x), demandOf(x)
		k := b.kernel(b.op.Kind.Name()+" finish", "gemm_finish")
		k.blocks(c.sumType(), false)
		k.set("THREADS", threads)
		sums, counts := parts(part)
		views := []view{sums}
		counts = mergeEach(counts, views)
		k.input("partial", views[0], 1, coord{"slice", counts[0]}, coord{"entry", counts[1]}, coord{"y", counts[2]}, coord{"x", counts[3]})
		k.sink("d", part.sink(), "params.cols")
		k.tiles(&quadDesign, part.size(batchRole), part.size(rowRole), part.size(colRole), part.size(depthRole), 1)
		k.run(need.groups, need.work)
	}
}
