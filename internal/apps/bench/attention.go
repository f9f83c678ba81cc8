package bench

import (
	"math"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// An attentionShape names the sizes of an attention's work.
type attentionShape struct {
	batch, heads, keyHeads int
	queries, keys, depth   int
}

func attentionShapeOf(s []int) attentionShape {
	return attentionShape{batch: s[0], heads: s[1], keyHeads: s[2], queries: s[3], keys: s[4], depth: s[5]}
}

// attention describes scaled dot-product attention. If it is causal, the last
// query is that of the last key, and only the visible keys count as work.
func attention(causal bool) operation {
	form := "BxHxHKVxLQxLKxD, where HKV divides H"
	if causal {
		form += " and LQ is at most LK"
	}
	return operation{
		form: form, sizes: 6, kind: "attention",
		sweep: []string{
			"1x12x12x512x512x64", "1x32x8x2048x2048x128", // prompts
			"1x9x3x1x2048x64", "1x32x8x1x4096x128", // one token
		},
		valid: func(s []int) bool {
			a := attentionShapeOf(s)
			return a.heads%a.keyHeads == 0 && (!causal || a.queries <= a.keys)
		},
		shapes: func(s []int) ([][]int, []int) {
			a := attentionShapeOf(s)
			q, kv := []int{a.batch, a.heads, a.queries, a.depth}, []int{a.batch, a.keyHeads, a.keys, a.depth}
			return [][]int{q, kv, kv}, q
		},
		terms: func(s []int) int { // two products, each of one term a key
			a := attentionShapeOf(s)
			if causal {
				return 2*a.keys - (a.queries - 1)
			}
			return 2 * a.keys
		},
		reference: func(s []int, in []operand, at int) (float64, float64) {
			return attentionShapeOf(s).reference(causal, in[0], in[1], in[2], at)
		},
		weft: func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor {
			return s.Attention(in[0], in[1], in[2], ops.AttentionOptions{Causal: causal})
		},
	}
}

// reference needs no running maximum, since its operands keep the scores small.
func (a attentionShape) reference(causal bool, q, k, v operand, at int) (want, scale float64) {
	queryRow, column := at/a.depth, at%a.depth
	firstKey := queryRow / a.queries * a.keyHeads / a.heads * a.keys
	visible := a.keys
	if causal {
		visible -= a.queries - 1 - queryRow%a.queries
	}
	query := make([]float64, a.depth)
	for i := range query {
		query[i] = q(queryRow*a.depth+i) / math.Sqrt(float64(a.depth))
	}
	total := 0.0
	for key := firstKey; key < firstKey+visible; key++ {
		score := 0.0
		for i, x := range query {
			score += x * k(key*a.depth+i)
		}
		weight := math.Exp(score)
		term := weight * v(key*a.depth+column)
		want, scale, total = want+term, scale+math.Abs(term), total+weight
	}
	return want / total, scale / total
}
