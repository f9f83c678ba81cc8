package ops_test

import (
	"context"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// minusTwo lists the ways to get a Scalar of -2 as a result, which may be written.
var minusTwo = map[string]func(t testing.TB, s *ops.Scope) *tensor.Tensor{
	"folded": func(_ testing.TB, s *ops.Scope) *tensor.Tensor { return s.Neg(s.Scalar(2)) },
	"kept": func(_ testing.TB, s *ops.Scope) *tensor.Tensor {
		child := s.Child()
		defer child.Close()
		return child.Keep(child.Neg(child.Scalar(2)).View())
	},
	"replayed": func(t testing.TB, s *ops.Scope) *tensor.Tensor {
		return compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return s.Neg(in[0]) }).Run(s, s.Scalar(2))[0]
	},
	"passed through": func(t testing.TB, s *ops.Scope) *tensor.Tensor {
		p := compile(t, func(_ *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return in[0] })
		p.Close() // so that it runs eagerly
		return p.Run(s, s.Scalar(-2))[0]
	},
}

func TestResultsOfScalarsCanBeWritten(t *testing.T) {
	// Each makes 5 of -2.
	writes := map[string]func(s *ops.Scope, x *tensor.Tensor) error{
		"Assign":    func(s *ops.Scope, x *tensor.Tensor) error { return s.Assign(x, s.Scalar(5)) },
		"AddAssign": func(s *ops.Scope, x *tensor.Tensor) error { return s.AddAssign(x, s.Add(s.Mul(x, x), s.Scalar(3))) },
		"Write":     func(_ *ops.Scope, x *tensor.Tensor) error { return tensor.Write(x, []float32{5}) },
		"IndexAssign": func(s *ops.Scope, x *tensor.Tensor) error {
			return s.IndexAssign(x.View(1), 0, index(s, 0), vector(s, 5))
		},
		"plan": func(s *ops.Scope, x *tensor.Tensor) error {
			plan, err := ops.NewGemmPlan(x, vector(s, 1, 2), vector(s, 1, 3), ops.GemmOptions{Beta: 1, C: x}, ops.PlanOptions{})
			must(t, err)
			return plan.Run(s)
		},
	}
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for source, result := range minusTwo {
			for name, write := range writes {
				t.Run(source+"/"+name, func(t *testing.T) {
					s := scope(t, dev)
					x, half := result(t, s), s.Ones(dtype.F16, 1)
					view, derived := x.BroadcastTo(2), s.Abs(x)
					expect(t, s.Cast(s.Mul(half, x), dtype.F32), -2)
					must(t, write(s, x))
					expect(t, view, 5, 5)
					expect(t, s.Neg(x), -5)
					expect(t, derived, 2)
					expectError(t, s.Mul(half, x).Err(), tensor.ErrDType)
				})
			}
		}
		if must(t, dev.Sync(t.Context())); dev.Memory().Live != 0 {
			t.Errorf("%d bytes are still in use", dev.Memory().Live)
		}
	})
}

func TestResultsOfScalarsActAsDenseTensors(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		x, yes := s.Neg(s.Scalar(1).BroadcastTo(2, 2)), s.Less(s.Scalar(1).BroadcastTo(3), s.Scalar(2))
		if live := dev.Memory().Live; live != 0 {
			t.Errorf("Scalars take %d bytes", live)
		}

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		expectError(t, ops.NewScope(ctx, dev).Assign(x, s.Scalar(9)), context.Canceled)
		expectError(t, s.Assign(x.Narrow(0, 2, 1), s.Scalar(9)), tensor.ErrShape)
		expectError(t, s.Neg(x).Err(), tensor.ErrShape)
		expectError(t, s.Assign(x.Select(0, 0), s.Scalar(9)), tensor.ErrShape)
		must(t, x.Recover())

		must(t, s.Assign(x.Select(1, 0), vector(s, 3, 4)))
		expect(t, x, 3, -1, 4, -1)
		must(t, s.Assign(yes.Select(0, 1), s.Scalar(0)))
		expect(t, s.Cast(yes, dtype.F32), 1, 0, 1)

		released := s.Neg(s.Scalar(1))
		released.Release()
		expectError(t, s.Neg(released).Err(), tensor.ErrReleased)
	})
}

func TestProgramsAndPlansSeeWritesToResultsOfScalars(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		x := vector(s, 1)
		third := func() *tensor.Tensor { return s.Div(s.Scalar(9), s.Scalar(3)) }

		t.Run("read from outside", func(t *testing.T) {
			rate := third()
			p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return s.Mul(in[0], s.Neg(rate)) })
			plan, err := ops.NewGemmPlan(x, vector(s, 1).View(1, 1), vector(s, 1), ops.GemmOptions{ScaleA: rate}, ops.PlanOptions{MaxAlgorithms: 1, Repeats: 1})
			must(t, err)
			for _, want := range []float32{3, 6, 12} {
				must(t, plan.Run(s))
				expect(t, x, want)
				expect(t, p.Run(s, x)[0], -want*want)
				must(t, s.AddAssign(rate, rate))
			}
			_, err = plan.Tune(t.Context())
			must(t, err)
			must(t, s.Assign(x, s.Scalar(1)))
		})
		t.Run("failed outside", func(t *testing.T) {
			rate := third()
			p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return s.Mul(in[0], rate) })
			expect(t, p.Run(s, x)[0], 3)
			expectError(t, s.Assign(rate, s.Sum(x, 1)), tensor.ErrShape)
			expectError(t, p.Run(s, x)[0].Err(), tensor.ErrShape)
		})
		t.Run("written inside", func(t *testing.T) {
			captured, input := third(), third()
			p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
				sum := s.Add(captured, in[0])
				must(t, s.AddAssign(captured, s.Scalar(1)))
				must(t, s.AddAssign(in[0], s.Scalar(10)))
				return sum
			})
			for _, want := range []float32{6, 17, 28, 39} {
				expect(t, p.Run(s, input)[0], want)
			}
			if p.Recordings() != 2 {
				t.Errorf("recorded %d times", p.Recordings())
			}
		})
		t.Run("made inside", func(t *testing.T) {
			p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
				sum := s.Neg(in[1])
				before := s.Mul(in[0], sum)
				must(t, s.AddAssign(sum, s.Sum(in[0])))
				return s.Concat(0, before, sum.View(1))
			})
			for _, v := range []float32{2, 3} {
				expect(t, p.Run(s, x, s.Scalar(float64(v)))[0], -v, 1-v)
			}
			if p.Recordings() != 1 {
				t.Errorf("recorded %d times", p.Recordings())
			}
		})
		t.Run("written through another scope", func(t *testing.T) {
			input := third()
			p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
				must(t, tensor.Write(input, []float32{7}))
				return s.Neg(in[0])
			})
			expect(t, p.Run(s, input)[0], -7)
			expect(t, p.Run(s, third())[0], -3)
		})
	})
}
