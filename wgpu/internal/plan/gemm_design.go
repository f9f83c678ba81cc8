package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A family is a template of matrix kernels, named by its file.
type family string

const (
	naiveFamily    family = "gemm_naive"
	tiledFamily    family = "gemm_tiled"
	sharedFamily   family = "gemm_shared"
	registerFamily family = "gemm_register"
	subgroupFamily family = "gemm_subgroup"
	matvecFamily   family = "matvec"
)

// A design is one member of a family.
type design struct {
	name   string // kept for good: tuning caches store it
	family family

	rows, cols   int // outputs of one thread
	down, across int // threads that work together, along the rows and the columns
	lanes        int // and along the depth
}

// designs lists every matrix kernel. A shared tile needs as many threads as its
// rows and columns add up to, since each thread fetches one block.
var designs = []design{
	{"shared-128x128", sharedFamily, 8, 8, 16, 16, 1},
	{"shared-64x64", sharedFamily, 8, 4, 8, 16, 1},
	{"shared-32x32", sharedFamily, 4, 4, 8, 8, 1},

	{"subgroup-32x64", subgroupFamily, 32, 8, 1, 8, 1},

	{"register-16x16", registerFamily, 16, 16, 1, 1, 1},
	{"register-8x8", registerFamily, 8, 8, 1, 1, 1},
	{"register-4x16", registerFamily, 4, 16, 1, 1, 1},
	{"register-16x4", registerFamily, 16, 4, 1, 1, 1},
	{"register-4x4", registerFamily, 4, 4, 1, 1, 1},

	// These are named for the rows and columns of the matrix that one step reads.
	{"matvec-4x1024", matvecFamily, 1, 4, 1, 1, 256},
	{"matvec-4x256", matvecFamily, 1, 4, 1, 1, 64},
	{"matvec-16x64", matvecFamily, 1, 4, 1, 4, 16},
	{"matvec-32x128", matvecFamily, 1, 4, 1, 8, 32},
	{"matvec-16x4", matvecFamily, 1, 16, 1, 1, 1},
	{"matvec-4x4", matvecFamily, 1, 4, 1, 1, 1},

	{ir.Tiled, tiledFamily, 4, 4, 16, 16, 1},
	{ir.Naive, naiveFamily, 1, 1, 1, 1, 1},
}

// stageDepth is how many steps the shared and tiled kernels stage at a time.
const stageDepth = 16

func (d *design) tileRows() int { return d.rows * d.down }
func (d *design) tileCols() int { return d.cols * d.across }

// team returns how many threads work on one tile.
func (d *design) team() int { return d.down * d.across * d.lanes }

// step returns how much of the depth one turn of a team's main loop takes.
func (d *design) step() int {
	switch d.family {
	case naiveFamily:
		return 1
	case tiledFamily, sharedFamily:
		return stageDepth
	default:
		return 4 * d.lanes
	}
}

// loop returns how many loop iterations a thread needs for some depth.
func (d *design) loop(depth int) int {
	turns := ceilDiv(depth, d.step())
	switch d.family {
	case tiledFamily:
		return turns * (stageDepth + 7)
	case sharedFamily:
		return turns * (stageDepth/4 + 2)
	default:
		return turns
	}
}

// threads returns the size of a workgroup. Where threads work alone, small
// groups let a software adapter spread even a small product over its cores.
func (d *design) threads(caps *Caps) int {
	switch {
	case d.team() > 1:
		return d.team()
	case caps.software() && d.family != naiveFamily:
		return min(8, caps.MaxInvocations)
	default:
		return min(64, caps.MaxInvocations)
	}
}

// sharedSums returns how many sums' worth of workgroup memory d declares.
func (d *design) sharedSums() int {
	const skew, leaders = 32, 8
	switch {
	case d.family == tiledFamily:
		return (d.tileRows() + d.tileCols()) * stageDepth
	case d.family == sharedFamily:
		return (d.tileRows()+d.tileCols())*stageDepth + skew
	case d.lanes > 1:
		return d.team()*d.cols + leaders
	default:
		return 0
	}
}

// lacks names what an adapter is short of to run d on sums of a size in bytes.
// It returns "" if d can run.
func (d *design) lacks(caps *Caps, size int) string {
	switch {
	case d.family == subgroupFamily && !caps.subgroupsOf(size):
		return "subgroups and 32-bit sums"
	case d.threads(caps) > caps.MaxInvocations:
		return "more threads in a workgroup"
	case d.sharedSums()*size > caps.MaxSharedMemory:
		return "more workgroup memory"
	default:
		return ""
	}
}

// subgroupsOf reports whether subgroups can pass values of a size in bytes. For
// 64-bit ones that takes a further feature.
func (c *Caps) subgroupsOf(size int) bool { return c.Subgroups && size == 4 }

// An algorithm is a design, run on some slices of the depth side by side.
type algorithm struct {
	*design
	slices int
}

const (
	splitMark = "-split"
	maxSlices = 64
)

func (a algorithm) String() string {
	if a.slices == 1 {
		return a.name
	}
	return a.name + splitMark + strconv.Itoa(a.slices)
}

// parseAlgorithm is the inverse of String.
func parseAlgorithm(text string) (algorithm, error) {
	name, count, _ := strings.Cut(text, splitMark)
	if i := slices.IndexFunc(designs, func(d design) bool { return d.name == name }); i >= 0 {
		n, _ := strconv.Atoi(count)
		if a := (algorithm{&designs[i], min(max(n, 1), maxSlices)}); a.String() == text {
			return a, nil
		}
	}
	return algorithm{}, fmt.Errorf("algorithm %q is %w", text, backend.ErrUnsupported)
}
