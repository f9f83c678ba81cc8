package plan

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A design is one member of a family of matrix kernels.
type design struct {
	name   string // kept for good: tuning caches store it
	family family

	rows, cols   int // outputs of one thread
	down, across int // threads that work together, along the rows and the columns
	lanes        int // and along the depth
}

// designs lists every kernel for matrices of plain elements.
var designs = []design{
	{name: "shared-128x128", family: sharedFamily{stage: 16, buffers: 2}, rows: 8, cols: 8, down: 16, across: 16, lanes: 1},
	{name: "shared-64x64", family: sharedFamily{stage: 16, buffers: 1}, rows: 8, cols: 8, down: 8, across: 8, lanes: 1},
	{name: "shared-32x32", family: sharedFamily{stage: 32, buffers: 1}, rows: 4, cols: 4, down: 8, across: 8, lanes: 1},

	{name: "subgroup-32x64", family: subgroupFamily{}, rows: 32, cols: 8, down: 1, across: 8, lanes: 1},
	{name: "register-16x16", family: registerFamily{}, rows: 16, cols: 16, down: 1, across: 1, lanes: 1},
	{name: "register-8x8", family: registerFamily{}, rows: 8, cols: 8, down: 1, across: 1, lanes: 1},
	{name: "register-4x16", family: registerFamily{}, rows: 4, cols: 16, down: 1, across: 1, lanes: 1},
	{name: "register-16x4", family: registerFamily{}, rows: 16, cols: 4, down: 1, across: 1, lanes: 1},
	{name: "register-4x4", family: registerFamily{}, rows: 4, cols: 4, down: 1, across: 1, lanes: 1},

	// These are named for the rows and columns of the matrix that one step reads.
	{name: "matvec-4x1024", family: matvecFamily{unroll: 2}, rows: 1, cols: 4, down: 1, across: 1, lanes: 256},
	{name: "matvec-4x256", family: matvecFamily{unroll: 2}, rows: 1, cols: 4, down: 1, across: 1, lanes: 64},
	{name: "matvec-16x64", family: matvecFamily{unroll: 2}, rows: 1, cols: 4, down: 1, across: 4, lanes: 16},
	{name: "matvec-32x128", family: matvecFamily{unroll: 2}, rows: 1, cols: 4, down: 1, across: 8, lanes: 32},
	{name: "matvec-16x4", family: matvecFamily{unroll: 1}, rows: 1, cols: 16, down: 1, across: 1, lanes: 1},
	{name: "matvec-4x4", family: matvecFamily{unroll: 1}, rows: 1, cols: 4, down: 1, across: 1, lanes: 1},

	{name: ir.Tiled, family: tiledFamily{}, rows: 4, cols: 4, down: 16, across: 16, lanes: 1},
	{name: ir.Naive, family: naiveFamily{}, rows: 1, cols: 1, down: 1, across: 1, lanes: 1},
}

// depthGrain is what each slice of the depth is a multiple of. Every stage
// divides it, so only the last slice can end inside one.
const depthGrain = 32

func (d *design) traits() traits { return d.family.traits(d) }
func (d *design) tileRows() int  { return d.rows * d.down }
func (d *design) tileCols() int  { return d.cols * d.across }

// team returns how many threads work on one tile.
func (d *design) team() int { return d.down * d.across * d.lanes }

// loop returns how many loop iterations a thread needs for some depth.
func (d *design) loop(depth int) int {
	t := d.traits()
	return intmath.CeilDiv(depth, t.step) * (1 + t.loops)
}

// threads returns the size of a workgroup. Where threads work alone, small
// groups let a software adapter spread even a small product over its cores.
func (d *design) threads(caps *Caps) int {
	switch {
	case d.team() > 1:
		return d.team()
	case caps.software() && !d.traits().untiled:
		return min(8, caps.MaxInvocations)
	default:
		return min(64, caps.MaxInvocations)
	}
}

// lacks names what an adapter is short of to run d on sums of a size in bytes.
// It returns "" if d can run.
func (d *design) lacks(caps *Caps, size int) string {
	t := d.traits()
	if t.subgroups && !caps.subgroupsOf(size) {
		return "subgroups and 32-bit sums"
	}
	return caps.lacks(d.threads(caps), t.sharedSums*size)
}

// lacks names what an adapter is short of to run a workgroup of some threads and
// bytes of memory. It returns "" if it can.
func (c *Caps) lacks(threads, memory int) string {
	switch {
	case threads > c.MaxInvocations:
		return "more threads in a workgroup"
	case memory > c.MaxSharedMemory:
		return "more workgroup memory"
	default:
		return ""
	}
}

// compilesSlowly reports whether the compiler would take many seconds over a kernel
// with some sums for each thread and bytes of workgroup memory. Such a kernel runs
// only when it is named. docs/shader-report.md has FXC's times.
func (c *Caps) compilesSlowly(sums, memory int) bool {
	const mostSums, mostMemory = 64, 1100 // the latter is 64 vectors and a few flags
	return c.FXC && (sums > mostSums || memory > mostMemory)
}

// subgroupsOf reports whether subgroups can pass values of a size in bytes. For
// 64-bit ones that takes a further feature.
func (c *Caps) subgroupsOf(size int) bool { return c.Subgroups && size == 4 }

// An algorithm is a design, run on some slices of the depth side by side.
type algorithm struct {
	*design
	slices int
}

func (a algorithm) String() string { return splitName(a.name, a.slices) }

// parseAlgorithm is the inverse of String, for one of some designs.
func parseAlgorithm(text string, designs []design) (algorithm, error) {
	name, count := cutSplit(text)
	i := slices.IndexFunc(designs, func(d design) bool { return d.name == name })
	if i < 0 {
		return algorithm{}, unknownAlgorithm(text)
	}
	return algorithm{&designs[i], count}, nil
}
