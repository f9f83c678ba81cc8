package gonumx

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/blas/testblas"
)

// takeEveryCall keeps small calls from going to gonum's kernels.
func takeEveryCall(t *testing.T) {
	work, elements, row := leastWork, leastGemvElements, leastGemvRow
	leastWork, leastGemvElements, leastGemvRow = 0, 0, 0
	t.Cleanup(func() { leastWork, leastGemvElements, leastGemvRow = work, elements, row })
}

// Least squares spends most of its time in such calls.
func TestSmallAndNarrowGemvStaysWithGonum(t *testing.T) {
	for _, c := range []struct {
		rows, cols int
		taken      bool
	}{{2000, 100, true}, {2000, 7, false}, {32, 32, false}} {
		a, x, y := make([]float64, c.rows*c.cols), make([]float64, c.rows), make([]float64, c.cols)
		if taken := tryGemv(BLAS{}, blas.Trans, c.rows, c.cols, 1, a, c.cols, x, 1, 0, y, 1); taken != c.taken {
			t.Errorf("%d×%d: Weft takes it: %t", c.rows, c.cols, taken)
		}
	}
}

// Gonum's plain-Go kernel, which arm64 and the noasm tag select, clears all of the slice.
func TestGemvWritesNothingPastY(t *testing.T) {
	const n = 32
	for _, alpha := range []float64{1, 0} {
		y64, y32 := slices.Repeat([]float64{7}, n+1), slices.Repeat([]float32{7}, n+1)
		BLAS{}.Dgemv(blas.Trans, n, n, alpha, make([]float64, n*n), n, make([]float64, n), 1, 0, y64, 1)
		BLAS{}.Sgemv(blas.Trans, n, n, float32(alpha), make([]float32, n*n), n, make([]float32, n), 1, 0, y32, 1)
		if y64[n-1] != 0 || y64[n] != 7 || y32[n-1] != 0 || y32[n] != 7 {
			t.Errorf("with alpha %v the slices end in %v and %v, want [0 7]", alpha, y64[n-1:], y32[n-1:])
		}
	}
}

func TestGonumsSuite(t *testing.T) {
	takeEveryCall(t)
	var impl BLAS
	for name, test := range map[string]func(*testing.T){
		"Dgemm":  func(t *testing.T) { testblas.TestDgemm(t, impl) },
		"Drotg":  func(t *testing.T) { testblas.DrotgTest(t, impl, false) },
		"Dgbmv":  func(t *testing.T) { testblas.DgbmvTest(t, impl) },
		"Dgemv":  func(t *testing.T) { testblas.DgemvTest(t, impl) },
		"Dger":   func(t *testing.T) { testblas.DgerTest(t, impl) },
		"Dsbmv":  func(t *testing.T) { testblas.DsbmvTest(t, impl) },
		"Dspmv":  func(t *testing.T) { testblas.DspmvTest(t, impl) },
		"Dspr":   func(t *testing.T) { testblas.DsprTest(t, impl) },
		"Dspr2":  func(t *testing.T) { testblas.Dspr2Test(t, impl) },
		"Dsymm":  func(t *testing.T) { testblas.DsymmTest(t, impl) },
		"Dsymv":  func(t *testing.T) { testblas.DsymvTest(t, impl) },
		"Dsyr":   func(t *testing.T) { testblas.DsyrTest(t, impl) },
		"Dsyr2":  func(t *testing.T) { testblas.Dsyr2Test(t, impl) },
		"Dsyr2k": func(t *testing.T) { testblas.Dsyr2kTest(t, impl) },
		"Dsyrk":  func(t *testing.T) { testblas.DsyrkTest(t, impl) },
		"Dtbmv":  func(t *testing.T) { testblas.DtbmvTest(t, impl) },
		"Dtbsv":  func(t *testing.T) { testblas.DtbsvTest(t, impl) },
		"Dtpmv":  func(t *testing.T) { testblas.DtpmvTest(t, impl) },
		"Dtpsv":  func(t *testing.T) { testblas.DtpsvTest(t, impl) },
		"Dtrmm":  func(t *testing.T) { testblas.DtrmmTest(t, impl) },
		"Dtrmv":  func(t *testing.T) { testblas.DtrmvTest(t, impl) },
		"Dtrsm":  func(t *testing.T) { testblas.DtrsmTest(t, impl) },
		"Dtrsv":  func(t *testing.T) { testblas.DtrsvTest(t, impl) },
		"Dtxmv":  func(t *testing.T) { testblas.DtxmvTest(t, impl) },
		"Ddot":   func(t *testing.T) { testblas.DdotTest(t, impl) },
		"Dnrm2":  func(t *testing.T) { testblas.Dnrm2Test(t, impl) },
		"Dasum":  func(t *testing.T) { testblas.DasumTest(t, impl) },
		"Idamax": func(t *testing.T) { testblas.IdamaxTest(t, impl) },
		"Dswap":  func(t *testing.T) { testblas.DswapTest(t, impl) },
		"Dcopy":  func(t *testing.T) { testblas.DcopyTest(t, impl) },
		"Daxpy":  func(t *testing.T) { testblas.DaxpyTest(t, impl) },
		"Drotmg": func(t *testing.T) { testblas.DrotmgTest(t, impl) },
		"Drot":   func(t *testing.T) { testblas.DrotTest(t, impl) },
		"Drotm":  func(t *testing.T) { testblas.DrotmTest(t, impl) },
		"Dscal":  func(t *testing.T) { testblas.DscalTest(t, impl) },
	} {
		t.Run(name, test)
	}
}

