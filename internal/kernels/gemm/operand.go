package gemm

import "github.com/weftgpu/weft/dtype"

// An Operand is a factor of a product.
type Operand[T Number] struct {
	m      Matrix[T]   // with no Data if the elements are in bytes
	narrow dtype.DType // of the elements in bytes
	bytes  []byte
	panels Panels[T] // with Data if the operand is a B that was packed ahead

	// These are set for [BytePanels], and mean what they do there.
	group  int
	starts []T
}

// Dense returns the operand that m holds.
func Dense[T Number](m Matrix[T]) Operand[T] { return Operand[T]{m: m} }

// Packed returns the operand that p holds. It serves only as B, the same for all
// entries of a batch, and only if [HasPanelKernel].
func Packed[T Number](p Panels[T]) Operand[T] { return Operand[T]{panels: p} }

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

// usable reports whether a strip kernel can read o where it lies.
func (o *Operand[T]) usable() bool { return o.m.Data != nil && o.m.inRows() }

// inColumns reports whether the elements of each column are adjacent.
func (o *Operand[T]) inColumns() bool { return o.m.RowStride == 1 && o.m.ColStride >= 0 }
