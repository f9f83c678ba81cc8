package gonumx

import (
	"gonum.org/v1/gonum/blas"

	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// Dgemm computes C = alpha·op(A)·op(B) + beta·C.
func (impl BLAS) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !tryGemm(impl, tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		impl.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Sgemm is Dgemm for float32.
func (impl BLAS) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !tryGemm(impl, tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		impl.Implementation.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func tryGemm[T simd.Float](impl BLAS, tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	if !worthwhile(alpha, m, n, k) {
		return false
	}
	left, okA := matrix(tA, m, k, a, lda)
	right, okB := matrix(tB, k, n, b, ldb)
	out, okC := matrix(blas.NoTrans, m, n, c, ldc)
	if !okA || !okB || !okC {
		return false
	}
	multiply(impl.Threads, product(m, n, k, alpha, left, right, beta, out))
	return true
}

// Dgemv computes y = alpha·op(A)·x + beta·y.
func (impl BLAS) Dgemv(tA blas.Transpose, m, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	if !tryGemv(impl, tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		impl.Implementation.Dgemv(tA, m, n, alpha, a, lda, x, incX, beta, clipResult(tA, n, y, incY), incY)
	}
}

// Sgemv is Dgemv for float32.
func (impl BLAS) Sgemv(tA blas.Transpose, m, n int, alpha float32, a []float32, lda int, x []float32, incX int, beta float32, y []float32, incY int) {
	if !tryGemv(impl, tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		impl.Implementation.Sgemv(tA, m, n, alpha, a, lda, x, incX, beta, clipResult(tA, n, y, incY), incY)
	}
}

// clipResult cuts the slice y of a transposed GEMV to its n contiguous elements.
// With beta = 0, gonum's plain-Go kernel clears all of the slice that it is given.
func clipResult[T any](tA blas.Transpose, n int, y []T, incY int) []T {
	if tA != blas.NoTrans && incY == 1 && 0 < n && n < len(y) {
		return y[:n]
	}
	return y
}

// Gonum's GEMV has no set-up, and on amd64 it is vectorised. Weft's overtakes it
// only on a matrix with this many elements, stored in rows that are this long.
var leastGemvElements, leastGemvRow = 8 << 10, 16

// sharedGemvElements is where GEMV starts to use threads. LAPACK follows it with
// an update of the same matrix on one thread, which must fetch back all that went
// to other cores' caches. A matrix that fits there loses more by that than it gains.
const sharedGemvElements = 1 << 20

func tryGemv[T simd.Float](impl BLAS, tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	elements := float64(m) * float64(n)
	if !worthwhile(alpha, m, n, 1) || elements < float64(leastGemvElements) || n < leastGemvRow {
		return false
	}
	if tA != blas.NoTrans {
		m, n = n, m
	}
	w, okA := matrix(tA, m, n, a, lda)
	in, okX := vector(n, x, incX)
	out, okY := vector(m, y, incY)
	if !okA || !okX || !okY {
		return false
	}
	threads := impl.Threads
	if elements < sharedGemvElements {
		threads = 1
	}
	multiply(threads, product(1, m, n, alpha, in, w.T(), beta, out))
	return true
}

func product[T simd.Float](m, n, k int, alpha T, a, b gemm.Matrix[T], beta T, c gemm.Matrix[T]) gemm.Product[T] {
	return gemm.Product[T]{M: m, N: n, K: k, Alpha: alpha, A: gemm.Dense(a), B: gemm.Dense(b), Beta: beta, C: c}
}
