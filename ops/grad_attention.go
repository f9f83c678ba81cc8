package ops

import (
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// attention is the rule of an ir.Attention. It recomputes the weights of a few queries at
// a time, so its memory is linear in the lengths.
func (b *backward) attention(kind ir.Attention) {
	a := newAttentionOperands(kind, b.g(), b.saved)
	keys := a.k
	if a.mask != nil || a.limit != nil {
		keys = b.finite(keys) // a weight of 0 would not cancel a hidden NaN
	}
	for start := 0; start < a.q.Dim(-2) && b.err == nil; start += queriesPerStep {
		step := a.queries(start)
		// A frame for each step releases its scores before the next.
		b.check(b.op("Grad").Write(func() error {
			b.attendBackward(&step, start, keys)
			return b.err
		}))
	}
}

// attendBackward adds the gradients that come of the queries of a, from start on. Its
// dst is the gradient of their results.
func (b *backward) attendBackward(a *attentionOperands, start int, keys *tensor.Tensor) {
	wide, g, n := &GemmOptions{DType: a.q.DType()}, a.dst, a.q.Dim(-2)
	products := b.gemm(a.q, a.k.T(), wide)
	seen := b.evaluate(b.sees(a, a.score(new(formula), products)))
	onlySeen := func(x term, otherwise float64) *tensor.Tensor {
		return b.evaluate(x.f.load(seen).where(x, x.constant(otherwise)))
	}
	scores := onlySeen(a.score(new(formula), products), lowestFinite(wide.DType))
	weights := onlySeen(new(formula).load(b.Softmax(scores, -1)), 0)
	b.addProduct(b.inputs[2], weights.T(), g)

	dScores := b.softmaxGradient(ir.Softmax{}, weights, onlySeen(new(formula).load(b.gemm(g, a.v.T(), wide)), 0))
	if a.additive() {
		b.add(b.inputs[3].narrow(-2, start, n), dScores)
	}
	dProducts := b.evaluate(new(formula).load(dScores).times(a.scale))
	b.addProduct(b.inputs[0].narrow(-2, start, n), dProducts, keys)
	b.addProduct(b.inputs[1], dProducts.T(), a.q)
}

// finite returns x with zeros for NaN and the infinities.
func (s *Scope) finite(x *tensor.Tensor) *tensor.Tensor {
	value := new(formula).load(distinct(x))
	return s.evaluate(value.apply(ir.IsNaN).apply(ir.Or, value.apply(ir.IsInf)).where(value.constant(0), value)).BroadcastTo(shapeOf(x)...)
}
