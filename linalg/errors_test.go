package linalg_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/linalg"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// wantError checks that reading x fails, in the words given and at a line of the tests.
func (r rig) wantError(x *tensor.Tensor, cause error, text string) {
	r.Helper()
	_, err := tensor.ReadAs[float64](r.Context(), x)
	if !errors.Is(err, cause) || !strings.Contains(err.Error(), text) || !strings.Contains(err.Error(), "_test.go:") {
		r.Errorf("the error is %v, want %q for %v", err, text, cause)
	}
}

// spoiled returns identities [2, 3, n, n], but for one value in the last corner of two.
func (r rig) spoiled(n int, value float64) *tensor.Tensor {
	a := r.s.Contiguous(r.s.Eye(r.dt, n, n).BroadcastTo(2, 3, n, n))
	if err := r.s.Assign(a.Select(0, 1).Narrow(0, 1, 2).Select(1, n-1).Select(1, n-1), r.s.Scalar(value)); err != nil {
		r.Fatal(err)
	}
	return a
}

func TestLateErrorsNameTheMatrix(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		for _, n := range []int{2, 35} {
			singular, b := r.spoiled(n, 0), r.s.Ones(r.dt, n)
			for _, name := range []string{"Solve", "SolveTriangular", "Inv"} {
				x := functions[name](r.s, all(singular, b))[0]
				r.wantError(r.s.Sum(x), linalg.ErrSingular, "linalg."+name+": matrix [1 1] of the batch is singular")
			}
			for _, value := range []float64{0, -1, math.NaN()} {
				r.wantError(linalg.Cholesky(r.s, r.spoiled(n, value)), linalg.ErrNotPositiveDefinite, "matrix [1 1] of the batch is not positive definite")
			}
			r.wantError(linalg.Inv(r.s, r.s.Ones(r.dt, n, n)), linalg.ErrSingular, "linalg.Inv: the matrix is singular")

			// Other tensors are not harmed, and these two have an answer for a singular matrix.
			sign, logAbs := linalg.SlogDet(r.s, singular)
			r.want("the sign", sign, 0, []float64{1, 1, 1, 1, 0, 0}, 2, 3)
			r.want("the logarithm", logAbs, 0, []float64{0, 0, 0, 0, math.Inf(-1), math.Inf(-1)}, 2, 3)
			r.want("the determinant", linalg.Det(r.s, singular), 0, []float64{1, 1, 1, 1, 0, 0}, 2, 3)
		}
	})
}

func TestLateErrorInALongBatch(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		a := r.s.Sub(r.s.Arange(r.dt, 0, 70_001, 1), r.s.Scalar(69_999)).View(-1, 1, 1)
		r.wantError(linalg.Inv(r.s, a), linalg.ErrSingular, "matrix [69999] of the batch")
	})
}

func TestNaNAndInfinityAreNeitherLostNorEndless(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		for _, n := range []int{3, 35} {
			for _, value := range []float64{math.NaN(), math.Inf(-1)} {
				x := all(r.spoiled(n, value), r.s.Ones(r.dt, n))
				for _, name := range []string{"Eigh", "Eigvalsh", "SVD", "SVDVals", "Pinv", "Lstsq", "MatrixRank", "Cond"} {
					for _, result := range functions[name](r.s, x) {
						r.wantError(result, linalg.ErrNoConvergence, "matrix [1 1] of the batch holds NaN or an infinity")
					}
				}
			}
			tall := r.s.Repeat(r.spoiled(n, math.Inf(1)), 1, 1, 4, 1)
			r.wantError(functions["Lstsq"](r.s, all(tall, r.s.Ones(r.dt, 4*n)))[0], linalg.ErrNoConvergence, "matrix [1 1] of the batch holds NaN")
			x := all(r.spoiled(n, math.NaN()), r.s.Ones(r.dt, n))
			for _, name := range []string{"Solve", "SolveTriangular", "Inv", "Det", "SlogDet", "LU", "QR"} {
				results := functions[name](r.s, x)
				hasNaN := r.s.Any(r.s.Reshape(r.s.IsNaN(results[len(results)-1]), 6, -1), 1)
				r.want("where "+name+" gives NaN", hasNaN, 0, []float64{0, 0, 0, 0, 1, 1}, 6)
			}
		}
	})
}

func TestLstsqKeepsNaNToItsColumn(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		const rows = 2101 // enough to be cut into slices
		a, b := r.s.Normal(r.dt, 1, rows, 1), r.s.Normal(r.dt, 2, rows, 2)
		a = r.s.Concat(1, a, r.s.OnesLike(a))
		want, _ := linalg.Lstsq(r.s, a, b, linalg.RankOptions{})
		if err := r.s.Assign(b.Select(0, 3).Select(0, 0), r.s.Scalar(math.NaN())); err != nil {
			r.Fatal(err)
		}
		x, _ := linalg.Lstsq(r.s, a, b, linalg.RankOptions{})
		r.want("where x is NaN", r.s.IsNaN(x), 0, []float64{1, 0, 1, 0}, 2, 2)
		r.wantSame("the other column", x.Select(1, 1), 100, want.Select(1, 1))
	})
}

