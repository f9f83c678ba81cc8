//go:build !js

package main

import (
	"context"
	"encoding/binary"
	"time"

	"gonum.org/v1/gonum/blas"
	stock "gonum.org/v1/gonum/blas/gonum"

	"github.com/weftgpu/weft/internal/apps/bench"
)

// gonum is gonum's own BLAS, on the named processor.
type gonum struct{ device string }

func (g gonum) Label() bench.Label { return bench.Label{Library: "gonum 0.17.0", Device: g.device} }

func (gonum) Prepare(_ context.Context, w bench.Work) (bench.Trial, error) {
	switch impl := (stock.Implementation{}); {
	case w.Op != "gemm" && w.Op != "gemv":
		return nil, bench.ErrUnavailable
	case w.DType == "f32":
		return prepareBLAS(w, impl.Sgemm, impl.Sgemv)
	case w.DType == "f64":
		return prepareBLAS(w, impl.Dgemm, impl.Dgemv)
	default:
		return nil, bench.ErrUnavailable
	}
}

func prepareBLAS[T float32 | float64](
	w bench.Work,
	gemm func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int),
	gemv func(tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int),
) (bench.Trial, error) {
	shapes, transposes := w.Operands(), [2]blas.Transpose{blas.NoTrans, blas.NoTrans}
	var in [2][]T
	for i := range in {
		data := w.Data(i)
		in[i] = make([]T, len(data)/binary.Size(T(0)))
		if _, err := binary.Decode(data, binary.LittleEndian, in[i]); err != nil {
			return nil, err
		}
		if w.Transposed(i) {
			transposes[i] = blas.Trans
		}
	}
	if w.Op == "gemv" {
		y := make([]T, w.Shape[0])
		return hostTrial[T](func() ([]T, error) {
			gemv(transposes[0], shapes[0][0], shapes[0][1], 1, in[0], shapes[0][1], in[1], 1, 0, y, 1)
			return y, nil
		}), nil
	}
	m, n, k := w.Shape[0], w.Shape[1], w.Shape[2]
	c := make([]T, m*n)
	return hostTrial[T](func() ([]T, error) {
		gemm(transposes[0], transposes[1], m, n, k, 1, in[0], shapes[0][1], in[1], shapes[1][1], 0, c, n)
		return c, nil
	}), nil
}

// A hostTrial is work that returns its result in Go's memory.
type hostTrial[T float32 | float64] func() ([]T, error)

func (t hostTrial[T]) Sample(_ context.Context, at []int) (values []float64, err error) {
	result, err := t()
	for _, i := range at {
		if err == nil {
			values = append(values, float64(result[i]))
		}
	}
	return values, err
}

func (t hostTrial[T]) Run(_ context.Context, runs int) (time.Duration, error) {
	start := time.Now()
	for range runs {
		if _, err := t(); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}

func (hostTrial[T]) Close() {}
