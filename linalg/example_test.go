package linalg_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/linalg"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// exampleScope returns a scope on the CPU, and a function that closes the device.
func exampleScope() (*ops.Scope, func()) {
	dev, err := cpu.Open(context.Background(), cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return ops.NewScope(context.Background(), dev), func() { dev.Close() }
}

func ExampleSolve() {
	s, done := exampleScope()
	defer done()

	a := ops.FromSlice(s, []float64{2, 1, 1, 3}, 2, 2)
	b := ops.FromSlice(s, []float64{4, 7}, 2)
	x, err := tensor.Read[float64](context.Background(), linalg.Solve(s, a, b))
	fmt.Println(x, err)
	// Output: [1 2] <nil>
}

// This fits a line to four points.
func ExampleLstsq() {
	s, done := exampleScope()
	defer done()

	t := ops.FromSlice(s, []float64{0, 1, 2, 3}, 4)
	y := ops.FromSlice(s, []float64{-1, 0.2, 0.9, 2.1}, 4)
	line, _ := linalg.Lstsq(s, s.Stack(1, t, s.OnesLike(t)), y, linalg.RankOptions{})
	values, err := tensor.Read[float64](context.Background(), line)
	fmt.Printf("slope and intercept: %.2f %v\n", values, err)
	// Output: slope and intercept: [1.00 -0.95] <nil>
}

// This finds the share of the variance that lies along each principal component.
func ExampleSVD() {
	s, done := exampleScope()
	defer done()

	points := ops.FromSlice(s, []float64{3, 3, -3, -3, 1, -1, -1, 1}, 4, 2)
	_, values, components := linalg.SVD(s, s.Sub(points, s.Mean(points, 0)))
	variances := s.Mul(values, values)
	shares, _ := tensor.Read[float64](context.Background(), s.Div(variances, s.Sum(variances)))
	first, err := tensor.Read[float64](context.Background(), s.Abs(components.Select(0, 0)))
	fmt.Printf("%.2f, the first along %.3f %v\n", shares, first, err)
	// Output: [0.90 0.10], the first along [0.707 0.707] <nil>
}

// The error of a matrix that has no factor comes out of reading the result.
func ExampleCholesky() {
	s, done := exampleScope()
	defer done()

	good := s.Eye(dtype.F32, 2, 2)
	_, err := tensor.Read[float32](context.Background(), linalg.Cholesky(s, s.Stack(0, good, good, s.Neg(good))))
	if failure, ok := errors.AsType[*tensor.OpError](err); ok {
		fmt.Println(errors.Is(err, linalg.ErrNotPositiveDefinite), failure.Err)
	}
	// Output: true matrix [2] of the batch is not positive definite
}
