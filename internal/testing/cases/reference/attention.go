package reference

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
)

// Attention is softmax(Scale·q·kᵀ + Mask)·v.
type Attention struct {
	Scale     float64
	Causal    bool   // lines the last query up with the last valid key
	Mask      *Array // Bool or additive; may be nil
	KeyLength *Array // how many keys are valid in each batch entry; may be nil
}

// Of attends with q [..., H, Lq, D] over k and v [..., Hkv, Lk, D]. A query
// that sees no key gives zeros, and what a query does not see plays no part.
func (o Attention) Of(q, k, v *Array) *Array {
	group := q.Dim(-3) / k.Dim(-3)
	k, v = RepeatInterleave(k, -3, group), RepeatInterleave(v, -3, group)
	scores := MatMul(q, k.T())
	var weights, doubts []float64
	return Approximate(q.DType, with(scores.Shape, -1, v.Dim(-1)), func(at []int) (float64, float64) {
		if at[len(at)-1] == 0 {
			weights, doubts = o.weigh(scores, at)
		}
		var sum dot
		var inherited float64
		from := slices.Clone(at)
		for key, weight := range weights {
			if o.masks(at, key) {
				continue
			}
			from[len(from)-2] = key
			sum.add(weight, v.At(from...))
			inherited += doubts[key] * math.Abs(v.At(from...))
		}
		value, slack := sum.result(q.DType)
		return value, slack + inherited
	})
}

// weigh returns one query's weights for the keys in its reach, and their
// bounds. The error of a score reaches its own weight directly, and all the
// others through the sum.
func (o Attention) weigh(scores *Array, query []int) (weights, doubts []float64) {
	epsilon := Epsilon(scores.DType)
	logits, noise := o.logits(scores, query)
	if len(logits) == 0 || math.IsInf(slices.Max(logits), -1) {
		return nil, nil
	}
	peak, sum := exponentials(logits)
	weights, doubts = make([]float64, len(logits)), make([]float64, len(logits))
	shared := epsilon * softmaxError(len(logits))
	for key, logit := range logits {
		if weights[key] = math.Exp(logit-peak) / sum; weights[key] > 0 {
			doubts[key] = weights[key] * (noise[key] + 3*epsilon*(math.Abs(logit)+math.Abs(peak)))
			shared += doubts[key]
		}
	}
	for key, weight := range weights {
		doubts[key] += weight * shared
	}
	return weights, doubts
}

func (o Attention) logits(scores *Array, query []int) (logits, noise []float64) {
	at, reach := slices.Clone(query), scores.Dim(-1)
	if o.KeyLength != nil {
		reach = int(o.KeyLength.At(at[:len(at)-3]...))
	}
	if o.Causal {
		reach -= scores.Dim(-2) - 1 - at[len(at)-2]
	}
	for key := range reach {
		at[len(at)-1] = key
		logit := o.Scale * scores.At(at...)
		if o.masks(query, key) {
			logit = math.Inf(-1)
		} else if o.Mask != nil && o.Mask.DType != dtype.Bool {
			logit += o.Mask.At(at...)
		}
		logits = append(logits, logit)
		noise = append(noise, math.Abs(o.Scale)*scores.Slack[scores.position(at)])
	}
	return logits, noise
}

// masks reports whether the mask hides a key from a query.
func (o Attention) masks(query []int, key int) bool {
	if o.Mask == nil {
		return false
	}
	m := o.Mask.At(with(query, -1, key)...)
	return math.IsInf(m, -1) || o.Mask.DType == dtype.Bool && m == 0
}
