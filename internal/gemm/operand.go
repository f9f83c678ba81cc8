package gemm

import "github.com/weftgpu/weft/dtype"

// An Operand is a factor of a product.
type Operand[T Number] struct {
	m      Matrix[T]   // with no Data if the elements are in bytes
	narrow dtype.DType // of the elements in bytes
	bytes  []byte
	source Source[T]
}

// Dense returns the operand that m holds.
func Dense[T Number](m Matrix[T]) Operand[T] { return Operand[T]{m: m} }

// Stored returns an operand whose elements have any dtype that widens to T: the
// narrow floats for float32, and I8, U8, Bool and U32 for int32, besides T's
// own. The offset and strides of m count elements, not bytes.
func Stored[T Number](d dtype.DType, m Matrix[byte]) Operand[T] {
	o := Operand[T]{m: Matrix[T]{Offset: m.Offset, RowStride: m.RowStride, ColStride: m.ColStride}}
	if d.Size() == sizeOf[T]() {
		o.m.Data = view[T](m.Data)
	} else {
		o.narrow, o.bytes = d, m.Data
	}
	return o
}

// Computed returns the operand that s supplies.
func Computed[T Number](s Source[T]) Operand[T] { return Operand[T]{source: s} }

// usable reports whether a strip kernel can read o where it lies.
func (o *Operand[T]) usable() bool { return o.m.Data != nil && o.m.inRows() }

// inColumns reports whether the elements of each column are adjacent.
func (o *Operand[T]) inColumns() bool { return o.m.RowStride == 1 && o.m.ColStride >= 0 }

// settle gives an axis of one element, whose stride means nothing, the stride
// that lets the most kernels apply.
func (m *Matrix[T]) settle(rows, cols int) {
	if rows == 1 {
		m.RowStride = 1
	}
	if cols == 1 {
		m.ColStride = 1
	}
}

// fill copies into t its part of the matrix that starts at offset.
func (o *Operand[T]) fill(t Tile[T], offset int, w *workspace[T]) {
	m := o.m.From(t.Row, t.Col)
	m.Offset += offset
	switch {
	case o.source != nil:
		o.source.Fill(t)
	case o.narrow == 0:
		Copy(t.matrix(), m, t.Rows, t.Cols)
	case m.ColStride == 1 || m.RowStride != 1:
		for i := range t.Rows {
			widen(t.row(i), o.narrow, o.bytes, m.Offset+i*m.RowStride, m.ColStride)
		}
	default:
		o.widenColumns(t, m, w)
	}
}

// widenedColumns is how many columns are widened before they are transposed:
// enough to fill a cache line of each row.
const widenedColumns = 16

func (o *Operand[T]) widenColumns(t Tile[T], m Matrix[T], w *workspace[T]) {
	columns := w.stage.matrix(widenedColumns, t.Rows)
	for left := 0; left < t.Cols; left += widenedColumns {
		width := min(widenedColumns, t.Cols-left)
		for j := range width {
			widen(columns.Data[j*columns.RowStride:][:t.Rows], o.narrow, o.bytes, m.From(0, left+j).Offset, 1)
		}
		Copy(t.matrix().From(0, left), columns.T(), t.Rows, width)
	}
}
