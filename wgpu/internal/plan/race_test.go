package plan_test

import (
	"math"
	"testing"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A job makes its operands in one scope, and returns the work to time in others.
type job func(*ops.Scope) func(*ops.Scope) []*tensor.Tensor

// A runner is a job that has been checked, and its best time so far.
type runner struct {
	work    func(*ops.Scope) []*tensor.Tensor
	repeats int
	best    float64 // seconds a run
}

// A track times jobs on one WebGPU device.
type track struct {
	b        *testing.B
	gpu, cpu *ops.Scope
}

func newTrack(b *testing.B) *track {
	t := &track{b, ops.NewScope(b.Context(), testenv.WebGPU(b)), ops.NewScope(b.Context(), testenv.CPU(b))}
	b.Cleanup(t.gpu.Close)
	b.Cleanup(t.cpu.Close)
	return t
}

// random returns numbers that are the same on every device.
func random(s *ops.Scope, seed uint64, shape ...int) *tensor.Tensor {
	x := dense(dtype.F32, shape...)
	values := make([]float32, x.Len())
	for i := range values {
		seed = seed*6364136223846793005 + 1442695040888963407
		values[i] = float32(int32(seed>>32)) / (1 << 31)
	}
	return ops.FromSlice(s, values, shape...)
}

// enter checks a job's results against those of a reference job on the CPU.
func (t *track) enter(j, reference job) *runner {
	t.b.Helper()
	r := &runner{work: j(t.gpu), repeats: 1, best: math.Inf(1)}
	gpu, cpu := t.gpu.Child(), t.cpu.Child()
	defer gpu.Close()
	defer cpu.Close()
	wanted := reference(cpu)(cpu)
	for i, result := range r.work(gpu) {
		got, want := t.read(result), t.read(wanted[i])
		for at := range want {
			if !(math.Abs(float64(got[at]-want[at])) <= 2e-3*(1+math.Abs(float64(want[at])))) {
				t.b.Fatalf("element %d is %v, want %v", at, got[at], want[at])
			}
		}
	}
	return r
}

func (t *track) read(x *tensor.Tensor) []float32 {
	t.b.Helper()
	values, err := tensor.Read[float32](t.b.Context(), x)
	if err != nil {
		t.b.Fatal(err)
	}
	return values
}

// race times the runners in turns, so that a busy spell of the machine falls on
// all alike. A short job is repeated until the wait for the device is lost in it.
func (t *track) race(runners ...*runner) {
	const shortest = 20 * time.Millisecond
	lap := func(r *runner) time.Duration {
		start := time.Now()
		for range r.repeats {
			s := t.gpu.Child()
			r.work(s)
			s.Close()
		}
		if err := t.gpu.Device().Sync(t.b.Context()); err != nil {
			t.b.Fatal(err)
		}
		return time.Since(start)
	}
	for t.b.Loop() {
		for _, r := range runners {
			took := lap(r)
			for ; took < shortest; took = lap(r) {
				r.repeats *= 4
			}
			r.best = min(r.best, took.Seconds()/float64(r.repeats))
		}
	}
	t.b.ReportMetric(0, "ns/op")
}

// rate returns GFLOP/s for a number of multiply-adds.
func (r *runner) rate(products ...int) float64 {
	flop := 2.0
	for _, n := range products {
		flop *= float64(n)
	}
	return flop / r.best / 1e9
}

func geometricMean(ratios []float64) float64 {
	sum := 0.0
	for _, r := range ratios {
		sum += math.Log(r)
	}
	return math.Exp(sum / float64(len(ratios)))
}
