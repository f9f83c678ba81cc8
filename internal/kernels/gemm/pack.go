package gemm

import (
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// blockOfA returns some rows of A, over some steps of K.
func (t *task[T]) blockOfA(rows, ks span) Matrix[T] {
	a := t.A.m
	a.Offset += t.offsets.A
	if !t.packA {
		return a.From(rows.start, ks.start)
	}
	packed := t.a.matrix(rows.size, ks.size)
	switch t.group {
	case pair:
		t.fillPairs(packed, a, t.A.bytes, rows, ks)
	case quad:
		t.fillQuads(packed, a, rows, ks)
	default:
		t.fill(packed, &t.A, t.offsets.A, rows, ks)
	}
	return packed
}

// blockOfB returns the first n of some columns of B, over some steps of K, in rows
// that can be read up to a whole number of vectors. What lies past their ends goes
// into lanes that are never stored.
func (t *task[T]) blockOfB(ks, cols span) (b Matrix[T], n int) {
	b = t.B.m
	b.Offset += t.offsets.B
	padded := intmath.RoundUp(cols.size, simd.Lanes[T]())
	if !t.packB {
		b := b.From(ks.start, cols.start)
		if b.Offset+(ks.size-1)*b.RowStride+padded <= len(b.Data) {
			return b, cols.size
		}
		if cols.size > t.colUnit() { // leave the ragged end for the next call to pack
			return b, cols.size &^ (t.colUnit() - 1)
		}
	}
	packed := t.b.matrix(ks.size, padded)
	for k := 0; k < ks.size && cols.size < padded; k++ { // leftovers could be subnormal, and slow
		clear(packed.row(k, padded)[cols.size:])
	}
	if t.group == pair {
		t.fillPairs(packed.T(), b.T(), t.B.bytes, cols, ks)
	} else {
		t.fill(packed, &t.B, t.offsets.B, ks, cols)
	}
	return packed, cols.size
}

// panelsOfB returns some columns of B, over some steps of K, as panels.
func (t *task[T]) panelsOfB(ks, cols span) Panels[T] {
	if t.B.panels.Data != nil {
		return t.B.panels.From(ks.start, cols.start)
	}
	b := t.B.m.From(ks.start, cols.start)
	b.Offset += t.offsets.B
	packed := NewPanels(t.b.take(PanelsLen[T](ks.size, cols.size)), ks.size)
	packed.Pack(b, ks.size, cols.size)
	return packed
}

// fill packs into dst some rows and columns of the matrix of o that starts at offset.
func (t *task[T]) fill(dst Matrix[T], o *Operand[T], offset int, rows, cols span) {
	m := o.m.From(rows.start, cols.start)
	m.Offset += offset
	if o.narrow == 0 {
		Copy(dst, m, rows.size, cols.size)
		return
	}
	if m.RowStride == 1 && (m.ColStride != 1 || cols.size == 1) {
		dst, m, rows, cols = dst.T(), m.T(), cols, rows
	}
	t.fillRows(dst, rows.size, cols.size, func(row []T, i int) {
		widen(row, o.narrow, o.bytes, m.From(i, 0).Offset, m.ColStride)
	})
}

// stagedRows is how many rows are made before they are transposed: enough to fill
// a cache line of each column.
const stagedRows = 16

// fillRows has each row of dst made in adjacent memory, however dst lies.
func (w *workspace[T]) fillRows(dst Matrix[T], rows, cols int, fill func(row []T, i int)) {
	if dst.ColStride == 1 {
		for i := range rows {
			fill(dst.row(i, cols), i)
		}
		return
	}
	staged := w.stage.matrix(stagedRows, cols)
	for top := 0; top < rows; top += stagedRows {
		height := min(stagedRows, rows-top)
		for i := range height {
			fill(staged.row(i, cols), top+i)
		}
		Copy(dst.From(top, 0), staged, height, cols)
	}
}
