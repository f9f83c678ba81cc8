package ops

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// attention is the rule of an ir.Attention. It recomputes the weights of a few queries at
// a time, so its memory is linear in the lengths.
func (b *backward) attention(kind ir.Attention) {
	a := newAttentionOperands(kind, b.g(), b.saved)
	if !a.additive() || !b.inputs[3].tracked() {
		in := append(slices.Clip(b.saved), b.g())
		if fused := b.fusedGradient(ir.AttentionGradient{Of: kind}, in, inRows(b.inputs[0]), inRows(b.inputs[1]), inRows(b.inputs[2])); fused != nil {
			for i, gradient := range fused {
				b.add(b.inputs[i], gradient)
			}
			return
		}
	}
	key := new(formula).loadWide(distinct(a.k))
	if a.mask != nil || a.limit != nil { // a weight of 0 would not cancel a hidden NaN
		key = key.isNaNOrInf().where(key.constant(0), key)
	}
	keys := b.evaluate(key.times(a.scale)).BroadcastTo(shapeOf(a.k)...)
	for start := 0; start < a.q.Dim(-2) && b.err == nil; start += queriesPerStep {
		step := a.queries(start)
		// A frame for each step releases its scores before the next.
		b.check(b.op("Grad").Write(func() error {
			b.attendBackward(&step, start, keys)
			return b.err
		}))
	}
}

// inRows returns a layout of u's shape whose axes are in u's order, but for the last, which
// is the fastest.
func inRows(u use) *layout.Layout {
	for a := range u.layout.Rank - 1 {
		u.layout.Strides[a] = max(u.layout.Strides[a], -u.layout.Strides[a], 1)
	}
	u.layout.Strides[u.layout.Rank-1] = 0
	return &u.layout
}

// attendBackward adds the gradients that come of the queries of a, from start on. Its
// dst is the gradient of their results. The keys are finite, and scaled as the scores are.
func (b *backward) attendBackward(a *attentionOperands, start int, keys *tensor.Tensor) {
	weights, seen := b.weigh(a)
	if !b.check(firstFailure(weights, seen)) {
		return
	}
	totals, n := b.sumLast(new(formula).load(weights)), a.q.Dim(-2)
	// A query that sees no key must add nothing, even if it or its result's gradient is NaN.
	ifSeesAnyKey := func(x term) *tensor.Tensor { return b.evaluate(x.f.load(totals).is(0).where(x.constant(0), x)) }
	var forWeights, forSlopes formula
	weights = ifSeesAnyKey(forWeights.load(weights).div(forWeights.load(totals)))
	g := ifSeesAnyKey(new(formula).load(a.dst))
	b.addProduct(b.inputs[2], weights.T(), g)

	dWeight := forSlopes.load(b.gemm(g, a.v.T(), &GemmOptions{DType: a.q.DType()}))
	dScores := b.softmaxGradient(ir.Softmax{}, weights, b.evaluate(forSlopes.load(seen).where(dWeight, dWeight.constant(0))))
	if a.additive() {
		b.add(b.inputs[3].narrow(-2, start, n), dScores)
	}
	b.addProduct(b.inputs[0].narrow(-2, start, n), dScores, keys)
	b.addProduct(b.inputs[1], dScores.T(), ifSeesAnyKey(new(formula).load(a.q).times(a.scale)))
}
