package plan

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
)

// A problem is what the ranking knows of a contraction.
type problem struct {
	batches, rows, cols, depth int

	size      int     // of a sum, in bytes
	deep      [2]bool // for a and b: whether memory runs along the depth
	sliceable bool
	vectors   bool // it is a MatVecs, which only kernels that take a row at a time can run

	designs []design // to choose from
}

func (c *contraction) problem() problem {
	a, b := c.factor(slotA), c.factor(slotB)
	return problem{
		batches: c.size(batchRole), rows: c.size(rowRole), cols: c.size(colRole), depth: c.size(depthRole),
		size: c.sumType().Size(), deep: [2]bool{a.deep(), b.deep()}, sliceable: c.sliceable(), designs: designs,
	}
}

// facing returns p as a design sees it: a matvec's vector is the shorter side.
func (p problem) facing(d *design) problem {
	if d.traits().vector && p.rows > p.cols {
		p.rows, p.cols, p.deep[0], p.deep[1] = p.cols, p.rows, p.deep[1], p.deep[0]
	}
	return p
}

// workspace returns the bytes that the partial sums of some slices take.
func (p *problem) workspace(slices int) int { return slices * p.batches * p.rows * p.cols * p.size }

// A machine prices what a thread does on a class of adapter, in multiply-adds.
type machine struct {
	cores     int     // each runs whole workgroups
	resident  int     // threads that it takes to keep a core busy
	registers int     // sums that a thread can hold before they spill
	global    float64 // a value loaded from a buffer, most often out of a cache
	shared    float64 // a value loaded from workgroup memory
	stream    float64 // a value moved to or from main memory
	barrier   float64
	dispatch  float64 // one more dispatch, for each thread that could have run meanwhile
	compile   float64 // one run's share of compiling an unrolled sum
	coalesces bool    // whether neighbouring threads must read neighbouring memory
}

// The hardware rows follow published GPU designs rather than measurements: a
// mid-range card holds some tens of thousands of threads, and an integrated GPU
// has a smaller register file, which 8×8 sums and their operands overflow. On a
// software adapter every load is a loop over SIMD lanes, whichever the memory,
// and spilled sums cost little beside that. There a large tile takes half a
// second to compile, which a product of microseconds would seldom earn back.
var machines = map[backend.Class]machine{
	backend.Discrete:   {cores: 48, resident: 512, registers: 64, global: 8, shared: 1, stream: 64, barrier: 20, dispatch: 4000, coalesces: true},
	backend.Integrated: {cores: 12, resident: 512, registers: 64, global: 8, shared: 1, stream: 64, barrier: 20, dispatch: 3000, coalesces: true},
	backend.Software:   {cores: 2, resident: 8, registers: 256, global: 16, shared: 16, stream: 32, barrier: 300, dispatch: 20000, compile: 10000},
}

func (c *Caps) machine() machine {
	if m, ok := machines[c.Class]; ok {
		return m
	}
	return machines[backend.Integrated]
}

// cost estimates how long an algorithm takes: a thread's work, times the threads.
func (m *machine) cost(a algorithm, p problem) float64 {
	p = p.facing(a.design)
	tiles := p.batches * a.slices * intmath.CeilDiv(p.rows, a.tileRows()) * intmath.CeilDiv(p.cols, a.tileCols())
	turns := intmath.CeilDiv(intmath.CeilDiv(p.depth, a.slices), a.traits().step)
	ends := m.global*float64(4+2*a.rows*a.cols) + m.barrier*float64(bits.Len(uint(a.lanes-1)))
	cost := (float64(turns)*a.family.turnCost(a.design, m, &p) + ends) * m.threads(tiles, a.team())
	cost += m.compile * float64(max(a.rows*a.cols, 16))
	if a.slices > 1 {
		cost += m.secondPass(p.workspace(a.slices) / 4)
	}
	return cost
}

