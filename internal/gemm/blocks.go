package gemm

import "github.com/weftgpu/weft/internal/simd"

// finishRows is how many rows are finished together. It suits both the strip
// kernel and a transposition; more spreads an epilogue's set-up, fewer stay hotter.
const finishRows = 4 * stripRows

// multiplyBlocks computes t's block with the strip kernel.
func (t *task[T]) multiplyBlocks() {
	width := evenly(t.cols.size, t.width, t.colUnit())
	for k := 0; k < t.ks.size; k += t.depth {
		ks := t.ks.piece(k, t.depth)
		a := t.blockOfA(ks)
		for j := 0; j < t.cols.size; {
			if t.ctx.Err() != nil {
				return
			}
			b, n := t.blockOfB(ks, t.cols.piece(j, width))
			t.multiplyBlock(a, b, ks.size, span{j, n}, k == 0, k+ks.size == t.ks.size)
			j += n
		}
	}
}

// multiplyBlock sends each strip of a through b, into some columns of t.out.
// First and last say where in K this is.
func (t *task[T]) multiplyBlock(a, b Matrix[T], depth int, cols span, first, last bool) {
	c, m := t.out.From(0, cols.start), t.rows.size
	rowsOfB := block(b.Data, b.Offset, b.RowStride, depth, roundUp(cols.size, simd.Lanes[T]()))
	add := !first || t.inC && t.Beta != 0
	for top := 0; top < m; {
		rows := span{top, finishRows}
		if m-top < finishRows+stripRows {
			rows.size = m - top
		}
		if first && add {
			t.scaleC(rows, cols)
		}
		for end := top + rows.size; top < end; {
			height := stripHeight(end - top)
			t.strip(height, cols.size, depth,
				block(a.Data, a.Offset+top*a.RowStride, a.RowStride, height, depth), a.RowStride,
				rowsOfB, b.RowStride,
				block(c.Data, c.Offset+top*c.RowStride, c.RowStride, height, cols.size), c.RowStride,
				t.Alpha, add)
			top += height
		}
		if last {
			t.finish(rows, cols)
		}
	}
}

// stripHeight returns how many of the rows that are left to take next. The kernel
// spends as long on fewer than 4 as on 4, so 8 are quicker as 4+4 than as 6+2.
func stripHeight(left int) int {
	if left == 7 || left == 8 {
		return 4
	}
	return min(left, stripRows)
}

// blockOfA returns t's rows of A, over some steps of K.
func (t *task[T]) blockOfA(ks span) Matrix[T] {
	if !t.packA {
		a := t.A.m.From(t.rows.start, ks.start)
		a.Offset += t.offsets.A
		return a
	}
	a := t.a.matrix(t.rows.size, ks.size)
	if tile := t.tile(a, t.rows, ks); t.paired {
		t.A.fillPairs(tile, t.offsets.A, t.K, false)
	} else {
		t.A.fill(tile, t.offsets.A, t.workspace)
	}
	return a
}

// blockOfB returns the first n of some columns of B, over some steps of K, in rows
// that can be read up to a whole number of vectors.
func (t *task[T]) blockOfB(ks, cols span) (b Matrix[T], n int) {
	padded := roundUp(cols.size, simd.Lanes[T]())
	if !t.packB {
		b = t.B.m.From(ks.start, cols.start)
		b.Offset += t.offsets.B
		if cols.size == padded {
			return b, cols.size
		}
		if cols.size > t.colUnit() { // leave the ragged end for the next call to pack
			return b, cols.size &^ (t.colUnit() - 1)
		}
	}
	b = t.b.matrix(ks.size, padded)
	for k := 0; k < ks.size && cols.size < padded; k++ { // leftovers could be subnormal, and slow
		clear(b.Data[k*b.RowStride:][cols.size:padded])
	}
	if tile := t.tile(b, ks, cols); t.paired {
		t.B.fillPairs(tile, t.offsets.B, t.K, true)
	} else {
		t.B.fill(tile, t.offsets.B, t.workspace)
	}
	return b, cols.size
}
