package plan

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// maxStreamSteps bounds the steps of one thread through a row that it streams.
// It trades rounding error and idle cores against the extra passes of a
// decomposition.
const maxStreamSteps = 1 << 10

// maxHeld bounds the elements of a row that one thread holds in registers. It
// trades occupancy against the length of row that is read only once.
const maxHeld = 32

// A normalization is a Softmax or a Norm: it finds a few statistics of each
// row, and then maps the row's elements with them.
type normalization struct {
	*builder
	name       string   // of the op and of its templates
	inputs     []string // the shader's names for them
	statistics int      // how many numbers sum up a part of a row

	// declare gives a kernel what is particular to the kind. The kernel computes
	// on packs of the given width.
	declare func(k *kernel, teams teamLayout, pack int)

	passes  string // a template that its streaming kernel includes, if any
	centers bool   // that template's CENTER

	views  []view // the inputs, then the output
	lanes  int    // elements in one load
	across bool   // neighbouring rows are closer in memory than neighbouring columns
}

func (b *builder) softmax(kind ir.Softmax) *normalization {
	t := b.out[0].DType.String()
	return b.newNormalization("softmax", []string{"x"}, 2, func(k *kernel, teams teamLayout, pack int) {
		var vars wgsl.Vars
		vars.Set("T", t)
		vars.Set("PACK", pack)
		vars.Set("LOG", kind.Log)
		k.include("softmax_terms", vars)
		k.set("LOG", kind.Log)
		teams.declareFold(k, "higher", "signed_"+t)
	})
}

func (b *builder) norm(kind ir.Norm) *normalization {
	inputs := []string{"x"}
	if kind.Weight {
		inputs = append(inputs, "weight")
	}
	if kind.Bias {
		inputs = append(inputs, "bias")
	}
	return b.newNorm("norm", kind, inputs)
}

func (b *builder) newNorm(name string, kind ir.Norm, inputs []string) *normalization {
	statistics := 1
	if kind.Center {
		statistics = 3
	}
	n := b.newNormalization(name, inputs, statistics, func(k *kernel, _ teamLayout, _ int) {
		var vars wgsl.Vars
		vars.Set("T", b.out[0].DType.String())
		vars.Set("CENTER", kind.Center)
		vars.Set("EPSILON", k.constant("epsilon", b.out[0].DType, math.Float64bits(kind.Eps)))
		k.include("norm_terms", vars)
		k.set("CENTER", kind.Center)
		k.set("WEIGHT", kind.Weight)
		k.set("BIAS", kind.Bias)
	})
	n.passes, n.centers = "norm_passes", kind.Center
	return n
}

func (b *builder) newNormalization(name string, inputs []string, statistics int, declare func(*kernel, teamLayout, int)) *normalization {
	views := append(slices.Clone(b.in), b.out[0])
	mergeRows(views)
	return &normalization{
		builder: b, name: name, inputs: inputs, statistics: statistics, declare: declare,
		views: views, lanes: b.lanes(-1, views...), across: lieAcross(&views[0], 1),
	}
}

func (n *normalization) shape() (rows, cols int) { return n.views[0].rows(), n.views[0].Dim(-1) }

func (n *normalization) lowering() lowering {
	return lowering{lower: n.lower, algorithms: n.algorithms}
}

// lower adds the op's dispatches to the plan.
func (n *normalization) lower() {
	n.needArithmetic(n.out[0].DType)
	if a := n.chooseRowAlgorithm(n.guess()); a.stream {
		teams := n.teams(a.team, n.across)
		n.stream(teams, n.rowsPerThread(teams))
	} else {
		n.hold(n.teams(a.team, n.across), a.parts)
	}
}

// algorithms names the ways to run the op, best guess first.
func (n *normalization) algorithms() []string {
	guess := n.guess()
	if n.caps.software() {
		return rowAlgorithmNames(guess, streaming(softwareWorkgroup), naiveRows)
	}
	_, cols := n.shape()
	return rowAlgorithmNames(append(guess.neighbours(intmath.CeilDiv(cols, 4), n.largestTeam()), streaming(guess.team), naiveRows)...)
}

// guess returns the default algorithm. A GPU holds a row in registers if
// one team can. A longer row takes two dispatches anyway, so its parts are made
// short enough to fill the device.
func (n *normalization) guess() rowAlgorithm {
	if n.caps.software() {
		return n.softwareGuess()
	}
	rows, cols := n.shape()
	a := rowAlgorithm{team: n.teamFor(rows, intmath.CeilDiv(cols, 4), n.across), parts: 1}
	if n.across {
		// Larger teams leave a workgroup fewer adjacent rows, so its loads are
		// narrower. That beats reading twice, as long as they fill a 32-byte sector.
		const fewestRows = 8
		a.team = max(a.team, min(ceilPow2(intmath.CeilDiv(cols, maxHeld)), n.largestTeam()/fewestRows))
	}
	for a.team < n.largestTeam() && intmath.CeilDiv(cols, a.team*maxHeld) > a.team*maxHeld {
		a.team *= 2 // until a team can fold the statistics of all the parts
	}
	if cols > a.team*maxHeld {
		fewest, most := intmath.CeilDiv(cols, a.team*maxHeld/2), intmath.CeilDiv(cols, a.team*4)
		a.parts = ceilPow2(max(fewest, min(most, a.team, n.caps.busyThreads()/a.team/rows)))
	}
	return a
}

// softwareGuess leaves threads to work alone, unless rows are too long for one
// thread or too few to fill a workgroup.
func (n *normalization) softwareGuess() rowAlgorithm {
	const worthATeam = 64 // steps that pay for a member's barriers
	rows, cols := n.shape()
	team, steps := 1, cols/n.lanes
	for team < softwareWorkgroup && (steps > team*maxStreamSteps || steps > 2*team*worthATeam && rows*team < softwareWorkgroup) {
		team *= 2
	}
	return streaming(team)
}

