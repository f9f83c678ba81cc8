package ops_test

import (
	"context"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestWritesRefusedByAnEndedContextChangeNothing(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		shared := s.Arange(dtype.F32, 0, 2000, 1).View(1000, 2)
		want, row, ones, at := read(t, shared), shared.Select(0, 7), s.Ones(dtype.F32, 2, 2), index(s, 3)
		plan, err := ops.NewGemmPlan(shared.Narrow(0, 0, 2), ones, ones, ops.GemmOptions{}, ops.PlanOptions{})
		must(t, err)
		body := func(s *ops.Scope, in ...*tensor.Tensor) tensors {
			_ = s.AddAssign(in[0], s.Scalar(0)) // the scope has the error
			_ = s.AddAssign(row, s.Scalar(0))
			return nil
		}
		recorded, unrecorded := ops.Compile(body), ops.Compile(body)
		defer recorded.Close()
		defer unrecorded.Close()
		recorded.Run(s, ones)

		for name, write := range map[string]func(s *ops.Scope) error{
			"Assign":        func(s *ops.Scope) error { return s.Assign(row, ones.Select(0, 0)) },
			"failed source": func(s *ops.Scope) error { return s.Assign(row, vector(s, 1, 2)) },
			"whole":         func(s *ops.Scope) error { return s.MulAssign(shared, s.Scalar(2)) },
			"IndexAssign":   func(s *ops.Scope) error { return s.IndexAssign(shared, 0, at, row.Unsqueeze(0)) },
			"plan":          plan.Run,
			"recorded":      func(s *ops.Scope) error { recorded.Run(s, ones); return s.Err() },
			"unrecorded":    func(s *ops.Scope) error { unrecorded.Run(s, ones); return s.Err() },
		} {
			ctx, cancel := context.WithCancel(t.Context())
			request := ops.NewScope(ctx, dev)
			cancel()
			expectError(t, write(request), context.Canceled)
			request.Close()
			if got, err := tensor.Read[float32](t.Context(), shared); err != nil || !slices.Equal(got, want) {
				t.Fatalf("after %s the destination has changed: %v", name, err)
			}
			expect(t, ones, 1, 1, 1, 1)
		}
	})
}

func TestRecoverTakesTheDataBack(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		x := vector(s, 1, 2, 3)
		expectError(t, s.Assign(x.Narrow(0, 0, 1), vector(s, 1, 2)), tensor.ErrShape)
		expectError(t, readError(t, x), tensor.ErrShape)
		must(t, x.Narrow(0, 2, 1).Recover())
		expect(t, x, 1, 2, 3)

		must(t, s.IndexAssign(x, 0, index(s, 0, 3), s.Scalar(7)))
		must(t, x.Recover()) // before the late error is known
		expect(t, x, 7, 2, 3)

		expectError(t, s.Sum(x, 1).Recover(), tensor.ErrShape)
		x.Release()
		expectError(t, x.Recover(), tensor.ErrReleased)
	})
}
