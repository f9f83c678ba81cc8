package cpu

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/vector"
)

// planByteExtremes plans the maximum or minimum of values that are widened from
// bytes, as those of Any and All are, and reports whether it did. Widening keeps
// their order, so it can wait for the results, and a vector takes four times as many.
func (k *kernel) planByteExtremes(kind ir.Reduce) bool {
	expr := k.op.Expr
	root, narrow := expr[len(expr)-1], expr[:len(expr)-1]
	if root.Func != ir.Cast || kind.Fold != ir.FoldMax && kind.Fold != ir.FoldMin {
		return false
	}
	switch from := narrow.DType(); {
	case from == dtype.Bool, from == dtype.U8:
		return planWidenedLast[uint8](k, kind, narrow)
	case from == dtype.I8 && root.DType != dtype.U32:
		return planWidenedLast[int8](k, kind, narrow)
	default:
		return false
	}
}

func planWidenedLast[T int8 | uint8](k *kernel, kind ir.Reduce, narrow ir.Expr) bool {
	f := foldFuncs[kind.Fold]
	folder := folder[T]{all: vector.Fold[T](f), pair: vector.Function(f, dtype.Of[T]())}
	if folder.all == nil {
		return false
	}
	last := len(k.operands) - 1
	out := k.operands[last]
	extremes := k.temporary(narrow.DType(), out.Shape()...)
	folder.plan(k, kind, narrow, append(k.operands[:last:last], extremes))
	k.planMap(ir.Expr{{Func: ir.Input, DType: extremes.DType}, {Func: ir.Cast, DType: out.DType}}, []operand{extremes, out})
	return true
}
