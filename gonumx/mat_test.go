package gonumx_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/weftgpu/weft/gonumx"
	"github.com/weftgpu/weft/internal/testing/turns"
)

// A job is everyday gonum code. It returns a function that gives its result, so
// that benchmarks do not time extracting that.
type job func() func() mat.Matrix

func jobs(n int) map[string]job {
	r, a := rand.New(rand.NewPCG(1, 2)), mat.NewDense(n, n, nil)
	a.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, a)
	definite := mat.NewSymDense(n, nil)
	for at := range n * n {
		definite.SetSym(at/n, at%n, a.At(at/n, at%n))
	}
	for i := range n {
		definite.SetSym(i, i, float64(n))
	}
	var (
		out      mat.Dense
		lu       mat.LU
		cholesky mat.Cholesky
		qr       mat.QR
		svd      mat.SVD
		eigen    mat.EigenSym
	)
	dense := func() mat.Matrix { return mat.DenseCopyOf(&out) }
	return map[string]job{
		"Mul": func() func() mat.Matrix { out.Mul(a, a); return dense },
		"LU": func() func() mat.Matrix {
			lu.Factorize(a)
			return func() mat.Matrix { return lu.LTo(new(mat.TriDense)) }
		},
		"Cholesky": func() func() mat.Matrix {
			cholesky.Factorize(definite)
			return func() mat.Matrix { return mat.DenseCopyOf(cholesky.RawU()) }
		},
		"QR": func() func() mat.Matrix {
			qr.Factorize(a)
			return func() mat.Matrix { qr.RTo(&out); return dense() }
		},
		"SVD": func() func() mat.Matrix {
			svd.Factorize(a, mat.SVDThin)
			return func() mat.Matrix { return mat.NewVecDense(n, svd.Values(nil)) }
		},
		"EigenSym": func() func() mat.Matrix {
			eigen.Factorize(definite, true)
			return func() mat.Matrix { return mat.NewVecDense(n, eigen.Values(nil)) }
		},
		"LeastSquares": leastSquares(n, max(n/20, 1)),
		"Inverse": func() func() mat.Matrix {
			if err := out.Inverse(definite); err != nil {
				panic(err)
			}
			return dense
		},
	}
}

// leastSquares fits a tall matrix, which gonum factorizes a column at a time.
func leastSquares(rows, cols int) job {
	r, a, b := rand.New(rand.NewPCG(3, 4)), mat.NewDense(rows, cols, nil), mat.NewDense(rows, 1, nil)
	for _, m := range []*mat.Dense{a, b} {
		m.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, m)
	}
	return func() func() mat.Matrix {
		var x mat.Dense
		if err := x.Solve(a, b); err != nil {
			panic(err)
		}
		return func() mat.Matrix { return &x }
	}
}

func with(impl blas.Float64, j job) func() mat.Matrix {
	defer blas64.Use(blas64.Implementation())
	blas64.Use(impl)
	return j()
}

func checkJob(t testing.TB, j job) {
	want := with(gonum.Implementation{}, j)()
	if got := with(gonumx.BLAS{}, j)(); !mat.EqualApprox(got, want, 1e-9) {
		t.Fatal("the result differs from stock gonum's")
	}
}

func TestEverydayGonumCode(t *testing.T) {
	for name, j := range jobs(290) {
		if name == "SVD" || name == "EigenSym" { // at this size they would take longer than all the rest
			j = jobs(130)[name]
		}
		t.Run(name, func(t *testing.T) { checkJob(t, j) })
	}
}

func BenchmarkAgainstStockGonum(b *testing.B) {
	for _, c := range []struct {
		name string
		n    int
	}{
		{"Mul", 4}, {"Mul", 8}, {"Mul", 32}, {"Mul", 1024}, {"LU", 2000}, {"Cholesky", 2000}, {"QR", 1000}, {"Inverse", 1000},
		{"LeastSquares", 200}, {"LeastSquares", 2000}, {"SVD", 300}, {"EigenSym", 500},
	} {
		b.Run(fmt.Sprint(c.name, "/", c.n), func(b *testing.B) {
			j := jobs(c.n)[c.name]
			checkJob(b, j)
			turns.Lead(b, "×gonum", func() { with(gonumx.BLAS{}, j) }, func() { with(gonum.Implementation{}, j) })
		})
	}
}
