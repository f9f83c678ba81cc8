package plan

import (
	"strconv"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
)

// matVecs multiplies by all the matrices in one dispatch if that fits, else by
// each in turn.
func (b *builder) matVecs() {
	parts, p := b.matVecsParts()
	a, ok := b.choose(p)
	if !ok {
		return
	}
	b.needArithmetic(parts[0].sumType())
	if a.traits().vector && a.slices == 1 && b.excess(b.demandOf(parts[0], a.design, parts[1:]...)) == 0 {
		b.multiply(a, parts[0], parts[1:]...)
		return
	}
	for _, c := range parts {
		b.contract(c, a)
	}
}

// matVecsParts returns a contraction for each matrix, and the problem of all
// the matrices stacked.
func (b *builder) matVecsParts() (parts []*contraction, p problem) {
	asRow := func(v view) view {
		l := layout.Layout{Offset: v.Offset}
		l.Push(1, 0)
		l.Push(v.Dims[0], v.Strides[0])
		return v.with(l)
	}
	cols := 0
	for i, out := range b.out {
		parts = append(parts, gemmContraction(asRow(out), bareSum(out.DType), asRow(b.in[0]), transposed(b.in[1+i])))
		cols += out.Len()
	}
	p = parts[0].problem()
	p.cols, p.vectors = cols, true
	return parts, p
}

// matvec gives shaders/matvec.wgsl its vector, matrices and outputs, and returns
// how many columns they span together.
func (k *kernel) matvec(d *design, parts []*contraction) (cols int) {
	first, more := parts[0], parts[1:]
	k.factors(first)
	subgroups := k.caps.subgroupsOf(first.sumType().Size()) && d.lanes > 1 && d.across == 1
	if subgroups {
		k.useSubgroups()
	}
	k.set("SUBGROUPS", subgroups)
	k.set("ENCODED", first.encoding != nil)
	k.set("LANES", d.lanes)

	names := []string{"b"}
	cols = first.size(colRole)
	k.sink("d", first.sink(), k.param("d_cols", cols))
	for i, c := range more {
		suffix := "_" + strconv.Itoa(i+1)
		start := intmath.RoundUp(cols, d.tileCols())
		cols = start + c.size(colRole)
		names = append(names, "b"+suffix)
		k.factor("b"+suffix, c.factor(slotB), c.size(depthRole)%4 != 0)
		k.param("b"+suffix+"_start", start)
		k.param("b"+suffix+"_end", cols)
		k.sink("d"+suffix, c.sink(), k.param("d"+suffix+"_cols", c.size(colRole)))
	}
	k.set("PARTS", names)
	return cols
}
