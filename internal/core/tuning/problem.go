package tuning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/ir"
)

// Problem names what decides which algorithm is fastest for an op, or
// returns "" for a kind that is not tuned. Offsets, leading dimensions and any
// fused expression are left out, so that one winner serves all of a model's
// similar layers. Caches store these names: they must not change.
func Problem(op *ir.Op) string {
	if !op.Kind.Traits().Tuned {
		return ""
	}
	var b strings.Builder
	operands := op.In
	switch kind := op.Kind.(type) {
	case ir.Gemm:
		b.WriteString("gemm")
		operands = op.In[:2]
	case ir.Conv:
		fmt.Fprintf(&b, "conv stride%v dilation%v pad%v", kind.Stride, kind.Dilation, kind.Pad)
		// Both change which algorithms there are, or which is best.
		if kind.AllowWinograd {
			b.WriteString(" winograd")
		}
		if op.In[1].Constant {
			b.WriteString(" constant")
		}
		operands = op.In[:2]
	case ir.MatVecs:
		b.WriteString("matvecs")
	case ir.Reduce:
		fmt.Fprintf(&b, "reduce %s axes%d", foldNames[kind.Fold], kind.Axes)
		operands = []ir.Operand{slices.MaxFunc(op.In, byMemory)}
	case ir.Softmax:
		fmt.Fprintf(&b, "softmax log=%t", kind.Log)
	case ir.Norm:
		fmt.Fprintf(&b, "norm center=%t", kind.Center)
		operands = op.In[:1]
	case ir.Attention:
		fmt.Fprintf(&b, "attention mask=%t limit=%t", kind.Mask, kind.Limit)
		operands = op.In[:3]
	default:
		if format := kind.Traits().Weights; format != "" { // whose shape follows from the others
			b.WriteString(kind.Name() + " " + format)
			operands = op.In[:1]
		} else { // all of an op's attributes and inputs are sure to tell problems apart
			fmt.Fprintf(&b, "%s %+v", kind.Name(), kind)
		}
	}
	for i := range operands {
		describe(&b, &operands[i])
	}
	describe(&b, &op.Out[0])
	return b.String()
}

var foldNames = [...]string{
	ir.FoldSum: "sum", ir.FoldProd: "prod", ir.FoldMax: "max", ir.FoldMin: "min",
	ir.FoldArgMax: "argmax", ir.FoldArgMin: "argmin",
}

// byMemory orders operands by how many distinct elements they read from memory.
func byMemory(a, b ir.Operand) int {
	distinct := func(o *ir.Operand) int {
		if o.Iota {
			return 0
		}
		l := o.Unbroadcast()
		return l.Len()
	}
	return cmp.Compare(distinct(&a), distinct(&b))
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
