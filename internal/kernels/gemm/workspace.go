package gemm

import (
	"unsafe"

	"github.com/weftgpu/weft/internal/core/intmath"
)

const cacheLine = 64

// A workspace is one thread's scratch memory. It is kept from run to run.
type workspace[T Number] struct {
	a, b  buffer[T] // packed operands
	sums  buffer[T] // a block of the product, where C cannot take it directly
	stage buffer[T] // for whatever is on its way through a transposition

	stripOffsets [stripRows]int // of the rows that a panel kernel is given
}

// A buffer grows to the largest size that was asked of it.
type buffer[T Number] struct{ data []T }

// take returns n elements of arbitrary contents that start on a cache line.
func (b *buffer[T]) take(n int) []T {
	if len(b.data) < n {
		raw := make([]T, max(n, len(b.data)*3/2)+cacheLine/sizeOf[T]())
		skip := -uintptr(unsafe.Pointer(&raw[0])) % cacheLine
		b.data = raw[int(skip)/sizeOf[T]():]
	}
	return b.data[:n]
}

// matrix returns a matrix of arbitrary contents. Its rows start an odd number of
// cache lines apart, so that a column of them falls evenly into a cache's sets.
func (b *buffer[T]) matrix(rows, cols int) Matrix[T] {
	line := cacheLine / sizeOf[T]()
	stride := (intmath.CeilDiv(cols, line) | 1) * line
	return Matrix[T]{Data: b.take(rows * stride), RowStride: stride, ColStride: 1}
}
