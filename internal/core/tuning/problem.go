package tuning

import (
	"fmt"
	"strings"

	"github.com/weftgpu/weft/internal/core/ir"
)

// problemOf names what decides which algorithm is fastest for an op, or
// returns "" for a kind that is not tuned. Offsets, leading dimensions and the
// epilogue are left out, so that one winner serves all of a model's like layers.
// Caches store these names: they must not change.
func problemOf(op *ir.Op) string {
	var b strings.Builder
	factors := op.In
	switch kind := op.Kind.(type) {
	case ir.Gemm:
		b.WriteString("gemm")
		factors = op.In[:2]
	case ir.Conv:
		fmt.Fprintf(&b, "conv stride%v dilation%v pad%v", kind.Stride, kind.Dilation, kind.Pad)
		factors = op.In[:2]
	case ir.MatVecs:
		b.WriteString("matvecs")
	default:
		return ""
	}
	for i := range factors {
		describe(&b, &factors[i])
	}
	describe(&b, &op.Out[0])
	return b.String()
}

// describe writes an operand's dtype and shape, marking broadcast axes with ~
// and the axis along which neighbours are adjacent with *.
func describe(b *strings.Builder, o *ir.Operand) {
	fmt.Fprintf(b, " %v[", o.DType)
	for a, size := range o.Shape() {
		if a > 0 {
			b.WriteByte(' ')
		}
		fmt.Fprint(b, size)
		if size > 1 && o.Strides[a] == 0 {
			b.WriteByte('~')
		} else if size > 1 && o.Strides[a] == 1 {
			b.WriteByte('*')
		}
	}
	b.WriteByte(']')
}
