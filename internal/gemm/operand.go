package gemm

import (
	"unsafe"

	"github.com/weftgpu/weft/dtype"
)

// An Operand is a factor of a product.
type Operand[T Number] struct {
	Matrix[T]
	narrow dtype.DType
	bytes  []byte
	source Source[T]
}

// Dense returns the operand that m holds.
func Dense[T Number](m Matrix[T]) Operand[T] { return Operand[T]{Matrix: m} }

// Stored returns an operand whose elements have any dtype that widens to T: the
// narrow floats for float32, and I8, U8, Bool and U32 for int32, besides T's
// own. The offset and strides of m count elements, not bytes.
func Stored[T Number](d dtype.DType, m Matrix[byte]) Operand[T] {
	o := Operand[T]{Matrix: Matrix[T]{Offset: m.Offset, RowStride: m.RowStride, ColStride: m.ColStride}}
	if d.Size() == int(unsafe.Sizeof(T(0))) {
		o.Data = view[T](m.Data)
	} else {
		o.narrow, o.bytes = d, m.Data
	}
	return o
}

// Computed returns the operand that s supplies.
func Computed[T Number](s Source[T]) Operand[T] { return Operand[T]{source: s} }

func view[T any](b []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(element)))
}
