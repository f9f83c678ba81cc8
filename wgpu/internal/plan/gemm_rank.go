package plan

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
)

// A problem is what the ranking knows of a contraction.
type problem struct {
	batches, rows, cols, depth int

	size      int     // of a sum, in bytes
	deep      [2]bool // for a and b: whether memory runs along the depth
	sliceable bool
}

func (c *contraction) problem() problem {
	a, b := c.factor(slotA), c.factor(slotB)
	return problem{
		batches: c.size(batchRole), rows: c.size(rowRole), cols: c.size(colRole), depth: c.size(depthRole),
		size: c.sumType().Size(), deep: [2]bool{a.deep(), b.deep()}, sliceable: c.sliceable(),
	}
}

// facing returns p as a design sees it: a matvec's vector is the shorter side.
func (p problem) facing(d *design) problem {
	if d.family == matvecFamily && p.rows > p.cols {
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
	backend.Integrated: {cores: 12, resident: 512, registers: 40, global: 8, shared: 1, stream: 64, barrier: 20, dispatch: 3000, coalesces: true},
	backend.Software:   {cores: 2, resident: 8, registers: 256, global: 16, shared: 16, stream: 32, barrier: 300, dispatch: 20000, compile: 10000},
}

func (c *Caps) machine() machine {
	if m, ok := machines[c.Class]; ok {
		return m
	}
	return machines[backend.Integrated]
}

// cost estimates how long an algorithm takes: a thread's work, times the threads
// that run or, if they are too few to fill the adapter, that could have. Half
// the cores are taken to idle during the last workgroups.
func (m *machine) cost(a algorithm, p problem) float64 {
	p = p.facing(a.design)
	tiles := p.batches * a.slices * ceilDiv(p.rows, a.tileRows()) * ceilDiv(p.cols, a.tileCols())
	turns := ceilDiv(ceilDiv(p.depth, a.slices), a.step())
	ends := m.global*float64(4+2*a.rows*a.cols) + m.barrier*float64(bits.Len(uint(a.lanes-1)))
	threads := max(tiles*a.team(), m.cores*max(m.resident, a.team())) + m.cores*a.team()/2
	cost := (float64(turns)*m.turn(a.design, &p) + ends) * float64(threads)
	cost += m.compile * float64(max(a.rows*a.cols, 16))
	if a.slices > 1 {
		cost += m.dispatch*float64(m.cores*m.resident) + 2*m.stream*float64(p.workspace(a.slices)/4)
	}
	return cost
}

// turn prices one turn of a thread's main loop.
func (m *machine) turn(d *design, p *problem) float64 {
	steps, operands := float64(d.step()/d.lanes), float64(d.rows+d.cols)
	sums := float64(d.rows * d.cols)
	if words := d.rows * d.cols * p.size / 4; words > m.registers {
		sums *= float64(words) / float64(m.registers)
	}
	switch d.family {
	case sharedFamily, tiledFamily:
		fetched := float64(d.tileRows()+d.tileCols()) / float64(d.team())
		if d.family == tiledFamily {
			operands *= 2 // it reads scalars
		}
		return steps*(sums+m.shared*operands+(m.global+m.shared)*fetched) + 2*m.barrier
	case subgroupFamily:
		operands -= float64(d.rows) * 3 / 4
		sums += 2 * float64(d.rows) // passing them round
	case matvecFamily:
		return steps * (sums + m.global*operands*m.scatter(d, p.deep[1]))
	case naiveFamily:
		if m.coalesces {
			operands *= 4 // each scalar is a wait for memory
		}
	}
	return steps * (sums + m.global*operands)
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
	switch d.family {
	case naiveFamily, tiledFamily:
		return true
	case matvecFamily:
		const maxRows = 8 // each row reads the whole matrix again
		return p.rows <= maxRows && fills(d.tileCols(), p.cols) && fills(d.step(), p.depth)
	default:
		return fills(d.tileRows(), p.rows) && fills(d.tileCols(), p.cols)
	}
}

// canSplit reports whether slices of the depth could pay for their workspace.
func (p *problem) canSplit(slices int, caps *Caps) bool {
	const minDepth, maxWorkspace = 128, 8 << 20
	return p.sliceable && slices <= min(p.depth/minDepth, caps.MaxWorkgroups) &&
		p.workspace(slices) <= min(maxWorkspace, caps.MaxBinding/2)
}

// rank returns the algorithms of some families, or of all, best guess first:
// each design that suits the problem, and the most promising split-K of each
// family.
func rank(p problem, caps *Caps, families ...family) []algorithm {
	type guess struct {
		algorithm
		cost float64
	}
	var guesses []guess
	m := caps.machine()
	for i := range designs {
		d := &designs[i]
		if d.lacks(caps, p.size) != "" || !d.suits(p) || len(families) > 0 && !slices.Contains(families, d.family) {
			continue
		}
		plain := d.family == naiveFamily || d.family == tiledFamily
		for n := 1; n == 1 || n <= maxSlices && !plain && p.canSplit(n, caps); n *= 2 {
			guesses = append(guesses, guess{algorithm{d, n}, m.cost(algorithm{d, n}, p)})
		}
	}
	slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(a.cost, b.cost) })
	var ranked []algorithm
	for _, g := range guesses {
		if g.slices == 1 || !slices.ContainsFunc(ranked, func(a algorithm) bool { return a.slices > 1 && a.family == g.family }) {
			ranked = append(ranked, g.algorithm)
		}
	}
	return ranked
}