// threads returns how many threads some teams keep the adapter from: their own or,
// if those are too few to fill it, all that could have run. Half the cores are
// taken to idle during the last workgroups.
func (m *machine) threads(teams, team int) float64 {
	return float64(max(teams*team, m.cores*max(m.resident, team)) + m.cores*team/2)
}

// secondPass prices storing some partial sums, and a dispatch that adds them up.
func (m *machine) secondPass(values int) float64 {
	return m.dispatch*float64(m.cores*m.resident) + 2*m.stream*float64(values)
}

// arithmetic prices a thread's multiply-adds for one step of the depth.
func (m *machine) arithmetic(d *design, p *problem) float64 {
	sums := d.rows * d.cols
	spill := float64(sums*p.size/4) / float64(m.registers)
	return float64(sums) * max(spill, 1)
}

// staging prices a thread's share of copying one step into workgroup memory, and
// its reads from there, which cost some multiple of the best.
func (m *machine) staging(d *design, multiple float64) float64 {
	fetched := float64(d.tileRows()+d.tileCols()) / float64(d.team())
	return (m.global+m.shared)*fetched + multiple*m.shared*float64(d.rows+d.cols)
}

// scatter returns how much more a matvec's loads cost where too few neighbouring
// threads read neighbouring memory. Eight of them fill a cache line.
func (m *machine) scatter(d *design, deep bool) float64 {
	if !m.coalesces {
		return 1
	}
	adjacent := d.lanes
	if !deep {
		adjacent = d.across
		if d.team() == 1 {
			adjacent = 32 / d.cols
		}
	}
	return min(max(8/float64(adjacent), 1), 4)
}

// suits reports whether a design is worth a tuner's time: whether the problem
// fills over a quarter of each short side of its tile, and over half of a long one.
func (d *design) suits(p problem) bool {
	p = p.facing(d)
	fills := func(tile, size int) bool { return tile <= 4 || tile < 2*size || tile <= 32 && tile < 4*size }
	switch t := d.traits(); {
	case p.vectors && d.tileRows() > 1:
		return false
	case t.baseline:
		return true
	case t.vector:
		const maxRows = 8 // each tile of rows reads the whole matrix again
		return p.rows <= maxRows*d.rows && fills(d.tileCols(), p.cols) && fills(t.step, p.depth)
	default:
		return fills(d.tileRows(), p.rows) && fills(d.tileCols(), p.cols)
	}
}

// maxWorkspace bounds the bytes of partial sums that are kept only to fill an adapter.
const maxWorkspace = 8 << 20

// canSplit reports whether slices of the depth could pay for their workspace.
func (p *problem) canSplit(slices int, caps *Caps) bool {
	const minDepth = 128
	return p.sliceable && slices <= min(p.depth/minDepth, caps.MaxWorkgroups) &&
		p.workspace(slices) <= min(maxWorkspace, caps.MaxBinding/2)
}

// rank returns the algorithms worth trying, best guess first: each design that
// suits the problem, and the most promising split-K of each family.
func rank(p problem, caps *Caps) []algorithm {
	type guess struct {
		algorithm
		cost float64
	}
	var guesses []guess
	m := caps.machine()
	for i := range p.designs {
		d := &p.designs[i]
		if d.lacks(caps, p.size) != "" || !d.suits(p) || caps.compilesSlowly(d.rows*d.cols, d.traits().sharedSums*p.size) {
			continue
		}
		for n := 1; n == 1 || n <= maxSlices && !d.traits().baseline && p.canSplit(n, caps); n *= 2 {
			guesses = append(guesses, guess{algorithm{d, n}, m.cost(algorithm{d, n}, p)})
		}
	}
	slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(a.cost, b.cost) })
	var ranked []algorithm
	for _, g := range guesses {
		if g.slices == 1 || !slices.ContainsFunc(ranked, func(a algorithm) bool { return a.slices > 1 && a.traits().file == g.traits().file }) {
			ranked = append(ranked, g.algorithm)
		}
	}
	return ranked
}
