package cpu

import (
	"github.com/weftgpu/weft/internal/gemm"
	"github.com/weftgpu/weft/internal/ir"
)

// maxMatrices is the most matrices in a MatVecs.
const maxMatrices = (ir.MaxOperands - 1) / 2

func matVecNames() []string { return []string{"fused"} }

func (floats[T]) planMatVecs(k *kernel, algorithm string) {
	count := len(k.operands) / 2
	x, matrices, outs := asRow(k.operands[0]), k.operands[1:1+count], k.operands[1+count:]
	if algorithm == ir.Naive {
		for i := range count {
			operands := []operand{x, transposed(matrices[i]), asRow(outs[i])}
			planPlainProduct[T](k, newProduct(ir.Expr{{Func: ir.Acc, DType: outs[i].DType}}, operands), false)
		}
		return
	}
	var columns, results [maxMatrices]operand
	for i := range count {
		columns[i], results[i] = transposed(matrices[i]), asRow(outs[i])
	}
	k.phases = append(k.phases, func(l *launch) error {
		var products [maxMatrices]gemm.Product[T]
		for i := range count {
			products[i] = gemm.Product[T]{
				M: 1, N: results[i].Dim(-1), K: x.Dim(-1), Alpha: 1,
				A: factor[T](l, &x), B: factor[T](l, &columns[i]), C: matrixOf[T](l, &results[i]),
			}
		}
		return gemm.Run(l.ctx, l.device.pool, products[:count]...)
	})
}

// asRow returns a vector as a matrix of one row.
func asRow(o operand) operand {
	o.Layout, _ = o.Unsqueeze(0) // valid on any vector
	return o
}

func transposed(o operand) operand {
	o.Layout, _ = o.Transpose(-2, -1) // valid on any matrix
	return o
}
