package lapack

import (
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

type float = simd.Float

// smallSize is the most rows for which plain loops beat blocks and vector kernels.
const smallSize = 16

// A matrix is a view of some memory.
type matrix[T float] struct {
	gemm.Matrix[T]
	rows, cols int
}

// dense returns data as a row-major matrix.
func dense[T float](data []T, rows, cols int) matrix[T] {
	return matrix[T]{gemm.Matrix[T]{Data: data, RowStride: cols, ColStride: 1}, rows, cols}
}

// rowVector returns x as a matrix of one row.
func rowVector[T float](x []T) matrix[T] { return dense(x, 1, len(x)) }

func (m matrix[T]) transposed() matrix[T] { return matrix[T]{m.T(), m.cols, m.rows} }

// block returns so many rows and columns, from element (i, j) on.
func (m matrix[T]) block(i, j, rows, cols int) matrix[T] { return matrix[T]{m.From(i, j), rows, cols} }

// corner returns all from element (i, j) on.
func (m matrix[T]) corner(i, j int) matrix[T] { return m.block(i, j, m.rows-i, m.cols-j) }

func (m *matrix[T]) at(i, j int) *T { return &m.Data[m.Offset+i*m.RowStride+j*m.ColStride] }

// row returns a row of a matrix whose ColStride is 1.
func (m *matrix[T]) row(i int) []T { return m.Data[m.Offset+i*m.RowStride:][:m.cols] }

// column returns a column of a matrix whose RowStride is 1.
func (m *matrix[T]) column(j int) []T { return m.Data[m.Offset+j*m.ColStride:][:m.rows] }

// clear zeroes a matrix that has a stride of 1.
func (m matrix[T]) clear() {
	if m.ColStride != 1 {
		m = m.transposed()
	}
	for i := range m.rows {
		clear(m.row(i))
	}
}

func (m matrix[T]) setIdentity() {
	m.clear()
	for i := range min(m.rows, m.cols) {
		*m.at(i, i) = 1
	}
}

// half returns where a recursion cuts n, which is more than unit: near the middle, at a
// multiple of unit.
func half(n, unit int) int { return (n/2 + unit - 1) / unit * unit }

// byType returns the argument that goes with T.
func byType[T float, R any](single, double R) R {
	if _, ok := any(T(0)).(float32); ok {
		return single
	}
	return double
}

// unitRoundoff returns the most relative error of rounding to T.
func unitRoundoff[T float]() float64 { return byType[T](0x1p-24, 0x1p-53) }
