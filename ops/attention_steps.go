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

// attendInSteps is ir.Attention in simpler ops, for operands that a device's
// fused kernel does not take. The mask, the limit and the flag may be nil.
func (s *Scope) attendInSteps(dst, q, k, v, mask, limit, flag *tensor.Tensor, scale float64) error {
	keys := s.iota(dtype.I32, layout.Dense(k.Dim(-2)))
	if limit != nil { // a weight of 0 does not hide a NaN
		var f formula
		used := f.load(keys.Unsqueeze(-1)).less(f.load(s.Max(limit, -1).Unsqueeze(-2, -1)))
		v = s.evaluate(used.where(f.load(v), f.constant(v.DType(), 0)))
	}
	for start := 0; start < q.Dim(-2); start += queriesPerStep {
		rows := func(t *tensor.Tensor) *tensor.Tensor {
			return t.Narrow(-2, start, min(queriesPerStep, q.Dim(-2)-start))
		}
		err := s.op("Attention").write(dst, func() error {
			var f formula
			score := f.load(s.MatMul(rows(q), k.T()))
			score = score.mul(score.constant(scale))
			if mask != nil && mask.DType() == dtype.Bool {
				score = f.load(rows(mask)).where(score, score.constant(math.Inf(-1)))
			} else if mask != nil {
				score = score.add(f.load(rows(mask)))
			}
			if limit != nil {
				score = f.load(keys).less(f.load(rows(limit.Unsqueeze(-1)))).where(score, score.constant(math.Inf(-1)))
			}
			return s.mixValues(rows(dst), s.evaluate(score), v, flag)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// mixValues sets dst to softmax(scores)·v, or zeros where all scores are -Inf.
func (s *Scope) mixValues(dst, scores, v, flag *tensor.Tensor) error {
	var f formula
	peak := f.load(s.Max(scores, -1).Unsqueeze(-1))
	blind := peak.apply(ir.Equal, peak.constant(math.Inf(-1)))
	mixed := blind.where(peak.constant(0), f.load(s.MatMul(s.Softmax(scores, -1), v)))
	call := mixed.call(ir.Map{}, shapeOf(dst), dst)
	call.After = core(flag)
	return s.submit(call, f.err)
}
