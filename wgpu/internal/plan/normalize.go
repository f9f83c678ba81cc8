package plan

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// maxRowSteps bounds the steps of one thread through a row. It trades rounding
// error and idle cores against the extra passes of a decomposition.
const maxRowSteps = 1 << 10

func (b *builder) softmax(kind ir.Softmax) {
	b.wholeRows("softmax", []string{"x"}, func(k *kernel, c crew) {
		k.set("LOG", kind.Log)
		c.fold(k, "higher", "signed_"+b.out[0].DType.String(), b.forF32("subgroupMax"))
	})
}

func (b *builder) norm(kind ir.Norm) {
	names := []string{"x"}
	if kind.Weight {
		names = append(names, "weight")
	}
	if kind.Bias {
		names = append(names, "bias")
	}
	b.wholeRows("norm", names, func(k *kernel, _ crew) {
		k.set("CENTER", kind.Center)
		k.set("WEIGHT", kind.Weight)
		k.set("BIAS", kind.Bias)
		k.set("EPSILON", k.constant("epsilon", b.out[0].DType, math.Float64bits(kind.Eps)))
	})
}

// forF32 returns a subgroup function if the op is on f32: no feature promises
// them for 64 bits.
func (b *builder) forF32(builtin string) string {
	if b.out[0].DType == dtype.F32 {
		return builtin
	}
	return ""
}

// wholeRows runs a template in which each team takes a whole row of the op's
// inputs, which have the given names, and of its output.
func (b *builder) wholeRows(file string, names []string, declare func(*kernel, crew)) {
	t := b.out[0].DType
	b.needArithmetic(t)
	views := append(b.in, b.out[0])
	mergeRows(views)
	lanes := b.lanes(-1, views...)
	c := b.rowCrew(&views[0], lanes)
	grain, rowsEach := rowGrain(views[0].Rank, 0), b.rowsEach(c, views)
	if rowsEach > 1 {
		grain[0] = rowsEach
	}
	s := space{views[0].Shape(), grain, func(x box) demand {
		parts := x.ofAll(views)
		return demand{views: parts, work: 4 * int64(parts[0].Len()), groups: c.groups(parts[0].rows()/rowsEach, c.span)}
	}}
	boxes := b.split(s)
	if boxes == nil || c.span > c.team*lanes*maxRowSteps {
		b.fail(backend.ErrDecompose)
		return
	}
	var vars wgsl.Vars
	vars.Set("T", t.String())
	vars.Set("LANES", lanes)
	vars.Set("INPUTS", names)
	for _, x := range boxes {
		d, k := s.demand(x), b.kernel(file, file)
		k.set("T", t.String())
		k.set("LANES", lanes)
		k.include("row", vars)
		k.set("ROWS", rowsEach)
		c.declare(k, d.views[0].rows()/rowsEach, c.span)
		c.fold(k, "add", t.String(), b.forF32("subgroupAdd"))
		declare(k, c)
		for i, name := range names {
			k.input(name, d.views[i], lanes, views[0].rowCoords()...)
		}
		k.output("out", d.views[len(names)], lanes, views[0].rowCoords()...)
		k.run(d.groups, d.work)
	}
}

// rowsEach returns how many rows a thread takes: 4 if that saves loads of inputs
// that all rows share. Only a software adapter pays much for a cached load, and
// has threads to spare.
func (b *builder) rowsEach(c crew, views []view) int {
	const minRows = 256 // leaves a workgroup for each of a few cores
	x, shared := views[0], views[1:len(views)-1]
	if !b.caps.software() || c.team > 1 || x.Rank != 2 || x.Dims[0] < minRows || x.Dims[0]%4 != 0 || len(shared) == 0 {
		return 1
	}
	if b.reach(0, views...) < 5 || slices.ContainsFunc(shared, func(v view) bool { return v.Strides[0] != 0 }) {
		return 1
	}
	return 4
}

// rowCrew forms teams even where threads would rather work alone, if rows are
// too long for one thread or too few to fill a workgroup.
func (b *builder) rowCrew(x *view, lanes int) crew {
	const worthATeam = 64 // steps that pay for a member's barriers
	steps := x.Dim(-1) / lanes
	c := b.crew(steps, lieAcross(x, 1))
	c.span = x.Dim(-1)
	for c.team < c.threads && (steps > c.team*maxRowSteps || steps > 2*c.team*worthATeam && x.rows()*c.team < c.threads) {
		c.team *= 2
	}
	return c
}
