//go:build !js

package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/weftgpu/weft/linalg"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A factoring is one function on some square matrices a, each with one column b. Every library
// computes all of its results, and the one that depends on the others is checked: eigenvectors
// and singular vectors by their magnitudes, since they may have either sign.
type factoring struct {
	function    string
	count, size int

	formula string // NumPy's
	weft    func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor
	gonum   func(a, b blas64.General) (result []float64, ok bool) // it may overwrite both
}

var factorings = []factoring{
	{"solve", 1, 2000, "np.linalg.solve(a, b)", linalg.Solve, gonumSolve},
	{"solve", 100_000, 4, "np.linalg.solve(a, b)", linalg.Solve, gonumSolve},
	{"cholesky", 1, 2000, "np.linalg.cholesky(a)", weftCholesky, gonumCholesky},
	{"qr", 1, 2000, "np.linalg.qr(a)[0]", weftQR, gonumQR},
	{"eigh", 1, 500, "abs(np.linalg.eigh(a)[1])", weftEigh, gonumEigh},
	{"svd", 1, 500, "abs(np.linalg.svd(a, full_matrices=False)[0])", weftSVD, gonumSVD},
}

// A problem is a factoring with its operands.
type problem struct {
	factoring
	operands [2][]float64
	shapes   [2][]int
}

// problem draws random matrices. Those to solve have a large element in each row and column, off
// the diagonal, which keeps them well-conditioned and still in need of pivoting.
func (f factoring) problem() problem {
	n, random := f.size, rand.New(rand.NewPCG(1, 1))
	p := problem{factoring: f, shapes: [2][]int{{n, n}, {n, 1}}}
	for i, shape := range p.shapes {
		p.operands[i] = make([]float64, f.count*shape[0]*shape[1])
		for j := range p.operands[i] {
			p.operands[i][j] = 2*random.Float64() - 1
		}
		if f.count > 1 {
			p.shapes[i] = append([]int{f.count}, shape...)
		}
	}
	large := 3 * math.Sqrt(float64(n))
	for a := range slices.Chunk(p.operands[0], n*n) {
		for i, j := range random.Perm(n) {
			switch f.function {
			case "solve":
				a[i*n+j] += large
			case "cholesky":
				a[i*n+i] += large
				fallthrough
			case "eigh":
				for j := range i {
					a[j*n+i] = a[i*n+j]
				}
			}
		}
	}
	return p
}

func weftCholesky(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor { return linalg.Cholesky(s, a) }

func weftQR(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor {
	q, _ := linalg.QR(s, a)
	return q
}

func weftEigh(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor {
	_, vectors := linalg.Eigh(s, a)
	return s.Abs(vectors)
}

func weftSVD(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor {
	u, _, _ := linalg.SVD(s, a)
	return s.Abs(u)
}

// runGonum gives stock gonum copies of the operands, as the other libraries make.
func (p problem) runGonum() (results []float64, err error) {
	n, as, bs := p.size, slices.Clone(p.operands[0]), slices.Clone(p.operands[1])
	for i := range p.count {
		a := blas64.General{Rows: n, Cols: n, Stride: n, Data: as[i*n*n:][:n*n]}
		result, ok := p.gonum(a, blas64.General{Rows: n, Cols: 1, Stride: 1, Data: bs[i*n:][:n]})
		if !ok {
			return nil, errors.New("the factorisation failed")
		}
		results = append(results, result...)
	}
	return results, nil
}

func gonumSolve(a, b blas64.General) ([]float64, bool) {
	pivots := make([]int, a.Rows)
	ok := lapack64.Getrf(a, pivots)
	lapack64.Getrs(blas.NoTrans, a, b, pivots)
	return b.Data, ok
}

func gonumCholesky(a, _ blas64.General) ([]float64, bool) {
	_, ok := lapack64.Potrf(blas64.Symmetric{N: a.Rows, Stride: a.Stride, Data: a.Data, Uplo: blas.Lower})
	for i := range a.Rows {
		clear(a.Data[i*a.Stride:][i+1 : a.Cols])
	}
	return a.Data, ok
}

func gonumQR(a, _ blas64.General) ([]float64, bool) {
	const blockSize = 64 // at least gonum's
	tau, work := make([]float64, a.Cols), make([]float64, blockSize*a.Cols)
	lapack64.Geqrf(a, tau, work, len(work))
	lapack64.Orgqr(a, tau, work, len(work))
	return a.Data, true
}

func gonumEigh(a, _ blas64.General) ([]float64, bool) {
	var eigen mat.EigenSym
	return magnitudes(eigen.Factorize(mat.NewSymDense(a.Rows, a.Data), true), eigen.VectorsTo)
}

func gonumSVD(a, _ blas64.General) ([]float64, bool) {
	var svd mat.SVD
	return magnitudes(svd.Factorize(mat.NewDense(a.Rows, a.Cols, a.Data), mat.SVDThin), svd.UTo)
}

// magnitudes returns those of the vectors that a factorisation stores, if it has worked.
func magnitudes(worked bool, store func(*mat.Dense)) ([]float64, bool) {
	if !worked {
		return nil, false
	}
	var vectors mat.Dense
	store(&vectors)
	values := vectors.RawMatrix().Data
	for i, x := range values {
		values[i] = math.Abs(x)
	}
	return values, true
}
