package ops

import (
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// softmaxGradient returns the gradient of the input of an ir.Softmax, given its output y
// and that output's gradient.
func (s *Scope) softmaxGradient(kind ir.Softmax, y, g *tensor.Tensor) *tensor.Tensor {
	var f, sum formula
	if kind.Log {
		return s.evaluate(f.load(g).sub(f.load(y).apply(ir.Exp).mul(f.load(s.sumLast(sum.load(g))))))
	}
	return s.evaluate(f.load(y).mul(f.load(g).sub(f.load(s.sumLast(sum.load(g).mul(sum.load(y)))))))
}

// normalization is the rule of an ir.Norm.
func (b *backward) normalization(kind ir.Norm) {
	x, g, n := b.saved[0], b.g(), float64(b.g().Dim(-1))
	if kind.Bias {
		b.add(b.inputs[len(b.inputs)-1], g)
	}
	if kind.Center {
		for range 2 { // a large mean is rounded by a visible part of the spread
			var f formula
			x = b.evaluate(f.load(x).sub(f.load(b.sumLast(new(formula).load(x))).times(1 / n)))
		}
	}
	var forScale, forUnit, f formula
	scale := b.evaluate(forScale.load(b.sumLast(new(formula).load(x).squared())).times(1 / n).plus(kind.Eps).apply(ir.Rsqrt))
	unit := b.evaluate(forUnit.load(x).mul(forUnit.load(scale)))
	if kind.Weight {
		if weight := b.inputs[1]; weight.tracked() {
			shape := weight.layout.Unbroadcast()
			b.add(weight, b.sumTo(productOf(g, unit), shape.Shape()))
		}
		g = b.evaluate(productOf(g, b.saved[1]))
	}
	if !b.inputs[0].tracked() {
		return
	}
	along := f.load(unit).mul(f.load(b.sumLast(productOf(g, unit))))
	if kind.Center {
		along = along.add(f.load(b.sumLast(new(formula).load(g))))
	}
	b.add(b.inputs[0], b.evaluate(f.load(g).sub(along.times(1/n)).mul(f.load(scale))))
}

// productOf starts a formula with the product of two elements.
func productOf(a, b *tensor.Tensor) term {
	f := new(formula)
	return f.load(a).mul(f.load(b))
}
