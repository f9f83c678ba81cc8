package knownanswer

import (
	"math/rand/v2"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/quant"
)

func (p *problems) QuantizedGemm() {
	kind, _ := p.kind.(ir.QuantizedGemm)
	p.set(p.t.quantizedGemm(kind, 68, 72, 256), p.t.quantizedGemm(kind, 1, 72, 1280))
}

// quantizedGemm has its weights in WebGPU's order.
func (t Types) quantizedGemm(kind ir.QuantizedGemm, m, n, k int) *Problem {
	f, order := kind.Format, quant.Planes{Format: kind.Format, Columns: k}
	blocks := make([]byte, n*f.RowBytes(k))
	f.Sample(blocks, rand.NewPCG(3, 4).Uint64)
	bands := dense(dtype.U32, intmath.CeilDiv(n, order.BandRows()), order.BandBytes()/4)
	op := ir.Op{Kind: kind, In: []ir.Operand{dense(t[0], m, k), bands}, Out: t.output(m, n), Expr: t.leaf(ir.Acc)}
	return &Problem{Op: op, weights: quant.Arrange(order, blocks, n), solve: func(in [][]float64) [][]float64 {
		weights, out := make([]float32, n*k), make([]float64, m*n)
		f.Dequantize(weights, blocks)
		for i := range out {
			for j, w := range weights[i%n*k:][:k] {
				out[i] += in[0][i/n*k+j] * float64(w)
			}
		}
		return [][]float64{out}
	}}
}
