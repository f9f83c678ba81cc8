package cpu

import (
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

func TestAttentionAnyLayout(t *testing.T) {
	fuzz(t, 120, func(f *fixture) {
		d, heads, depth, width := pick(f, dtype.F32, dtype.F64), pick(f, 1, 3), pick(f, 1, 8, 19), pick(f, 1, 8, 19)
		lengths := pick(f, [2]int{1, 70}, [2]int{1, 1}, [2]int{7, 33}, [2]int{140, 20}, [2]int{100, 500})
		queries, keys := lengths[0], lengths[1]
		kind := ir.Attention{Scale: 0.25, Mask: f.IntN(2) == 0, Limit: f.IntN(2) == 0}
		q, k, v := f.input(d, -2, 2, heads, queries, depth), f.input(d, -2, 2, heads, keys, depth), f.input(d, -2, 2, heads, keys, width)
		if f.IntN(3) == 0 {
			k.Strides[0], v.Strides[0] = 0, 0
		}
		mask, limit := f.input(pick(f, d, dtype.Bool), 0, 1, heads, queries, keys), f.input(dtype.I32, -2, keys+2, heads, queries)
		views, masks, limits := []*view{q, k, v}, mask.values(), limit.values()
		if kind.Mask {
			views = append(views, mask)
		}
		if kind.Limit {
			views = append(views, limit)
		}
		transposed := &view{k.Operand, k.buffer}
		transposed.Layout, _ = k.Transpose(1, 2)
		scores := plainProducts(q.values(), transposed.values(), queries, keys, depth)
		for i := range scores {
			scores[i] *= kind.Scale
			if kind.Limit && float64(i%keys) >= limits[i/keys] || kind.Mask && mask.DType == dtype.Bool && masks[i] == 0 {
				scores[i] = math.Inf(-1)
			} else if kind.Mask && mask.DType == d {
				scores[i] += masks[i]
			}
		}
		for row := range slices.Chunk(scores, keys) {
			if math.IsNaN(plainSoftmax(row)[0]) {
				clear(row)
			}
		}
		want := plainProducts(scores, v.values(), queries, width, keys)
		f.expect(want, 1e-5, &ir.Op{Kind: kind}, append(views, f.output(d, heads, queries, width))...)
	})
}
