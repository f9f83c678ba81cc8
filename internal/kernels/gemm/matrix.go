package gemm

import (
	"unsafe"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A Matrix has element (i, j) at Data[Offset + i·RowStride + j·ColStride].
// Strides may be negative, and in an operand 0.
type Matrix[T any] struct {
	Data                         []T
	Offset, RowStride, ColStride int
}

// T returns the transpose of m.
func (m Matrix[T]) T() Matrix[T] {
	m.RowStride, m.ColStride = m.ColStride, m.RowStride
	return m
}

// From returns the part of m that starts at element (i, j).
func (m Matrix[T]) From(i, j int) Matrix[T] {
	m.Offset += i*m.RowStride + j*m.ColStride
	return m
}

// inRows reports whether m lies as the kernels want it.
func (m *Matrix[T]) inRows() bool { return m.ColStride == 1 && m.RowStride >= 0 }

// row returns the first n elements of row i, which are adjacent.
func (m *Matrix[T]) row(i, n int) []T { return m.Data[m.Offset+i*m.RowStride:][:n] }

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

// block returns the memory of a matrix whose rows are ld apart, or panics if
// that is not within s. Kernels check no bounds, so all they get comes through here.
func block[T any](s []T, start, ld, rows, cols int) []T {
	return s[start : start+(rows-1)*ld+cols : len(s)]
}

// Copy copies a matrix of the given size from src to dst, which do not overlap.
func Copy[T any](dst, src Matrix[T], rows, cols int) {
	if cols == 1 || rows > 1 && dst.ColStride != 1 && dst.RowStride == 1 {
		dst, src, rows, cols = dst.T(), src.T(), cols, rows
	}
	switch {
	case dst.inRows() && src.inRows():
		simd.CopyRows(dst.Data[dst.Offset:], dst.RowStride, src.Data[src.Offset:], src.RowStride, rows, cols)
	case dst.ColStride == 1 && src.ColStride == 1:
		for i := range rows {
			copy(dst.row(i, cols), src.row(i, cols))
		}
	case dst.inRows() && src.RowStride == 1 && src.ColStride >= 0 && rows > 1:
		simd.Transpose(dst.Data[dst.Offset:], dst.RowStride, src.Data[src.Offset:], src.ColStride, cols, rows)
	default:
		for i := range rows {
			to, from := dst.Offset+i*dst.RowStride, src.Offset+i*src.RowStride
			for range cols {
				dst.Data[to] = src.Data[from]
				to, from = to+dst.ColStride, from+src.ColStride
			}
		}
	}
}

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}

// view returns the memory of s as elements of another type.
func view[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[From]()/sizeOf[To]())
}
