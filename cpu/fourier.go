package cpu

import (
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/fourier"
)

func (floats[T]) planFourier(k *kernel) {
	kind, _ := k.op.Kind.(ir.Fourier)
	src, out := k.operands[0], k.operands[1]
	p := fourier.Problem{
		Outer: src.Dim(0), N: max(src.Dim(1), out.Dim(1)), Inner: src.Dim(2),
		Inverse: kind.Inverse, Real: kind.Real, Scale: kind.Scale,
	}
	dst := out
	if fourier.NeedsRows[T](p) {
		p.Outer, p.Inner = p.Outer*p.Inner, 1
		src, dst = k.planDense(linesAsRows(src), src.DType), k.temporary(out.DType, out.Dim(0), out.Dim(2), out.Dim(1), out.Dim(3))
	}
	plan := fourier.NewPlan[T](p)
	scratch, local := k.temporary(out.DType, max(plan.Scratch, 1)), reserve[T](k, plan.Local)
	for _, step := range plan.Steps {
		k.addPhase(step.Items, step.Cost, func(w *worker, from, to int) {
			m := fourier.Memory[T]{
				Src: denseElements[T](w, &src), Dst: denseElements[T](w, &dst), Scratch: denseElements[T](w, &scratch), Local: local.in(w),
			}
			for item := from; item < to; item++ {
				step.Run(m, item)
			}
		})
	}
	if dst.buffer != out.buffer {
		k.planMap(ir.Expr{{Func: ir.Input, DType: out.DType}}, []operand{linesAsRows(dst), out})
	}
}

// linesAsRows exchanges the middle axes of an ir.Fourier's operand.
func linesAsRows(o operand) operand {
	o.Layout, _ = o.Transpose(1, 2)
	return o
}
