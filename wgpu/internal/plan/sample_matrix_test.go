package plan_test

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// Tuning caches store these names, so none may ever go.
var (
	matvecNames = []string{"matvec-4x1024", "matvec-4x256", "matvec-16x64", "matvec-32x128", "matvec-16x4", "matvec-4x4", "naive"}
	gemmNames   = append([]string{
		"shared-128x128", "shared-64x64", "shared-32x32", "subgroup-32x64", "tiled",
		"register-16x16", "register-8x8", "register-4x16", "register-16x4", "register-4x4",
	}, matvecNames...)
	attentionNames = []string{"tiled-64x64", "tiled-32x64", "tiled-32x32", "decode-1x64", "decode-1x32", "decode-1x16", "decode-1x128"}
)

// force names an algorithm, perhaps with split-K, or leaves the choice open. Some
// designs cannot sum in 64 bits.
func (s *sample) force(names []string) {
	name := pick(s, names...)
	unfit := s.op.In[0].DType.Size() == 8 && (name == "shared-128x128" || name == "subgroup-32x64")
	if s.IntN(6) > 0 && !unfit {
		s.op.Algorithm = name + pick(s, "", "", "-split2", "-split3")
	}
}

// sides returns sizes on either side of the tiles' edges, of a bounded product.
func (s *sample) sides(count, room int) []int {
	sides := make([]int, count)
	for _, a := range s.Perm(count) {
		for sides[a] == 0 || sides[a] > room {
			sides[a] = pick(s, 1, 2, 3, 4, 7, 8, 16, 20, 33, 68, 130, 400, 523)
		}
		room /= sides[a]
	}
	return sides
}

func (s *sample) tiny() int { return s.IntN(5) - 2 }

func (s *sample) floatPair() (a, b dtype.DType) {
	narrow := []dtype.DType{dtype.F32, dtype.F16, dtype.BF16, dtype.F8E4M3FN, dtype.F8E5M2}
	switch s.IntN(8) {
	case 0:
		return dtype.F64, dtype.F64
	case 1, 2, 3:
		return pick(s, narrow...), pick(s, narrow...)
	default:
		return dtype.F32, dtype.F32
	}
}

// epilogue adds the output of a product: its sums, or those plus another input,
// in their own dtype or a narrow one.
func (s *sample) epilogue(shape []int) {
	sum := ir.Wide(s.op.In[0].DType)
	s.op.Expr = ir.Expr{node(ir.Acc, sum)}
	if s.coin() {
		s.in(sum, shape, s.small)
		s.op.Expr = append(s.op.Expr, node(ir.Input, sum, 2), node(ir.Add, sum, 0, 1))
	}
	if s.IntN(4) == 0 {
		s.op.Expr = append(s.op.Expr, node(ir.Cast, pick(s, dtype.F16, dtype.I8), uint8(len(s.op.Expr)-1)))
	}
	s.out(s.op.Expr.DType(), shape)
}

func (s *sample) drawGemm() {
	a, b := s.floatPair()
	if s.IntN(4) == 0 {
		a = pick(s, dtype.I8, dtype.I8, dtype.I32, dtype.U8, dtype.I64)
		b = a
	}
	batch, sides := s.sides(s.IntN(3), 6), s.sides(3, 200_000)
	m, n, k := sides[0], sides[1], sides[2]
	s.op.Kind = ir.Gemm{}
	s.in(a, slices.Concat(batch, []int{m, k}), s.tiny)
	if s.coin() { // as the weights of a linear layer lie
		s.in(b, slices.Concat(batch, []int{n, k}), s.tiny)
		s.op.In[1].Layout, _ = s.op.In[1].Transpose(-2, -1)
	} else {
		s.in(b, slices.Concat(batch, []int{k, n}), s.tiny)
	}
	s.epilogue(slices.Concat(batch, []int{m, n}))
	s.force(gemmNames)
}

func (s *sample) drawMatVecs() {
	x, w := s.floatPair()
	k, rows := s.sides(1, 1000)[0], make([]int, 1+s.IntN(3))
	s.op.Kind = ir.MatVecs{}
	s.in(x, []int{k}, s.tiny)
	for i := range rows {
		rows[i] = s.sides(1, 130)[0]
		s.in(w, []int{rows[i], k}, s.tiny)
	}
	for _, n := range rows {
		s.out(ir.Wide(x), []int{n})
	}
	s.force(matvecNames)
}

func (s *sample) drawConv() {
	x, w := s.floatPair()
	n, groups, channels, outputs := pick(s, 1, 2), pick(s, 1, 1, 3), pick(s, 1, 3, 8, 36), pick(s, 1, 2, 5, 16)
	input, weights, out := []int{n, groups, channels}, []int{groups, outputs, channels}, []int{n, groups, outputs}
	var kind ir.Conv
	for i := range 2 {
		size, taps := pick(s, 1, 4, 7, 12), pick(s, 1, 1, 3, 3, 4)
		kind.Stride[i], kind.Dilation[i], kind.Pad[i] = pick(s, 1, 1, 2, 3), pick(s, 1, 1, 2), pick(s, 0, 0, 1, 1, 3, -1)
		reach := (taps-1)*kind.Dilation[i] + 1
		input, weights = append(input, size), append(weights, taps)
		out = append(out, max(size+2*kind.Pad[i]-reach, 0)/kind.Stride[i]+pick(s, 1, 1, 2))
	}
	s.op.Kind = kind
	s.in(x, input, s.tiny)
	s.in(w, weights, s.tiny)
	s.epilogue(out)
	if s.coin() {
		s.force(gemmNames)
	}
}

func (s *sample) drawAttention() {
	kind := ir.Attention{Scale: 0.125, Mask: s.coin(), Limit: s.coin()}
	batch := s.sides(s.IntN(3), 4)
	queries, keys := pick(s, 1, 1, 3, 5, 40, 70), pick(s, 1, 6, 32, 77, 600)
	depth, width := pick(s, 1, 7, 16, 40), pick(s, 1, 6, 32, 72, 140)
	s.op.Kind = kind
	s.in(dtype.F32, slices.Concat(batch, []int{queries, depth}), s.tiny)
	for _, matrix := range [][]int{{keys, depth}, {keys, width}} {
		s.in(pick(s, dtype.F32, dtype.F32, dtype.F16, dtype.BF16, dtype.F8E4M3FN), slices.Concat(batch, matrix), s.tiny)
	}
	if kind.Mask {
		s.in(pick(s, dtype.F32, dtype.Bool), slices.Concat(batch, []int{queries, keys}), s.tiny)
	}
	if kind.Limit {
		s.in(dtype.I32, slices.Concat(batch, []int{queries}), func() int { return s.IntN(keys+4) - 2 })
	}
	s.out(dtype.F32, slices.Concat(batch, []int{queries, width}))
	s.force(attentionNames)
}
