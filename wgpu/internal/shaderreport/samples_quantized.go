package main

import (
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/quant"
)

// quantizedFloor leaves room for dequantising, beside productFloor.
const quantizedFloor = 72

// quantizedOps returns a token and a prompt through a large layer in each format, and
// some of the shapes of a small model.
func quantizedOps() []sample {
	var all []sample
	for _, f := range quant.Formats() {
		name := "quantized-" + strings.ToLower(f.String())
		all = append(all,
			sample{name: name + "-token", op: quantizedGemm(f, 1, 4096, 4096)},
			sample{name: name + "-prompt", op: quantizedGemm(f, 2048, 2048, 2048), floor: quantizedFloor},
		)
	}
	rows, table := dense(dtype.F32, 128, 4096), ir.Dequantize{Format: quant.Q6_K, Rows: 4096}
	return append(all,
		sample{name: "quantized-few-tokens", op: quantizedGemm(quant.Q5_K, 8, 4096, 4096)},
		sample{name: "quantized-small-token", op: withBias(quantizedGemm(quant.Q5_0, 1, 1536, 576), -1, ir.SiLU)},
		sample{name: "quantized-small-prompt", op: quantizedGemm(quant.Q5_0, 128, 1536, 576)},
		sample{name: "quantized-rows", op: ir.Op{Kind: table, In: operands(bands(table.Format, 4096, 4096), dense(dtype.I32, 128)), Out: operands(rows)}},
		sample{name: "quantized-all-rows", op: ir.Op{Kind: ir.Dequantize{Format: quant.Q4_K, Rows: 128}, In: operands(bands(quant.Q4_K, 128, 4096)), Out: operands(rows)}},
	)
}

func quantizedGemm(f quant.Format, m, n, k int) ir.Op {
	op := gemm(dtype.F32, "nt", m, n, k)
	op.Kind, op.In[1] = ir.QuantizedGemm{Format: f}, bands(f, n, k)
	return op
}

// bands returns the operand for a quantised matrix of whole bands.
func bands(f quant.Format, rows, columns int) ir.Operand {
	return dense(dtype.U32, rows/quant.PlaneRows, quant.Planes{Format: f, Columns: columns}.BandBytes()/4)
}
