package plan

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/quant"
)

// quantizedGemm runs on the kernels of Gemm, which decode b as they load it.
func (b *builder) quantizedGemm(kind ir.QuantizedGemm) {
	c, p := b.quantizedContraction(kind)
	if a, ok := b.choose(p); ok {
		b.contract(c, a)
	}
}

func (b *builder) quantizedGemmAlgorithms(kind ir.QuantizedGemm) []string {
	_, p := b.quantizedContraction(kind)
	return namesOf(rank(p, &b.caps))
}

func (b *builder) quantizedContraction(kind ir.QuantizedGemm) (*contraction, problem) {
	x, c := &b.in[0], newContraction(b.out[0], b.op.Expr, b.in...)
	depth := x.Dim(1)
	c.encoding = &quantizedMatrix{quant.Planes{Format: kind.Format, Columns: depth}, b.in[1]}
	c.views[slotB].Offset = 0
	c.axes = slices.DeleteFunc([]axis{
		c.outputAxis(rowRole, 0, x.Stride(0), 0),
		c.outputAxis(colRole, 1, 0, depth),
		depthAxis(depth, x.Stride(1), 1),
	}, func(x axis) bool { return x.size == 1 })
	p := c.problem()
	p.designs = quantizedDesigns()
	return c, p
}

// quantizedDesigns lists the kernels of a quantised product: those of Gemm, but with
// matvecs of its own. They too are named for the rows and columns that one step reads.
func quantizedDesigns() []design {
	var f quantizedMatvecFamily
	return slices.Concat([]design{
		{name: "matvec-8x1024", family: f, rows: 1, cols: 8, down: 1, across: 1, lanes: 64},
		{name: "matvec-4x1024", family: f, rows: 1, cols: 4, down: 1, across: 1, lanes: 64},
		{name: "matvec-16x256", family: f, rows: 1, cols: 4, down: 1, across: 4, lanes: 16},
		{name: "matvec-16x16", family: f, rows: 1, cols: 16, down: 1, across: 1, lanes: 1},
		{name: "matvec-4x16", family: f, rows: 1, cols: 4, down: 1, across: 1, lanes: 1},
	}, slices.DeleteFunc(slices.Clone(designs), func(d design) bool { return d.traits().vector }))
}

// quantizedMatvecFamily is matvecFamily with the loop of quantized/matvec.wgsl, in which a
// thread unpacks a scale once for a whole group of weights.
type quantizedMatvecFamily struct{}

func (quantizedMatvecFamily) traits(d *design) traits {
	t := matvecFamily{}.traits(d)
	t.step = quant.GroupLen * d.lanes
	return t
}

func (quantizedMatvecFamily) turnCost(d *design, m *machine, p *problem) float64 {
	const (
		eachWeight = 4 // operations to unpack it and to add its product
		eachGroup  = 4 // words of codes and scales
	)
	loads := float64(quant.GroupLen + eachGroup*d.cols)
	return quant.GroupLen*eachWeight*m.arithmetic(d, p) + m.global*loads*m.scatter(d, true)
}

func (quantizedMatvecFamily) bind(k *kernel, d *design, parts []*contraction) int {
	cols := k.matvec(d, parts)
	k.set("PARTS", "")

	matrix, _ := parts[0].encoding.(*quantizedMatrix)
	vars := matrix.formatVars()
	vars.Set("WIDE", d.cols/4)
	vars.Set("LANES", d.lanes)
	vars.Set("WORDS", matrix.Format.CodeBits()/4*2)
	k.include("quantized/matvec", vars)
	return cols
}
