package plan

import "github.com/weftgpu/weft/internal/kernels/wgsl"

// sumBlock is how many steps a thread folds before it adds them to its total.
// Near the square root of the most steps, it makes the rounding error least.
const sumBlock = 16

// softwareCrew is the workgroup size on a software adapter. A core takes whole
// workgroups, so it is the least that fills the widest SIMD unit.
const softwareCrew = 16

// A crew shares rows among teams of threads, as shaders/place.wgsl works out.
// Each team takes one part of a row.
type crew struct {
	threads int  // in a workgroup
	team    int  // threads in a team: a power of two
	span    int  // columns in a part
	across  bool // neighbouring rows are closer in memory than neighbouring columns
}

// crew picks teams for rows of some steps each. On hardware a team is as large
// as leaves each member a few steps, so that loads coalesce; if rows lie side by
// side, lone threads already do that. On software, threads work alone.
func (b *builder) crew(steps int, across bool) crew {
	const stepsEach = 4 // trades loads in flight against the cost of a team's fold
	c := crew{threads: b.threads(), team: 1, across: across}
	if b.caps.software() {
		c.threads = softwareCrew
		return c
	}
	for !across && c.team < c.threads && c.team*stepsEach < steps {
		c.team *= 2
	}
	return c
}

// busyThreads returns how many threads it takes to keep the adapter busy.
func (c *Caps) busyThreads() int {
	if c.software() {
		return 1 << 10
	}
	return 1 << 16
}

// lieAcross reports whether the rows of v, counted by the axis before its last
// cols axes, are closer in memory than its columns.
func lieAcross(v *view, cols int) bool {
	if v.Rank <= cols || v.Dim(-cols-1) == 1 {
		return false
	}
	row := abs(v.Stride(-cols - 1))
	return row != 0 && row < abs(v.Stride(-1))
}

func (c crew) groups(rows, cols int) int {
	return ceilDiv(rows*ceilDiv(cols, c.span)*c.team, c.threads)
}

// declare tells a kernel of the crew.
func (c crew) declare(k *kernel, rows, cols int) {
	team := "1u" // known to the compiler, so that it sees lone threads keep in step
	if c.team > 1 {
		team = k.param("team", c.team)
	}
	vars := wgsl.Vars{{Name: "TEAM", Value: team}}
	vars.Set("ACROSS", c.across)
	k.include("place", vars)
	k.set("TEAM", team)
	k.set("THREADS", c.threads)
	k.set("BLOCK", sumBlock)
	k.set("TEAMS", c.method(false))
	k.param("rows", rows)
	k.param("cols", cols)
	k.param("span", c.span)
	k.param("parts", ceilDiv(cols, c.span))
}

// fold gives the shader team_f, which folds values of a type with its function
// f. The builtin, if any, is the subgroup function that does the same.
func (c crew) fold(k *kernel, f, wgslType, builtin string) {
	method := c.method(k.caps.Subgroups && builtin != "")
	if method == "subgroup" {
		k.useSubgroups()
	}
	vars := wgsl.Vars{{Name: "F", Value: f}, {Name: "T", Value: wgslType}, {Name: "BUILTIN", Value: builtin}}
	vars.Set("TEAMS", method)
	vars.Set("THREADS", c.threads)
	k.include("team", vars)
}

func (c crew) method(subgroups bool) string {
	switch {
	case c.team == 1:
		return "alone"
	case c.team == c.threads && subgroups:
		return "subgroup"
	default:
		return "tree"
	}
}
