package gonumx

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/parallel"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// Use makes the zero [BLAS] gonum's implementation for float64 and float32. Like
// blas64.Use, it must not run at the same time as any code that uses gonum.
func Use() {
	blas64.Use(BLAS{})
	blas32.Use(BLAS{})
}

// BLAS is an implementation for blas64.Use and blas32.Use. It runs GEMM, GEMV,
// SYRK, TRSM and TRMM on Weft's CPU kernels, and the rest on gonum's. It is safe
// for concurrent use.
//
// Gonum's interfaces have no way to return an error, so invalid arguments panic,
// exactly as they do in gonum.
type BLAS struct {
	gonum.Implementation

	// Threads, if positive, bounds the threads of one call. GOMAXPROCS always does.
	Threads int
}

var pool = parallel.New(0)

// leastWork is the fewest multiply-adds for which Weft's kernels repay their
// set-up. Gonum's take smaller calls, and also those that are empty or invalid,
// or have alpha = 0, for which BLAS has rules of its own.
var leastWork = 512.0

func worthwhile[T simd.Float](alpha T, m, n, k int) bool {
	return alpha != 0 && min(m, n, k) > 0 && float64(m)*float64(n)*float64(k) >= leastWork
}

// workers returns how many threads a call may use.
func (impl BLAS) workers() int {
	if impl.Threads > 0 {
		return min(impl.Threads, pool.Threads())
	}
	return pool.Threads()
}

// multiply runs products on at most so many threads, if that is positive.
func multiply[T simd.Float](threads int, products ...gemm.Product[T]) {
	products[0].Workers = threads
	_ = gemm.Run(context.Background(), pool, products...) // only its context can fail it
}

// matrix returns the rows×cols matrix that is stored in a, or whose transpose is,
// and whether the arguments are valid.
func matrix[T any](t blas.Transpose, rows, cols int, a []T, lda int) (gemm.Matrix[T], bool) {
	m := gemm.Matrix[T]{Data: a, RowStride: lda, ColStride: 1}
	if t == blas.Trans || t == blas.ConjTrans {
		return m.T(), holds(len(a), cols, rows, lda)
	}
	return m, t == blas.NoTrans && holds(len(a), rows, cols, lda)
}

// vector returns a vector of n elements as a matrix of one row, and whether the
// arguments are valid.
func vector[T any](n int, x []T, inc int) (gemm.Matrix[T], bool) {
	m := gemm.Matrix[T]{Data: x, Offset: max(0, (1-n)*inc), ColStride: inc}
	return m, holds(len(x), n, 1, max(inc, -inc))
}

// holds reports whether a slice of some length has room for a matrix that is not
// empty. It divides where multiplying could overflow.
func holds(length, rows, cols, stride int) bool {
	return min(rows, cols) > 0 && stride >= cols && length >= cols && (length-cols)/stride >= rows-1
}
