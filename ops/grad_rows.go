package ops

import (
	"errors"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// fusedGradient runs a kind that computes a gradient in one kernel. It returns nil if the
// steps have to do: if the device declines, or a higher derivative is to pass through them.
// Each result has the shape of one of like, and lies as that does.
func (s *Scope) fusedGradient(kind ir.Kind, in []*tensor.Tensor, like ...*layout.Layout) []*tensor.Tensor {
	if s.recording() != nil {
		return nil
	}
	results := mapSlice(like, func(l *layout.Layout) *tensor.Tensor { return s.emptyInOrder(in[0].DType(), l) })
	err := s.core().Submit(engine.Call{Kind: kind, In: cores(in...), Out: cores(results...)})
	if errors.Is(err, backend.ErrDecompose) {
		return nil
	}
	return mapSlice(results, func(t *tensor.Tensor) *tensor.Tensor { return resultOrError(t, err) })
}

// softmaxGradient returns the gradient of the input of an ir.Softmax, given its output y
// and that output's gradient.
func (s *Scope) softmaxGradient(kind ir.Softmax, y, g *tensor.Tensor) *tensor.Tensor {
	if fused := s.fusedGradient(ir.SoftmaxGradient{Of: kind}, []*tensor.Tensor{y, g}, layoutOf(g)); fused != nil {
		return fused[0]
	}
	var f formula
	if kind.Log {
		return s.evaluate(f.load(g).sub(f.load(y).apply(ir.Exp).mul(f.load(s.sumLast(new(formula).load(g))))))
	}
	return s.evaluate(f.load(y).mul(f.load(g).sub(f.load(s.sumLast(productOf(g, y))))))
}

// normalization is the rule of an ir.Norm. It has saved x and any weight.
func (b *backward) normalization(kind ir.Norm) {
	x, g := b.saved[0], b.g()
	if kind.Bias {
		b.add(b.inputs[len(b.inputs)-1], g)
	}
	if kind.Weight && b.inputs[1].tracked() {
		weight := b.inputs[1].layout.Unbroadcast()
		b.add(b.inputs[1], b.sumTo(productOf(g, b.norm("Grad", kind.Center, x, &NormOptions{Eps: kind.Eps})), weight.Shape()))
	}
	if !b.inputs[0].tracked() {
		return
	}
	in := append([]*tensor.Tensor{x, g}, b.saved[1:]...)
	if fused := b.fusedGradient(ir.NormGradient{Of: kind}, in, layoutOf(g)); fused != nil {
		b.add(b.inputs[0], fused[0])
		return
	}
	if kind.Weight {
		g = b.Mul(g, b.saved[1])
	}
	b.add(b.inputs[0], b.normGradientInSteps(kind, x, g))
}

// normGradientInSteps is ir.NormGradient in simpler ops, for a g that has its weight already.
func (s *Scope) normGradientInSteps(kind ir.Norm, x, g *tensor.Tensor) *tensor.Tensor {
	if kind.Center {
		x = s.centered(x, -1)
	}
	var f formula
	scale := s.evaluate(s.average(new(formula).load(x).squared(), []int{-1}, 0).plus(kind.Eps).apply(ir.Rsqrt)).Unsqueeze(-1)
	unit := s.Mul(x, scale)
	along := f.load(unit).mul(f.load(s.sumLast(productOf(g, unit))))
	if kind.Center {
		along = along.add(f.load(s.sumLast(new(formula).load(g))))
	}
	return s.evaluate(f.load(g).sub(along.times(1 / float64(max(x.Dim(-1), 1)))).mul(f.load(scale)))
}

// centered returns x minus its mean over some axes. It subtracts a mean twice, since a large
// one is rounded by a visible part of the spread.
func (s *Scope) centered(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	for range 2 {
		x = s.Sub(x, s.Mean(x, axes...).Unsqueeze(axes...))
	}
	return x
}

// productOf starts a formula with the product of two elements.
func productOf(a, b *tensor.Tensor) term {
	f := new(formula)
	return f.load(a).mul(f.load(b))
}
