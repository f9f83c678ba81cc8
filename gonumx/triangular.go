package gonumx

import (
	"gonum.org/v1/gonum/blas"

	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// Dtrsm solves op(A)·X = alpha·B or X·op(A) = alpha·B for a triangular A, and
// stores X in B.
func (impl BLAS) Dtrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if !tryTriangular(impl, solving, s, ul, tA, d, m, n, alpha, a, lda, b, ldb) {
		impl.Implementation.Dtrsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

// Strsm is Dtrsm for float32.
func (impl BLAS) Strsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	if !tryTriangular(impl, solving, s, ul, tA, d, m, n, alpha, a, lda, b, ldb) {
		impl.Implementation.Strsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

// Dtrmm computes B = alpha·op(A)·B or B = alpha·B·op(A) for a triangular A.
func (impl BLAS) Dtrmm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if !tryTriangular(impl, multiplying, s, ul, tA, d, m, n, alpha, a, lda, b, ldb) {
		impl.Implementation.Dtrmm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

// Strmm is Dtrmm for float32.
func (impl BLAS) Strmm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	if !tryTriangular(impl, multiplying, s, ul, tA, d, m, n, alpha, a, lda, b, ldb) {
		impl.Implementation.Strmm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

type action bool

const (
	solving     action = true
	multiplying action = false
)

// A triangular is a call of TRSM or TRMM, with A on the left of n columns of B.
type triangular[T simd.Float] struct {
	action      action
	upper, unit bool
	n           int
	a, b        gemm.Matrix[T]
	workers     int
}

func tryTriangular[T simd.Float](impl BLAS, act action, s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha T, a []T, lda int, b []T, ldb int) bool {
	order := m
	if s == blas.Right {
		order = n
	}
	if !worthwhile(alpha, m, n, (order+1)/2) {
		return false
	}
	triangle, okA := matrix(tA, order, order, a, lda)
	rhs, okB := matrix(blas.NoTrans, m, n, b, ldb)
	if !okA || !okB || s != blas.Left && s != blas.Right || ul != blas.Upper && ul != blas.Lower || d != blas.Unit && d != blas.NonUnit {
		return false
	}
	t := triangular[T]{
		action: act, upper: (ul == blas.Upper) == (tA == blas.NoTrans), unit: d == blas.Unit,
		n: n, a: triangle, b: rhs, workers: impl.workers(),
	}
	if s == blas.Right { // X·A = (Aᵀ·Xᵀ)ᵀ
		t.upper, t.n, t.a, t.b = !t.upper, m, t.a.T(), t.b.T()
	}
	t.apply(0, order, alpha)
	return true
}

// apply handles the triangle of m rows that starts at element (start, start). It
// halves it into two more and a rectangle, which leaves most of the work to GEMM.
func (t *triangular[T]) apply(start, m int, alpha T) {
	if m <= leafRows {
		t.applyLeaf(start, m, alpha)
		return
	}
	// The rectangle carries the source rows of B into the target rows.
	h := firstHalf(m)
	source, sources, target, targets := start, h, start+h, m-h
	if t.upper {
		source, sources, target, targets = target, targets, source, sources
	}
	carry := func(alpha, beta T) {
		multiply(t.workers, product(targets, t.n, sources, alpha, t.a.From(target, source), t.b.From(source, 0), beta, t.b.From(target, 0)))
	}
	if t.action == solving {
		t.apply(source, sources, alpha)
		carry(-1, alpha)
		t.apply(target, targets, 1)
	} else {
		t.apply(target, targets, alpha)
		carry(alpha, 1)
		t.apply(source, sources, alpha)
	}
}
