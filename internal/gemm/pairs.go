package gemm

// Products of I8 matrices take two steps of K at once. Each element that is
// packed holds two neighbours along K, widened to 16 bits, and stripOfPairs
// multiplies and adds both in one instruction.

// fillPairs fills t, whose columns count pairs, from a matrix of k columns that
// starts at offset. If transposed, the rows of t and of the matrix run along K.
func (o *Operand[T]) fillPairs(t Tile[T], offset, k int, transposed bool) {
	dst, src := t.matrix(), o.m
	lines, first, count := t.Rows, t.Col, t.Cols
	src.Offset += offset
	if transposed {
		dst, src = dst.T(), src.From(0, t.Col).T()
		lines, first, count = t.Cols, t.Row, t.Rows
	} else {
		src = src.From(t.Row, 0)
	}
	src = src.From(0, 2*first)
	whole := min(count, k/2-first)
	data := view[int8](o.bytes)
	if transposed { // in the order of t's memory
		for p := range whole {
			packPairs(t.row(p), data, src.From(0, 2*p).Offset, src.RowStride, src.ColStride)
		}
	} else {
		for i := range lines {
			packPairs(t.row(i)[:whole], data, src.From(i, 0).Offset, 2*src.ColStride, src.ColStride)
		}
	}
	for i := 0; i < lines && whole < count; i++ { // an odd K leaves the last without a partner
		dst.Data[dst.From(i, whole).Offset] = T(uint16(data[src.From(i, 2*whole).Offset]))
	}
}

// packPairs pairs element start + i·step with the one that is gap further on.
func packPairs[T Number](dst []T, src []int8, start, step, gap int) {
	for i := range dst {
		dst[i] = T(int32(uint16(src[start])) | int32(src[start+gap])<<16)
		start += step
	}
}
