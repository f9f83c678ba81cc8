package plan

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/quant"
)

// quantizedGemm runs on the kernels of Gemm, which decode b as they load it.
func (b *builder) quantizedGemm(kind ir.QuantizedGemm) {
	x := b.in[0]
	if b.reach(1, x) < depthGrain { // no cut of the depth could be short enough
		x = b.scratch(x.DType, x.Shape()...)
		b.copyTo(x, b.in[0])
	}
	c, p := b.quantizedContraction(kind, x)
	if a, ok := b.choose(p); ok {
		b.contract(c, a)
	}
}

func (b *builder) quantizedGemmAlgorithms(kind ir.QuantizedGemm) []string {
	_, p := b.quantizedContraction(kind, b.in[0])
	return namesOf(rank(p, &b.caps))
}

func (b *builder) quantizedContraction(kind ir.QuantizedGemm, x view) (*contraction, problem) {
	c, depth := newContraction(b.out[0], b.op.Expr, b.in...), x.Dim(1)
	c.encoding = &quantizedMatrix{quant.Planes{Format: kind.Format, Columns: depth}, b.in[1]}
	c.views[slotA], c.views[slotB].Offset = x, 0
	c.axes = slices.DeleteFunc([]axis{
		c.outputAxis(rowRole, 0, x.Stride(0), 0),
		c.outputAxis(colRole, 1, 0, depth),
		depthAxis(depth, x.Stride(1), 1),
	}, func(x axis) bool { return x.size == 1 })
	p := c.problem()
	p.designs = quantizedDesigns()
	return c, p
}
