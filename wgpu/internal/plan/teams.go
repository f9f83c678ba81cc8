package plan

import (
	"math/bits"
	"strconv"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// sumBlock is how many steps a thread folds before it adds them to its total.
// Near the square root of the most steps, it makes the rounding error least.
const sumBlock = 16

// softwareWorkgroup is the workgroup size on a software adapter. A core takes
// whole workgroups, so it is the least that fills the widest SIMD unit.
const softwareWorkgroup = 16

// stepsPerMember is how many loads a team leaves each member before it grows.
// It trades loads in flight against the cost of the team's fold.
const stepsPerMember = 4

// coalescedRows is how many adjacent rows the threads of a workgroup should
// take together, if rows lie side by side, so that they use whole cache lines.
const coalescedRows = 16

// A teamLayout shares rows among teams of threads, as shaders/place.wgsl works
// out. A team lies within one workgroup, and takes one part of one row.
type teamLayout struct {
	threads int  // in a workgroup
	size    int  // threads in a team: a power of two
	span    int  // columns in a part
	across  bool // neighbouring rows are closer in memory than neighbouring columns
}

// teams returns a layout with teams of a size, or the largest that the adapter
// allows. The caller sets the span.
func (b *builder) teams(size int, across bool) teamLayout {
	t := teamLayout{threads: b.largestTeam(), across: across}
	t.size = min(size, t.threads)
	if b.caps.software() {
		t.threads = max(softwareWorkgroup, t.size)
	}
	return t
}

// largestTeam returns the size of a workgroup whose threads share memory. The
// time that FXC takes grows steeply with the size of workgroup arrays.
func (b *builder) largestTeam() int {
	if b.caps.FXC {
		return min(b.threads(), 128)
	}
	return b.threads()
}

// teamFor returns the team size that suits a GPU, for rows that take steps loads
// each. A team is as large as leaves each member a few loads, so that those of
// neighbouring threads coalesce. If rows lie side by side, lone threads already
// do that, and teams serve only to fill the device.
func (b *builder) teamFor(rows, steps int, across bool) int {
	most := b.largestTeam()
	if across {
		most = min(most/min(ceilPow2(rows), coalescedRows), b.caps.busyThreads()/rows)
	}
	return max(1, min(ceilPow2(intmath.CeilDiv(steps, stepsPerMember)), floorPow2(most)))
}

// busyThreads returns how many threads it takes to keep the largest adapters of
// a class busy. A smaller one loses little by running them in several waves.
func (c *Caps) busyThreads() int {
	switch c.Class {
	case backend.Software:
		return 1 << 10
	case backend.Discrete:
		return 1 << 18
	default:
		return 1 << 17
	}
}

// ceilPow2 and floorPow2 round to a power of two, which is at least 1.
func ceilPow2(n int) int  { return 1 << bits.Len(uint(max(n, 1)-1)) }
func floorPow2(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }

// lieAcross reports whether the rows of v, counted by the axis before its last
// cols axes, are closer in memory than its columns.
func lieAcross(v *view, cols int) bool {
	if v.Rank <= cols || v.Dim(-cols-1) == 1 {
		return false
	}
	row := abs(v.Stride(-cols - 1))
	return row != 0 && row < abs(v.Stride(-1))
}

// parts returns how many teams share a row.
func (t teamLayout) parts(cols int) int { return intmath.CeilDiv(cols, t.span) }

// groups returns how many workgroups cover some rows.
func (t teamLayout) groups(rows, cols int) int {
	return intmath.CeilDiv(rows*t.parts(cols)*t.size, t.threads)
}

// spacing returns how far apart the members of a team are in their workgroup.
// If rows lie side by side, neighbouring threads take neighbouring rows.
func (t teamLayout) spacing() int {
	if t.across && t.size > 1 {
		return t.threads / t.size
	}
	return 1
}

// vars returns the placeholders that describe the layout. Sizes are part of the
// source, so that a team's fold unrolls and a thread's place takes only shifts.
func (t teamLayout) vars() wgsl.Vars {
	var vars wgsl.Vars
	vars.Set("THREADS", t.threads)
	vars.Set("TEAM", strconv.Itoa(t.size)+"u")
	vars.Set("SPACING", strconv.Itoa(t.spacing())+"u")
	vars.Set("ALONE", t.size == 1)
	vars.Set("ACROSS", t.across)
	return vars
}

// declare gives a kernel the layout's placeholders and parameters, and place_of.
func (t teamLayout) declare(k *kernel, rows, cols int) {
	for _, v := range t.vars() {
		k.set(v.Name, v.Value)
	}
	k.include("place", t.vars())
	k.set("BLOCK", sumBlock)
	k.param("rows", rows)
	k.param("cols", cols)
	k.param("span", t.span)
	k.param("parts", t.parts(cols))
}

// declareFold gives a kernel team_f, which folds the members' values of a type
// with the kernel's function f.
func (t teamLayout) declareFold(k *kernel, f, wgslType string) {
	gatherers := 1 << (bits.TrailingZeros(uint(t.size)) / 2) // about √size
	vars := t.vars()
	vars.Set("F", f)
	vars.Set("T", wgslType)
	vars.Set("GATHERERS", gatherers)
	vars.Set("SHARE", t.size/gatherers)
	k.include("team", vars)
}