// stream plans kernels in which a team loops over a whole row several times.
func (n *normalization) stream(teams teamLayout, rowsEach int) {
	_, teams.span = n.shape()
	if teams.span > teams.size*n.lanes*maxStreamSteps {
		n.fail(backend.ErrDecompose)
		return
	}
	n.eachBox(teams, rowsEach, 0, func(d demand) {
		k := n.start("stream", teams, d.views[0].rows()/rowsEach, n.lanes)
		k.set("ROWS", rowsEach)
		n.bindOperands(k, d.views)
		k.run(d.groups, d.work)
	})
}

// hold plans kernels in which a team keeps its part of a row in registers. A
// row of several parts takes two dispatches: one for the statistics of each
// part, and one in which every team merges those of its row, and writes.
func (n *normalization) hold(teams teamLayout, parts int) {
	_, cols := n.shape()
	capacity, packSpan := teams.size*maxHeld, teams.size*4
	teams.span = min(capacity, intmath.RoundUp(intmath.CeilDiv(cols, min(parts, capacity)), packSpan))
	if parts = teams.parts(cols); parts > capacity { // merging would cost more than the row itself
		n.fail(backend.ErrDecompose)
		return
	}
	start := func(pass string, x view) *kernel {
		k := n.start("held", teams, x.rows(), 4)
		k.set("PACKS", roundPacks(teams.span/packSpan))
		k.set("PASS", pass)
		return k
	}
	if parts == 1 {
		n.eachBox(teams, 1, 0, func(d demand) {
			k := start("whole", d.views[0])
			n.bindOperands(k, d.views)
			k.run(d.groups, d.work)
		})
		return
	}
	n.eachBox(teams, 1, parts*n.statistics, func(d demand) {
		defer n.reuseScratch(n.inUse)
		x := d.views[0]
		summaries := n.scratch(x.DType, x.rows()*parts*n.statistics)
		k := start("summarize", x)
		k.input("x", x, n.lanes, x.rowCoords()...)
		k.output("summaries", summaries, 1, coord{"at", 1})
		k.run(d.groups, d.work/2)

		k = start("finish", x)
		k.input("summaries", summaries, 1, coord{"at", 1})
		n.bindOperands(k, d.views)
		k.run(d.groups, d.work)
	})
}

// roundPacks rounds a thread's packs up to 1, 2, 3, 4, 6 or 8. Each count is
// another shader, and these fit rows such as 768 and 1024 exactly.
func roundPacks(n int) int {
	if n <= 4 {
		return n
	}
	return intmath.RoundUp(n, 2)
}

// eachBox cuts the op between rows, and calls dispatch for each box. A box fits
// one dispatch, and its rows' scratch fits one binding.
func (n *normalization) eachBox(teams teamLayout, rowsEach, scratchPerRow int, dispatch func(demand)) {
	grain := rowGrain(n.views[0].Rank, 0)
	if rowsEach > 1 {
		grain[0] = rowsEach
	}
	s := space{n.views[0].Shape(), grain, func(x box) demand {
		views := x.ofAll(n.views)
		first := views[0]
		if scratchPerRow > 0 {
			views = append(views, first.with(layout.Dense(first.rows()*scratchPerRow)))
		}
		return demand{views: views, work: 4 * int64(first.Len()), groups: teams.groups(first.rows()/rowsEach, first.Dim(-1))}
	}}
	boxes := n.split(s)
	if boxes == nil {
		n.fail(backend.ErrDecompose)
	}
	for _, x := range boxes {
		dispatch(s.demand(x))
	}
}

// start begins a dispatch of the op's template in a style: stream or held.
func (n *normalization) start(style string, teams teamLayout, rows, pack int) *kernel {
	t := n.out[0].DType.String()
	k := n.kernel(n.name, n.name+"_"+style)
	k.set("T", t)
	k.set("LANES", n.lanes)
	vars := teams.vars()
	vars.Set("T", t)
	vars.Set("LANES", n.lanes)
	vars.Set("INPUTS", n.inputs)
	vars.Set("STATISTICS", n.statistics)
	k.include("row_"+style, vars)
	if style == "stream" && n.passes != "" {
		vars.Set("BLOCK", sumBlock)
		vars.Set("CENTER", n.centers)
		k.include(n.passes, vars)
	}
	teams.declare(k, rows, n.views[0].Dim(-1))
	teams.declareFold(k, "add", t)
	n.declare(k, teams, pack)
	return k
}

func (n *normalization) bindOperands(k *kernel, views []view) {
	for i, name := range n.inputs {
		k.input(name, views[i], n.lanes, views[0].rowCoords()...)
	}
	k.output("out", views[len(n.inputs)], n.lanes, views[0].rowCoords()...)
}

// rowsPerThread returns how many rows a streaming thread takes: 4 if that saves
// loads of inputs that all rows share. Only a software adapter pays much for a
// cached load, and has threads to spare.
func (n *normalization) rowsPerThread(teams teamLayout) int {
	const minRows = 256 // leaves a workgroup for each of a few cores
	x, shared := n.views[0], n.views[1:len(n.inputs)]
	if !n.caps.software() || teams.size > 1 || x.Rank != 2 || x.Dims[0] < minRows || x.Dims[0]%4 != 0 || len(shared) == 0 {
		return 1
	}
	if n.reach(0, n.views...) < 5 || slices.ContainsFunc(shared, func(v view) bool { return v.Strides[0] != 0 }) {
		return 1
	}
	return 4
}