func TestBadArguments(t *testing.T) {
	r := newRig(t, testenv.CPU(t), dtype.F32)
	s, square := r.s, r.s.Eye(r.dt, 3, 3)
	for name, f := range functions {
		integers := s.Eye(dtype.I32, 3, 3)
		r.wantError(f(s, all(integers, integers))[0], tensor.ErrDType, "linalg."+name)
		r.wantError(f(s, all(nil, nil))[0], tensor.ErrArgument, "tensor is nil")
		r.wantError(f(nil, all(square, square))[0], tensor.ErrArgument, "scope is nil")
		if name != "VectorNorm" {
			r.wantError(f(s, all(s.Ones(r.dt, 3), square))[0], tensor.ErrShape, "a matrix needs two axes")
			r.wantError(f(s, all(s.Scalar(1), square))[0], tensor.ErrShape, "a matrix needs two axes")
		}
	}
	for _, name := range []string{"Solve", "SolveTriangular", "Inv", "Det", "SlogDet", "Cholesky", "Eigh", "Eigvalsh"} {
		r.wantError(functions[name](s, all(s.Ones(r.dt, 3, 2), square))[0], tensor.ErrShape, "must be square")
	}
	for _, name := range []string{"Solve", "SolveTriangular", "Lstsq"} {
		f := functions[name]
		r.wantError(f(s, all(square, s.Ones(r.dt, 2, 3)))[0], tensor.ErrShape, "[3 3] and [2 3]")
		r.wantError(f(s, all(square, s.Scalar(1)))[0], tensor.ErrShape, "a row for each")
		r.wantError(f(s, all(square.BroadcastTo(2, 3, 3), square.BroadcastTo(4, 3, 3)))[0], tensor.ErrShape, "do not broadcast")
		r.wantError(f(s, all(square, s.Ones(dtype.F64, 3)))[0], tensor.ErrDType, "f32 and f64")
	}
	r.wantError(linalg.Pinv(s, square, linalg.RankOptions{RelativeTolerance: -1}), tensor.ErrArgument, "tolerance")
	r.wantError(linalg.Pinv(s, square, linalg.RankOptions{AbsoluteTolerance: math.NaN()}), tensor.ErrArgument, "tolerance")
	r.wantError(linalg.MatrixNorm(s, square, 9), tensor.ErrArgument, "9 is not a Norm")
	r.wantError(linalg.VectorNorm(s, square, math.NaN()), tensor.ErrArgument, "NaN")
	r.wantError(linalg.VectorNorm(s, square, 3, 2), tensor.ErrShape, "linalg.VectorNorm")
	r.wantError(linalg.Cond(s, s.Ones(r.dt, 0, 3)), tensor.ErrShape, "empty")
}

func TestF64NeedsTheFeature(t *testing.T) {
	r := newRig(t, testenv.WebGPU(t), dtype.F64)
	if slices.Contains(r.s.Device().Info().Features, "f64") {
		r = downgraded(t, dtype.F64, lacking("f64"))
	}
	for _, n := range []int{2, 35} {
		a := r.tensor(slices.Repeat([]float64{1}, n*n), n, n)
		for name, f := range functions {
			r.wantError(f(r.s, all(a, a))[0], tensor.ErrUnsupported, "linalg."+name)
		}
	}
}

// endsAfter is a context that is cancelled once it has been asked so many times.
type endsAfter struct {
	context.Context
	asked chan struct{}
}

func (c endsAfter) Err() error {
	select {
	case c.asked <- struct{}{}:
		return nil
	default:
		return context.Canceled
	}
}

func TestCancellationAtAnyPoint(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		a := gram(r.s, r.wellConditioned(1, 35, 35))
		for name, f := range functions {
			if !r.onCPU() && !slices.Contains([]string{"Solve", "Cholesky", "Eigh", "Lstsq"}, name) {
				continue // the others are parts of these
			}
			for asks := 1; ; asks += 1 + asks/4 {
				s := ops.NewScope(endsAfter{r.Context(), make(chan struct{}, asks)}, r.s.Device())
				results := f(s, all(a, a))
				err := results[len(results)-1].Err()
				if s.Close(); err == nil {
					break
				}
				if !errors.Is(err, context.Canceled) {
					r.Fatalf("%s, cancelled at its question %d: %v", name, asks, err)
				}
			}
		}
	})
}
