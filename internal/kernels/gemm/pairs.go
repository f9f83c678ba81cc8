package gemm

import "github.com/weftgpu/weft/internal/kernels/simd"

// Products of I8 matrices take two steps of K at once. Each element that is
// packed holds two neighbours along K, widened to 16 bits, and stripOfPairs
// multiplies and adds both in one instruction.
const pair = 2

// fillPairs packs into dst some lines of an operand, over the pairs ks. In both
// dst and m, rows are lines and columns run along K.
func (t *task[T]) fillPairs(dst, m Matrix[T], bytes []byte, lines, ks span) {
	m = m.From(lines.start, 2*ks.start)
	data, whole := view[int8](bytes), min(ks.size, t.K/2-ks.start)
	at := func(line, pair int) int { return m.From(line, 2*pair).Offset }
	done := 0
	switch {
	case whole == 0:
	case m.ColStride == 1:
		done = whole
		t.fillRows(dst, lines.size, whole, func(row []T, line int) {
			simd.FromI8Pairs(view[int32](row), data[at(line, 0):])
		})
	case m.RowStride == 1:
		done = whole
		t.fillRows(dst.T(), whole, lines.size, func(row []T, pair int) {
			simd.ZipI8(view[int32](row), data[at(0, pair):], data[at(0, pair)+m.ColStride:])
		})
	}
	for pair := done; pair < ks.size; pair++ {
		for line := range lines.size {
			var second int8 // an odd K leaves the last without a partner
			if pair < whole {
				second = data[at(line, pair)+m.ColStride]
			}
			dst.Data[dst.From(line, pair).Offset] = T(simd.Pair(data[at(line, pair)], second))
		}
	}
}