// routines are the five that BLAS replaces, over one type.
type routines[T float32 | float64] struct {
	gemm       func(blas.Transpose, blas.Transpose, int, int, int, T, []T, int, []T, int, T, []T, int)
	gemv       func(blas.Transpose, int, int, T, []T, int, []T, int, T, []T, int)
	syrk       func(blas.Uplo, blas.Transpose, int, int, T, []T, int, T, []T, int)
	trsm, trmm func(blas.Side, blas.Uplo, blas.Transpose, blas.Diag, int, int, T, []T, int, []T, int)
}

func routines32(b blas.Float32) routines[float32] {
	return routines[float32]{b.Sgemm, b.Sgemv, b.Ssyrk, b.Strsm, b.Strmm}
}

func routines64(b blas.Float64) routines[float64] {
	return routines[float64]{b.Dgemm, b.Dgemv, b.Dsyrk, b.Dtrsm, b.Dtrmm}
}

// A call draws arguments, which are the same for the same seed.
type call[T float32 | float64] struct {
	*rand.Rand
	largest int
	faulty  bool // whether an argument may be invalid
}

func oneOf[E any](r *rand.Rand, choices ...E) E { return choices[r.IntN(len(choices))] }

// fault is usually 0.
func (c call[T]) fault() int {
	if c.faulty && c.IntN(10) == 0 {
		return 1
	}
	return 0
}

func (c call[T]) size() int {
	return oneOf(c.Rand, 1, 1+c.IntN(min(20, c.largest)), 1+c.IntN(c.largest), 1+c.IntN(c.largest)) - c.fault()*2
}

func (c call[T]) scalar() T { return oneOf[T](c.Rand, 0, 1, 1, -0.75, 2) }

func flag[E ~byte, T float32 | float64](c call[T], choices ...E) E {
	return oneOf(c.Rand, choices...) - E(c.fault()*60)
}

func (c call[T]) trans() blas.Transpose {
	return flag(c, blas.NoTrans, blas.NoTrans, blas.Trans, blas.ConjTrans)
}

func (c call[T]) matrix(t blas.Transpose, rows, cols int) (data []T, stride int) {
	if t != blas.NoTrans {
		rows, cols = cols, rows
	}
	stride = cols + c.IntN(3) - c.fault()*3
	data = make([]T, max(0, (rows-1)*stride+cols-c.fault()))
	for i := range data {
		data[i] = T(2*c.Float64() - 1)
	}
	return data, stride
}

func (c call[T]) vector(n int) (data []T, inc int) {
	data, inc = c.matrix(blas.NoTrans, n, 1)
	return data, inc * oneOf(c.Rand, 1, 1, -1)
}

