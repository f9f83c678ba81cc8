package lapack

import (
	"context"
	"sync"
	"unsafe"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/parallel"
)

// A worker is what one goroutine needs to run the routines. Once its context has ended
// they return soon, with arbitrary results.
type worker[T float] struct {
	ctx  context.Context
	pool *parallel.Pool // nil if the other threads have work of their own

	// Scratch memory is a stack, which is kept from one use of the worker to the next.
	stack []T
	top   int

	iteration iteration[T]
}

var idleSingle, idleDouble sync.Pool

func newWorker[T float](ctx context.Context, pool *parallel.Pool) *worker[T] {
	w, ok := byType[T](&idleSingle, &idleDouble).Get().(*worker[T])
	if !ok {
		w = new(worker[T])
	}
	w.ctx, w.pool = ctx, pool
	return w
}

func (w *worker[T]) close() {
	w.ctx, w.pool, w.top = nil, nil, 0
	byType[T](&idleSingle, &idleDouble).Put(w)
}

func (w *worker[T]) stopped() bool { return w.ctx.Err() != nil }

const cacheLine = 64

func lineElements[T float]() int { return cacheLine / int(unsafe.Sizeof(T(0))) }

// take returns scratch memory of arbitrary contents. To give back all that a function
// takes, it starts with "defer w.release(w.top)".
func (w *worker[T]) take(n int) []T {
	start := w.top
	w.top += intmath.RoundUp(n, lineElements[T]())
	if w.top > len(w.stack) { // what was taken earlier stays where it is
		raw := make([]T, w.top+w.top/4+lineElements[T]())
		w.stack = raw[-uintptr(unsafe.Pointer(&raw[0]))%cacheLine/unsafe.Sizeof(raw[0]):]
	}
	return w.stack[start : start+n]
}

func (w *worker[T]) release(top int) { w.top = top }

// matrix takes a row-major matrix. Long rows start an odd number of cache lines apart, so
// that a column of them falls evenly into a cache's sets.
func (w *worker[T]) matrix(rows, cols int) matrix[T] {
	stride, line := cols, lineElements[T]()
	if cols >= 4*line {
		stride = (intmath.CeilDiv(cols, line) | 1) * line
	}
	return dense(w.take(rows*stride), rows, stride).block(0, 0, rows, cols)
}

// columnMajor takes a matrix whose columns are slices.
func (w *worker[T]) columnMajor(rows, cols int) matrix[T] { return w.matrix(cols, rows).transposed() }

// taskElements is the fewest elements that are worth moving on another thread.
const taskElements = 1 << 15

func (w *worker[T]) copy(dst, src matrix[T]) {
	const band = 16 // rows, so that a transposition moves whole cache lines
	switch size := dst.rows * dst.cols; {
	case size == 0:
	case size < 2*taskElements:
		gemm.Copy(dst.Matrix, src.Matrix, dst.rows, dst.cols)
	default:
		w.copyInBands(dst, src, intmath.RoundUp(intmath.CeilDiv(taskElements, dst.cols), band))
	}
}

func (w *worker[T]) copyInBands(dst, src matrix[T], rows int) {
	to, from, cols := dst.Matrix, src.Matrix, dst.cols
	w.pool.For(dst.rows, rows, func(lo, hi int) { gemm.Copy(to.From(lo, 0), from.From(lo, 0), hi-lo, cols) })
}

// leastProduct is the fewest multiply-adds that repay the planning of a GEMM.
const leastProduct = 200

// multiply sets c to alpha·a·b + beta·c, where beta is 0 or 1.
func (w *worker[T]) multiply(c matrix[T], alpha T, a, b matrix[T], beta T) {
	if c.rows*c.cols*a.cols >= leastProduct {
		_ = gemm.Run(w.ctx, w.pool, product(c, alpha, a, b, beta)) // only the context can fail it
		return
	}
	for i := range c.rows {
		for j := range c.cols {
			var sum T
			x, y := a.Offset+i*a.RowStride, b.Offset+j*b.ColStride
			for range a.cols {
				sum += a.Data[x] * b.Data[y]
				x, y = x+a.ColStride, y+b.RowStride
			}
			if out := c.at(i, j); beta == 0 {
				*out = alpha * sum
			} else {
				*out += alpha * sum
			}
		}
	}
}

func product[T float](c matrix[T], alpha T, a, b matrix[T], beta T) gemm.Product[T] {
	return gemm.Product[T]{
		M: c.rows, N: c.cols, K: a.cols,
		Alpha: alpha, A: gemm.Dense(a.Matrix), B: gemm.Dense(b.Matrix), Beta: beta, C: c.Matrix,
	}
}

// setProduct sets c to a·b.
func (w *worker[T]) setProduct(c, a, b matrix[T]) { w.multiply(c, 1, a, b, 0) }

// subtractProduct takes a·b from c.
func (w *worker[T]) subtractProduct(c, a, b matrix[T]) {
	if a.cols > 0 {
		w.multiply(c, -1, a, b, 1)
	}
}
