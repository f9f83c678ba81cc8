package onnxcase

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/weftgpu/weft/tensor"
)

// A Tolerance says how far floats may be from those expected. Other dtypes must be exact.
type Tolerance struct {
	// An element may be off by Absolute + Relative·|expected|.
	Relative float64 `json:"rtol"`
	Absolute float64 `json:"atol"`

	// RMS bounds the root mean square of the errors, unless it is 0.
	RMS float64 `json:"rms"`
}

// Check compares a model's outputs with the case's: their names, dtypes, shapes and elements.
func (c *Case) Check(ctx context.Context, got map[string]*tensor.Tensor) error {
	names := slices.Sorted(maps.Keys(c.Outputs))
	if gotNames := slices.Sorted(maps.Keys(got)); !slices.Equal(gotNames, names) {
		return fmt.Errorf("the outputs are %q, and should be %q", gotNames, names)
	}
	for _, name := range names {
		if err := c.checkOutput(ctx, got[name], c.Outputs[name]); err != nil {
			return fmt.Errorf("output %q: %w", name, err)
		}
	}
	return nil
}

func (c *Case) checkOutput(ctx context.Context, got, want *tensor.Tensor) error {
	if err := got.Err(); err != nil {
		return err
	}
	if got.DType() != want.DType() || !slices.Equal(got.Shape(), want.Shape()) {
		return fmt.Errorf("it is %v %v, and should be %v %v", got.DType(), got.Shape(), want.DType(), want.Shape())
	}
	if want.DType().IsFloat() {
		return compareAs(ctx, got, want, c.Tolerance.Check)
	}
	return compareAs(ctx, got, want, func(got, want []int64) error {
		return checkEach(got, want, func(got, want int64) bool { return got == want })
	})
}

func compareAs[T int64 | float64](ctx context.Context, got, want *tensor.Tensor, compare func(got, want []T) error) error {
	gotValues, err := tensor.ReadAs[T](ctx, got)
	if err != nil {
		return err
	}
	wantValues, err := tensor.ReadAs[T](ctx, want)
	if err != nil {
		return err
	}
	return compare(gotValues, wantValues)
}

// Check compares equally many floats. NaN and the infinities match only themselves.
func (t Tolerance) Check(got, want []float64) error {
	var squares float64
	err := checkEach(got, want, func(got, want float64) bool {
		if math.IsNaN(want) || math.IsInf(want, 0) {
			return got == want || math.IsNaN(got) && math.IsNaN(want)
		}
		squares += (got - want) * (got - want)
		return math.Abs(got-want) <= t.Absolute+t.Relative*math.Abs(want)
	})
	if rms := math.Sqrt(squares / float64(len(want))); err == nil && t.RMS > 0 && rms > t.RMS {
		return fmt.Errorf("the errors have a root mean square of %.3g, and may have %.3g", rms, t.RMS)
	}
	return err
}

func checkEach[T any](got, want []T, matches func(got, want T) bool) error {
	var wrong []int
	for i := range want {
		if !matches(got[i], want[i]) {
			wrong = append(wrong, i)
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	first := wrong[0]
	return fmt.Errorf("%d of %d elements are wrong: element %d is %v, and should be %v", len(wrong), len(want), first, got[first], want[first])
}