// triangle is well conditioned, and has NaN wherever it must not be read.
func (c call[T]) triangle(ul blas.Uplo, d blas.Diag, n int) ([]T, int) {
	data, stride := c.matrix(blas.NoTrans, n, n)
	for at := range data {
		switch i, j := at/max(stride, 1), at%max(stride, 1); {
		case i == j && d == blas.NonUnit:
			data[at] += 2
		case i == j || (i < j) != (ul == blas.Upper):
			data[at] = T(math.NaN())
		default:
			data[at] *= T(2 / math.Sqrt(float64(4*n+4)))
		}
	}
	return data, stride
}

// output is full of NaN if beta says that it must not be read.
func output[T float32 | float64](data []T, beta T) []T {
	if beta == 0 {
		return slices.Repeat([]T{T(math.NaN())}, len(data))
	}
	return data
}

// run makes one of five calls, and returns its output or what it panicked with.
func (c call[T]) run(r routines[T], which int) (out []T, panicked any) {
	defer func() { panicked = recover() }()
	m, n, k, alpha, beta, tA, ul := c.size(), c.size(), c.size(), c.scalar(), c.scalar(), c.trans(), flag(c, blas.Upper, blas.Lower)
	var ld int
	switch which {
	case 0:
		tB := c.trans()
		a, lda := c.matrix(tA, m, k)
		b, ldb := c.matrix(tB, k, n)
		out, ld = c.matrix(blas.NoTrans, m, n)
		out = output(out, beta)
		r.gemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, out, ld)
	case 1:
		a, lda := c.matrix(tA, m, n)
		x, incX := c.vector(n)
		out, ld = c.vector(m)
		if tA != blas.NoTrans {
			m, n = n, m
		}
		r.gemv(tA, m, n, alpha, a, lda, x, incX, beta, out, ld)
	case 2:
		a, lda := c.matrix(tA, n, k)
		out, ld = c.matrix(blas.NoTrans, n, n)
		r.syrk(ul, tA, n, k, alpha, a, lda, beta, out, ld)
	default:
		side, d, order, routine := flag(c, blas.Left, blas.Right), flag(c, blas.Unit, blas.NonUnit), m, r.trsm
		if side == blas.Right {
			order = n
		}
		if which == 4 {
			routine = r.trmm
		}
		a, lda := c.triangle(ul, d, order)
		out, ld = c.matrix(blas.NoTrans, m, n)
		routine(side, ul, tA, d, m, n, alpha, a, lda, out, ld)
	}
	return out, nil
}

// agree holds got to the results and the panics of want.
func agree[T float32 | float64](t *testing.T, got, want routines[T], calls, largest int, faulty bool, tolerance float64) {
	for seed := range calls {
		draw := func() call[T] { return call[T]{rand.New(rand.NewPCG(uint64(seed), 1)), largest, faulty} }
		name := fmt.Sprint([]string{"gemm", "gemv", "syrk", "trsm", "trmm"}[seed%5], " with seed ", seed)
		ours, ourPanic := draw().run(got, seed%5)
		theirs, theirPanic := draw().run(want, seed%5)
		if ourPanic != theirPanic {
			t.Fatalf("%s: panic %v, want %v", name, ourPanic, theirPanic)
		}
		for i := range theirs {
			x, y := float64(ours[i]), float64(theirs[i])
			if math.IsNaN(x) != math.IsNaN(y) || math.Abs(x-y) > tolerance*(1+math.Abs(y)) {
				t.Fatalf("%s: element %d is %v, want %v", name, i, x, y)
			}
		}
	}
}

func TestAgreesWithGonum(t *testing.T) {
	takeEveryCall(t)
	calls := 500
	if testing.Short() {
		calls = 100
	}
	var stock gonum.Implementation
	t.Run("f32", func(t *testing.T) { agree(t, routines32(BLAS{Threads: 1}), routines32(stock), calls, 300, false, 1e-4) })
	t.Run("f64", func(t *testing.T) { agree(t, routines64(BLAS{}), routines64(stock), calls, 300, false, 1e-12) })
}

func TestInvalidArgumentsPanicAsInGonum(t *testing.T) {
	takeEveryCall(t)
	agree(t, routines64(BLAS{}), routines64(gonum.Implementation{}), 3000, 6, true, 1e-12)
}
