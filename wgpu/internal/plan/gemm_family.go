package plan

import "github.com/weftgpu/weft/internal/core/intmath"

// A family is a template of matrix kernels. All that the planner knows of a
// family is in its methods, so a new one is a type here and some rows of designs.
type family interface {
	// traits returns what is true of a design whatever the problem.
	traits(d *design) traits

	// turnCost prices one turn of a thread's main loop.
	turnCost(d *design, m *machine, p *problem) float64

	// bind gives the shader its factors, its outputs and its own placeholders. It
	// returns how many columns the dispatch spans.
	bind(k *kernel, d *design, parts []*contraction) (cols int)
}

type traits struct {
	file       string // of the template
	step       int    // how much of the depth one turn of the main loop takes
	loops      int    // loop iterations in that turn, besides its own
	sharedSums int    // the least workgroup memory that it needs, counted in sums

	baseline  bool // it suits any shape, and takes no short cut such as split-K or packed dot products
	untiled   bool // every multiply-add loads both of its operands
	vector    bool // it takes a row or a few at a time, so the rows should be the shorter side
	subgroups bool // its threads pass values to each other
}

// naiveFamily gives each thread one output.
type naiveFamily struct{}

func (naiveFamily) traits(*design) traits {
	return traits{file: "gemm_naive", step: 1, baseline: true, untiled: true}
}

func (naiveFamily) turnCost(d *design, m *machine, p *problem) float64 {
	loads := 2 * m.global
	if m.coalesces {
		loads *= 4 // each scalar is a wait for memory
	}
	return m.arithmetic(d, p) + loads
}

func (naiveFamily) bind(k *kernel, d *design, parts []*contraction) int {
	return k.product(d, parts[0])
}

// tiledFamily is the textbook product through workgroup memory.
type tiledFamily struct{}

const tiledStep = 16

func (tiledFamily) traits(d *design) traits {
	return traits{
		file: "gemm_tiled", step: tiledStep, loops: tiledStep + 6,
		sharedSums: (d.tileRows() + d.tileCols()) * tiledStep, baseline: true,
	}
}

func (tiledFamily) turnCost(d *design, m *machine, p *problem) float64 {
	const scalarReads = 2 // how much more they cost than vectors
	return tiledStep*(m.arithmetic(d, p)+m.staging(d, scalarReads)) + 2*m.barrier
}

func (tiledFamily) bind(k *kernel, d *design, parts []*contraction) int {
	step := tiledStep
	if k.caps.FXC {
		step = 4 // it would take tens of seconds over deeper tiles
	}
	k.set("STEP", step)
	return k.product(d, parts[0])
}

// sharedFamily is the product for GPUs: it stages both factors in workgroup
// memory, and fetches one stage while it multiplies another.
type sharedFamily struct {
	stage   int // steps of the depth
	buffers int // 2 saves a barrier, where the adapter has the memory
}

func (f sharedFamily) staging(d *design) staging {
	return staging{down: d.down, across: d.across, high: d.rows / 4, wide: d.cols / 4, stage: f.stage, buffers: 1, unroll: min(f.stage, 16)}
}

func (f sharedFamily) traits(d *design) traits {
	return traits{file: "gemm_shared", step: f.stage, loops: f.stage/4 + 1, sharedSums: f.staging(d).sums()}
}

func (f sharedFamily) turnCost(d *design, m *machine, p *problem) float64 {
	return float64(f.stage)*(m.arithmetic(d, p)+m.staging(d, 1)) + 2*m.barrier
}

func (f sharedFamily) bind(k *kernel, d *design, parts []*contraction) int {
	c, s := parts[0], f.staging(d)
	if f.buffers*s.sums()*c.sumType().Size() <= k.caps.MaxSharedMemory {
		s.buffers = f.buffers
	}
	k.set("STAGE", s.stage)
	k.set("BUFFERS", s.buffers)
	a, b := c.factor(slotA), c.factor(slotB)
	tail := c.size(depthRole)%s.stage != 0
	k.stagedFactor("a", a, s.left(), stagedOptions{tail: tail})
	k.stagedFactor("b", b, s.right(), stagedOptions{tail: tail})
	k.stagedProduct(s, c.sumType(), a.deep(), b.deep())
	k.sink("d", c.sink(), "params.cols")
	return c.size(colRole)
}

// registerFamily gives each thread a tile of its own, with no barriers.
type registerFamily struct{}

func (registerFamily) traits(*design) traits { return traits{file: "gemm_register", step: 4} }

func (registerFamily) turnCost(d *design, m *machine, p *problem) float64 {
	return 4 * (m.arithmetic(d, p) + m.global*float64(d.rows+d.cols))
}

func (registerFamily) bind(k *kernel, d *design, parts []*contraction) int {
	return k.product(d, parts[0])
}

// subgroupFamily is registerFamily with four threads sharing the loads of their rows.
type subgroupFamily struct{}

func (subgroupFamily) traits(*design) traits {
	return traits{file: "gemm_subgroup", step: 4, subgroups: true}
}

func (subgroupFamily) turnCost(d *design, m *machine, p *problem) float64 {
	passing := 2 * float64(d.rows)
	return 4 * (m.arithmetic(d, p) + passing + m.global*float64(d.rows/4+d.cols))
}

func (subgroupFamily) bind(k *kernel, d *design, parts []*contraction) int {
	k.useSubgroups()
	return k.product(d, parts[0])
}

// matvecFamily multiplies a vector by one matrix or several.
type matvecFamily struct {
	unroll int // how many steps of each thread a GPU loads before it multiplies
}

func (matvecFamily) traits(d *design) traits {
	t := traits{file: "matvec", step: 4 * d.lanes, vector: true}
	if d.lanes > 1 {
		t.sharedSums = d.team()*d.rows*d.cols + intmath.CeilDiv(d.team(), 32)
	}
	return t
}

func (matvecFamily) turnCost(d *design, m *machine, p *problem) float64 {
	return 4 * (m.arithmetic(d, p) + m.global*float64(d.rows+d.cols)*m.scatter(d, p.deep[1]))
}

func (f matvecFamily) bind(k *kernel, d *design, parts []*contraction) int {
	unroll := f.unroll
	if k.caps.software() || parts[0].sliceDepth() <= 4*d.lanes {
		unroll = 1
	}
	k.set("UNROLL", unroll)
	return k.matvec(d, parts)
}
