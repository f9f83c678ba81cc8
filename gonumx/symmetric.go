package gonumx

import (
	"gonum.org/v1/gonum/blas"

	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// Dsyrk computes one triangle of C = alpha·op(A)·op(A)ᵀ + beta·C.
func (impl BLAS) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if !trySyrk(impl, ul, tA, n, k, alpha, a, lda, beta, c, ldc) {
		impl.Implementation.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Ssyrk is Dsyrk for float32.
func (impl BLAS) Ssyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float32, a []float32, lda int, beta float32, c []float32, ldc int) {
	if !trySyrk(impl, ul, tA, n, k, alpha, a, lda, beta, c, ldc) {
		impl.Implementation.Ssyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

func trySyrk[T simd.Float](impl BLAS, ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, beta T, c []T, ldc int) bool {
	if !worthwhile(alpha, n, n, k) {
		return false
	}
	factor, okA := matrix(tA, n, k, a, lda)
	out, okC := matrix(blas.NoTrans, n, n, c, ldc)
	if !okA || !okC || ul != blas.Upper && ul != blas.Lower {
		return false
	}
	u := rankUpdate[T]{upper: ul == blas.Upper, k: k, alpha: alpha, beta: beta, a: factor, c: out}
	multiply(impl.Threads, u.products(nil, 0, n)...)
	return true
}

// diagonalBlock is the largest square on the diagonal that is computed whole.
// Half of it is wasted, but smaller products run less efficiently.
const diagonalBlock = 96

// A rankUpdate is one call of SYRK.
type rankUpdate[T simd.Float] struct {
	upper       bool
	k           int
	alpha, beta T
	a, c        gemm.Matrix[T]
}

// products appends those that cover the triangle of n rows that starts at
// element (start, start). It halves the triangle into a rectangle and two more.
func (u *rankUpdate[T]) products(list []gemm.Product[T], start, n int) []gemm.Product[T] {
	block := func(row, col, rows, cols int) gemm.Product[T] {
		return product(rows, cols, u.k, u.alpha, u.a.From(row, 0), u.a.From(col, 0).T(), u.beta, u.c.From(row, col))
	}
	if n <= diagonalBlock {
		p := block(start, start, n, n)
		p.Epilogue = &triangleStore[T]{upper: u.upper, beta: u.beta, c: p.C}
		p.Beta, p.C = 0, gemm.Matrix[T]{}
		return append(list, p)
	}
	h := firstHalf(n)
	if u.upper {
		list = append(list, block(start, start+h, h, n-h))
	} else {
		list = append(list, block(start+h, start, n-h, h))
	}
	return u.products(u.products(list, start, h), start+h, n-h)
}

// firstHalf splits n > 48 where both sides of the GEMM kernel's tile fit evenly.
func firstHalf(n int) int {
	const unit = 48
	return (n + unit) / (2 * unit) * unit
}

// A triangleStore adds one triangle of a square product to beta·c.
type triangleStore[T simd.Float] struct {
	upper bool
	beta  T
	c     gemm.Matrix[T]
}

// Finish implements gemm.Epilogue.
func (s *triangleStore[T]) Finish(t gemm.Tile[T]) {
	for i := range t.Rows {
		diagonal := t.Row + i - t.Col
		lo, hi := 0, min(diagonal+1, t.Cols)
		if s.upper {
			lo, hi = max(diagonal, 0), t.Cols
		}
		if lo >= hi {
			continue
		}
		sums, out := t.Data[i*t.Stride:][lo:hi], s.c.Data[s.c.From(t.Row+i, t.Col).Offset:][lo:hi]
		if s.beta == 0 {
			copy(out, sums)
		} else {
			simd.AddScaled(out, sums, out, s.beta)
		}
	}
}
