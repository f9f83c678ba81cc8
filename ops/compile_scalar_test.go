package ops_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// scalarUses lists the ways for a Scalar v to reach a kernel, beside a 2×2 matrix x.
var scalarUses = map[string]func(s *ops.Scope, x, v *tensor.Tensor) *tensor.Tensor{
	"partner": (*ops.Scope).Mul,
	"twice":   func(s *ops.Scope, x, v *tensor.Tensor) *tensor.Tensor { return s.Add(s.Mul(x, v), s.Sub(x, v)) },
	"beside a literal": func(s *ops.Scope, x, v *tensor.Tensor) *tensor.Tensor { // equal to v at recording
		return s.Concat(0, s.Add(x, v), s.Add(x, s.Scalar(1)))
	},
	"arithmetic": func(s *ops.Scope, x, v *tensor.Tensor) *tensor.Tensor {
		return s.Mul(s.Cast(x, dtype.F16), s.Add(s.Neg(v), s.Mul(v, s.Scalar(0.5))))
	},
	"comparison": func(s *ops.Scope, x, v *tensor.Tensor) *tensor.Tensor {
		return s.Where(s.Less(v, s.Scalar(20)), x, s.Where(s.Less(v, s.Scalar(40)), v, s.Scalar(-1)))
	},
	"integers":  func(s *ops.Scope, x, v *tensor.Tensor) *tensor.Tensor { return s.Add(s.Cast(x, dtype.I32), v) },
	"cast":      func(s *ops.Scope, _, v *tensor.Tensor) *tensor.Tensor { return s.Cast(s.Mul(v, v), dtype.U8) },
	"operand":   func(s *ops.Scope, _, v *tensor.Tensor) *tensor.Tensor { return s.CumSum(v.BroadcastTo(3), 0) },
	"prologue":  func(s *ops.Scope, x, v *tensor.Tensor) *tensor.Tensor { return s.Sum(s.Maximum(x, v), 1) },
	"epilogue":  func(s *ops.Scope, x, v *tensor.Tensor) *tensor.Tensor { return s.Mul(s.MatMul(x, x), v) },
	"result":    func(s *ops.Scope, _, v *tensor.Tensor) *tensor.Tensor { return s.Neg(v) },
	"broadcast": func(_ *ops.Scope, _, v *tensor.Tensor) *tensor.Tensor { return v.BroadcastTo(2) },
	"index": func(s *ops.Scope, x, v *tensor.Tensor) *tensor.Tensor {
		return s.IndexSelect(x, 0, s.Mod(v, s.Scalar(2)))
	},
}

func TestOneRecordingServesEveryScalar(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		x := vector(s, 1, 2, 3, 4).View(2, 2)
		for name, f := range scalarUses {
			p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return f(s, in[0], in[1]) })
			var got, want tensors
			for i := range 50 {
				v := s.Scalar(float64(i + 1))
				got, want = append(got, p.Run(s, x, v)[0]), append(want, f(s, x, v))
			}
			got32, want32 := read(t, s.Cast(s.Stack(0, got...), dtype.F32)), read(t, s.Cast(s.Stack(0, want...), dtype.F32))
			if !slices.Equal(got32, want32) || p.Recordings() != 1 {
				t.Errorf("%s: %d recordings gave\n%v, want\n%v", name, p.Recordings(), got32, want32)
			}
		}
	})
}

func TestOneKernelServesEveryConstant(t *testing.T) {
	dev, spy := spyDevice(t, engine.Config{})
	s := scope(t, dev)
	x := vector(s, 1, 2)
	p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return s.Mul(in[0], in[1]) })
	for i := float32(0); i < 50; i++ {
		expect(t, s.Mul(x, s.Scalar(float64(i))), i, 2*i)
		expect(t, p.Run(s, x, s.Scalar(float64(i)))[0], i, 2*i)
	}
	if spy.kernels != 1 {
		t.Errorf("prepared %d kernels", spy.kernels)
	}
}

func TestReplaysCheckTheirScalars(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		return tensors{s.Cast(s.Add(index(s, 1), in[0]), dtype.F32), s.ShiftLeft(in[1], s.Scalar(1))}
	})
	defer p.Close()
	run := func(a, b float64) tensors { return p.Run(s, s.Scalar(a), s.Scalar(b)) }
	expect(t, run(2, 2)[0], 3)
	expectError(t, run(0.5, 2)[0].Err(), tensor.ErrDType)
	expectError(t, run(2, 0.5)[1].Err(), tensor.ErrDType)
	recordings := p.Recordings()
	if expect(t, run(3, 3)[1], 6); p.Recordings() != recordings {
		t.Error("the failures cost the recording")
	}
}

// A function that takes a Scalar's value out of the recording is recorded for each value.
func TestScalarsThatAreLookedAt(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x := vector(s, 1)
	for name, look := range map[string]func(inner *ops.Scope, v *tensor.Tensor) *tensor.Tensor{
		"read":          func(inner *ops.Scope, v *tensor.Tensor) *tensor.Tensor { return vector(inner, read(t, v)...) },
		"another scope": func(_ *ops.Scope, v *tensor.Tensor) *tensor.Tensor { return s.Mul(x, s.Abs(v)) },
	} {
		p := compile(t, func(inner *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return look(inner, in[0]) })
		for _, v := range []float32{1, 2, 1, 2} {
			expect(t, p.Run(s, s.Scalar(float64(v)))[0], v)
		}
		if p.Recordings() != 2 {
			t.Errorf("%s: %d recordings", name, p.Recordings())
		}
	}
}

func TestScalarsThatOutliveTheirRecording(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	var first *tensor.Tensor
	p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
		if first == nil {
			first = in[1]
		}
		return s.Mul(in[0], s.Add(first, in[1]))
	})
	expect(t, p.Run(s, vector(s, 1), s.Scalar(10))[0], 20)
	expect(t, p.Run(s, vector(s, 1, 2), s.Scalar(1))[0], 11, 22)
	expect(t, p.Run(s, vector(s, 1, 2), s.Scalar(2))[0], 12, 24)
	if got := fmt.Sprint(first); got != "10.0" {
		t.Errorf("printed %s", got)
	}
}

// BenchmarkChangingScalar runs a compiled optimiser step, with a learning rate that
// changes at each run and with one that does not. It reports the ratio of their times.
func BenchmarkChangingScalar(b *testing.B) {
	for name, open := range map[string]func(testing.TB) *tensor.Device{"cpu": testenv.CPU, "webgpu": testenv.WebGPU} {
		b.Run(name, func(b *testing.B) {
			dev := open(b)
			s := scope(b, dev)
			weights, velocity, gradient := s.Zeros(dtype.F32, 256), s.Zeros(dtype.F32, 256), s.Ones(dtype.F32, 256)
			step := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
				must(b, s.Assign(velocity, s.Add(s.Mul(velocity, s.Scalar(0.9)), in[0])))
				must(b, s.AddAssign(weights, s.Mul(velocity, s.Neg(in[1]))))
				return nil
			})
			defer step.Close()
			rate := 0.001
			epoch := func(change float64) time.Duration {
				start := time.Now()
				for range 100 {
					rate += change
					step.Run(s, gradient, s.Scalar(rate))
				}
				must(b, dev.Sync(b.Context()))
				return time.Since(start)
			}
			epoch(0)
			var changing, steady time.Duration
			for b.Loop() {
				changing += epoch(1e-9)
				steady += epoch(0)
			}
			must(b, s.Err())
			b.ReportMetric(float64(changing)/float64(steady), "changing/steady")
			b.ReportMetric(float64(step.Recordings()), "recordings")
		})
	}
}
