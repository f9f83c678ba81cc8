package ops

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// queriesPerStep keeps the scores of an unfused attention linear in its
// length. More would make larger products, and take more memory.
const queriesPerStep = 128

// attentionOperands are those of an ir.Attention.
type attentionOperands struct {
	dst, q, k, v *tensor.Tensor
	mask, limit  *tensor.Tensor // each may be nil
	check        rangeCheck
	scale        float64
}

func newAttentionOperands(kind ir.Attention, dst *tensor.Tensor, in []*tensor.Tensor) attentionOperands {
	a := attentionOperands{dst: dst, q: in[0], k: in[1], v: in[2], scale: kind.Scale}
	if kind.Mask {
		a.mask = in[3]
	}
	if kind.Limit {
		a.limit = in[len(in)-1]
	}
	return a
}

// queries returns the operands for the queries of one step, from start on.
func (a attentionOperands) queries(start int) attentionOperands {
	n := min(queriesPerStep, a.q.Dim(-2)-start)
	a.dst, a.q = a.dst.Narrow(-2, start, n), a.q.Narrow(-2, start, n)
	if a.mask != nil {
		a.mask = a.mask.Narrow(-2, start, n)
	}
	if a.limit != nil {
		a.limit = a.limit.Narrow(-1, start, n)
	}
	return a
}

// attendInSteps is ir.Attention in simpler ops, for operands that a device's
// fused kernel does not take.
func (s *Scope) attendInSteps(a attentionOperands) error {
	if a.dst.Rank() == layout.MaxRank { // mixValues needs one more axis
		for i := range a.dst.Dim(0) {
			entry := a
			for _, t := range []**tensor.Tensor{&entry.dst, &entry.q, &entry.k, &entry.v, &entry.mask, &entry.limit} {
				if *t != nil {
					*t = (*t).Select(0, i)
				}
			}
			if err := s.attendInSteps(entry); err != nil {
				return err
			}
		}
		return nil
	}
	for start := 0; start < a.q.Dim(-2); start += queriesPerStep {
		step := a.queries(start)
		// A frame for each step releases its scores before the next.
		if err := s.op("Attention").write(a.dst, func() error { return s.attendOnce(&step) }); err != nil {
			return err
		}
	}
	return nil
}

// weigh returns the weights of an attention before they are divided by their sum, and
// which keys each query sees. It leaves hidden keys out by selection, never by arithmetic:
// a weight of 0 does not cancel a NaN, and a GPU's fast math may take -Inf for any number.
func (s *Scope) weigh(a *attentionOperands) (weights, seen *tensor.Tensor) {
	products := s.gemm(a.q, a.k.T(), &GemmOptions{DType: a.q.DType()})
	if firstFailure(products) != nil {
		return products, products
	}
	var forSeen, forPeak, forWeights formula
	seen = s.evaluate(s.sees(a, a.score(&forSeen, products)))

	score := a.score(&forPeak, products)
	peak := s.detached(s.reduce(ir.FoldMax, forPeak.load(seen).where(score, score.constant(lowestFinite(a.q.DType()))), []int{-1}))

	weight := a.score(&forWeights, products).sub(forWeights.load(peak.Unsqueeze(-1))).apply(ir.Exp)
	return s.evaluate(forWeights.load(seen).where(weight, weight.constant(0))), seen
}

// attendOnce computes an attention from its whole matrix of scores.
func (s *Scope) attendOnce(a *attentionOperands) error {
	var forResult formula
	weights, seen := s.weigh(a)
	sums, totals := s.mixValues(a, weights, seen), s.Sum(weights, -1)
	if err := firstFailure(sums, totals); err != nil {
		return err
	}
	total := forResult.load(totals.Unsqueeze(-1))
	result := total.is(0).where(total.constant(0), forResult.load(sums).div(total))
	return s.storeChecked(a.dst, result, a.check)
}

func (a *attentionOperands) additive() bool { return a.mask != nil && a.mask.DType() != dtype.Bool }

// score returns, in f, a query's product with a key, scaled and with any
// additive mask. It means nothing if the key is hidden.
func (a *attentionOperands) score(f *formula, products *tensor.Tensor) term {
	score := f.load(products)
	score = score.times(a.scale)
	if a.additive() {
		return score.add(f.load(a.mask))
	}
	return score
}

// sees returns whether a key with some score counts for a query.
func (s *Scope) sees(a *attentionOperands, score term) term {
	aboveMinusInf := func(x term) term { return x.apply(ir.IsInf).apply(ir.And, x.less(x.constant(0))).apply(ir.Not) }
	f, seen := score.f, aboveMinusInf(score)
	if a.additive() {
		seen = seen.apply(ir.And, aboveMinusInf(f.load(a.mask)))
	} else if a.mask != nil {
		seen = seen.apply(ir.And, f.load(a.mask))
	}
	if a.limit != nil {
		key := f.load(s.iota(dtype.I32, layout.Dense(a.k.Dim(-2))))
		seen = seen.apply(ir.And, key.less(f.load(a.limit.Unsqueeze(-1))))
	}
	return seen
}

// mixValues returns weights·v over the keys that each query sees.
func (s *Scope) mixValues(a *attentionOperands, weights, seen *tensor.Tensor) *tensor.Tensor {
	if err := firstFailure(weights, seen); err != nil {
		return fail(err)
	}
	if a.mask == nil && a.limit == nil {
		return s.gemm(weights, a.v, &GemmOptions{DType: weights.DType()})
	}
	var f formula // over [..., Lq, Lk, Dv]
	product := f.load(weights.Unsqueeze(-1)).mul(f.loadWide(a.v.Unsqueeze(-3)))
	return s.reduce(ir.FoldSum, f.load(seen.Unsqueeze(-1)).where(product, product.constant(0)), []int{-2})
}

func lowestFinite(dt dtype.DType) float64 {
	if dt == dtype.F64 {
		return -math.MaxFloat64
	}
	return -math.MaxFloat32
}
