package ops

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// reduction is the rule of an ir.Reduce.
func (b *backward) reduction(fold ir.Fold, e *expression) {
	v, g := e.in(b), b.g()
	kept := slices.Concat(shapeOf(g), slices.Repeat([]int{1}, len(e.shape)-g.Rank()))
	if fold == ir.FoldSum {
		v.differentiate(g.View(kept...).BroadcastTo(e.shape...))
		return
	}
	terms := v.value(len(e.nodes) - 1).BroadcastTo(e.shape...)
	if fold == ir.FoldProd {
		rows := b.reshaped(terms, g.Len(), terms.Len()/g.Len())
		v.differentiate(b.timesTheOthers(b.reshaped(g, g.Len(), 1), rows).View(e.shape...))
		return
	}
	// The terms that tie for an extremum share its gradient.
	wins := func() term {
		f := new(formula)
		x := f.load(terms)
		return x.apply(ir.Equal, f.load(b.saved[len(b.inputs)].View(kept...))).apply(ir.Or, x.apply(ir.IsNaN))
	}
	ties := b.sumTo(wins().cast(g.DType()), kept)
	won := wins()
	share := won.f.load(g.View(kept...)).div(won.f.load(ties))
	v.differentiate(b.evaluate(won.where(share, share.constant(0))))
}

// timesTheOthers returns, for each element of the matrix x, its row's g times the product
// of the row's other elements. It halves the rows until one element is left, and never
// divides, so zeros are no special case in any derivative.
func (s *Scope) timesTheOthers(g, x *tensor.Tensor) *tensor.Tensor {
	n := x.Dim(1)
	if n <= 1 { // or x has failed
		return resultOrError(s.clone(g), firstFailure(x))
	}
	half := (n + 1) / 2
	left, right := x.Narrow(1, 0, half), s.Pad(x.Narrow(1, half, n-half), 1, [2]int{0, n % 2})
	g = s.timesTheOthers(g, s.Mul(left, right))
	return s.Concat(1, s.Mul(g, right), s.Mul(g, left).Narrow(1, 0, n-half))
}
