package engine

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

func TestOptimizer(t *testing.T) {
	scan := func(s *Scope, x *Tensor) *Tensor { return plain(s, ir.Scan{}, x) }
	for name, c := range map[string]struct {
		f    func(s *Scope, x *Tensor) *Tensor
		want string
	}{
		"dead step": {func(s *Scope, x *Tensor) *Tensor { scan(s, x); return apply(s, ir.Neg, x) }, "map"},
		"copy":      {func(s *Scope, x *Tensor) *Tensor { return scan(s, clone(s, x)) }, "scan"},
		"repeat":    {func(s *Scope, x *Tensor) *Tensor { return apply(s, ir.Add, scan(s, x), scan(s, x)) }, "scan map"},
		"no repeat across a write": {func(s *Scope, x *Tensor) *Tensor {
			before := scan(s, x)
			must(t, fill(s, x, 0))
			return apply(s, ir.Add, before, scan(s, x))
		}, "scan map scan map"},
		"diamond": {func(s *Scope, x *Tensor) *Tensor {
			y := apply(s, ir.Neg, x)
			return apply(s, ir.Mul, apply(s, ir.Abs, y), apply(s, ir.Exp, y))
		}, "map"},
		"two readers": {func(s *Scope, x *Tensor) *Tensor {
			y := apply(s, ir.Neg, x)
			return apply(s, ir.Add, scan(s, apply(s, ir.Abs, y)), y)
		}, "map map scan map"},
		"no fusion across a write": {func(s *Scope, x *Tensor) *Tensor {
			y := apply(s, ir.Neg, x)
			must(t, fill(s, x, 0))
			return apply(s, ir.Abs, y)
		}, "map map map"},
		"a chain longer than an expression": {func(s *Scope, x *Tensor) *Tensor {
			for range ir.MaxNodes {
				x = apply(s, ir.Neg, x)
			}
			return x
		}, "map map"},
	} {
		s, b := newFake(t)
		must(t, runOn(compile(t, c.f), s, vector[float32](s, 1, 2)).Err())
		if got := strings.Join(b.launched, " "); got != c.want {
			t.Errorf("%s: launched %q, want %q", name, got, c.want)
		}
	}
}

// threeKernels needs three distinct kernels, one of them twice.
func threeKernels(s *Scope, x *Tensor) *Tensor {
	for _, kind := range []ir.Kind{ir.Scan{}, ir.Softmax{}, ir.Scan{}} {
		x = plain(s, kind, x)
	}
	return apply(s, ir.Neg, x)
}

// A planningBackend declines nothing until it has tried to compile it.
type planningBackend struct{ *fakeBackend }

func (planningBackend) Declines(*ir.Op) bool { return false }

func TestKernelsArePreparedSideBySide(t *testing.T) {
	b := new(fakeBackend)
	s := scopeOn(t, planningBackend{b})
	var arrived sync.WaitGroup
	arrived.Add(3)
	b.onPrepare = func(context.Context, *ir.Op) error { // returns only once all three are under way
		arrived.Done()
		arrived.Wait()
		return nil
	}
	must(t, runOn(compile(t, threeKernels), s, vector[float32](s, 1)).Err())
	if n := b.kernels.Load(); n != 3 {
		t.Errorf("prepared %d kernels", n)
	}
}

func TestPreparingHonoursTheContext(t *testing.T) {
	b := new(fakeBackend)
	s := scopeOn(t, planningBackend{b})
	ended, cancel := request(t, s)
	b.onPrepare = func(ctx context.Context, op *ir.Op) error {
		if op.Kind == (ir.Scan{}) {
			cancel()
		}
		<-ctx.Done()
		return ctx.Err()
	}
	p, x := compile(t, threeKernels), vector[float32](s, 1)
	expectError(t, runOn(p, ended, x).Err(), context.Canceled)
	b.onPrepare = nil
	must(t, runOn(p, s, x).Err())
}

func TestAnOpThatIsDeclinedLateIsDecomposed(t *testing.T) {
	b := &fakeBackend{onPrepare: func(_ context.Context, op *ir.Op) error {
		if op.Kind == (ir.Softmax{}) {
			return backend.ErrDecompose
		}
		return nil
	}}
	s := scopeOn(t, planningBackend{b})
	p := compile(t, func(s *Scope, x *Tensor) *Tensor {
		return s.Begin("Softmax", x).Result(func() *Tensor {
			if y := plain(s, ir.Softmax{}, x); y.failure() == nil {
				return y
			}
			return apply(s, ir.Neg, apply(s, ir.Exp, x))
		})
	})
	for _, x := range []*Tensor{vector[float32](s, 1), vector[float32](s, 1), vector[float32](s, 1, 2)} {
		must(t, runOn(p, s, x).Err())
	}
	if got := strings.Join(b.launched, " "); got != "map map map" || p.Traces() != 3 { // only the first shape takes two
		t.Errorf("launched %q after %d traces", got, p.Traces())
	}
}

func TestARunThatIsCancelledKeepsWhatItDidNotWrite(t *testing.T) {
	s, b := newFake(t)
	first, second, third := vector[float32](s, 0), vector[float32](s, 0), vector[float32](s, 0, 0)
	p := compile(t, func(s *Scope, x *Tensor) *Tensor {
		y := plain(s, ir.Scan{}, second)
		for _, dst := range []*Tensor{first, x, second} {
			must(t, fill(s, dst, 1))
		}
		return y
	})
	ended, cancel := request(t, s)
	b.onLaunch = func() error {
		if len(b.launched) < 4 { // the copy of the input, the scan, and two fills
			return nil
		}
		cancel()
		return backend.NotStarted{Err: context.Canceled}
	}
	expectError(t, runOn(p, ended, part(third, 1, 1)).Err(), context.Canceled)
	expect(t, first, 1)
	expect(t, second, 0)
	expect(t, third, 0, 0)
	expectLive(t, s.device, 3)
}

func TestReplaysAllocateNothingForEachStep(t *testing.T) {
	s, b := newFake(t)
	p := compile(t, func(s *Scope, x *Tensor) *Tensor {
		for range 500 {
			x = plain(s, ir.Scan{}, x)
		}
		return x
	})
	x := vector[float32](s, 1)
	if n := testing.AllocsPerRun(10, func() { b.launched = b.launched[:0]; runOn(p, s, x).Release() }); n > 50 {
		t.Errorf("a run made %v allocations", n)
	}
}

func TestRecordingsAreEvictedLeastRecentFirst(t *testing.T) {
	s, _ := newFake(t)
	p := compile(t, func(s *Scope, x *Tensor) *Tensor {
		return apply(s, ir.Add, x, vector(s, make([]float32, x.view.Len())...))
	})
	x := vector(s, make([]float32, 2*maxRecordings)...)
	for n := 2; n <= 2*maxRecordings; n++ {
		runOn(p, s, part(x, 0, 1)).Release()
		runOn(p, s, part(x, 0, n)).Release()
	}
	if p.Traces() != 2*maxRecordings {
		t.Errorf("traced %d times", p.Traces())
	}
	expectLive(t, s.device, 1+maxRecordings) // each recording holds its own vector
	p.Close()
	expectLive(t, s.device, 1)
}

func TestGuardsChooseTheRecording(t *testing.T) {
	s, _ := newFake(t)
	p := compile(t, func(s *Scope, x *Tensor) *Tensor {
		if x.Fits(dtype.U8) {
			times := func(args [3]float64) (float64, error) { return args[0] * args[1], nil }
			x = s.Begin("Mul", x).Result(func() *Tensor { return s.Fold(dtype.F32, nil, times, x, s.device.Scalar(10)) })
		}
		return clone(s, x)
	})
	for v, want := range map[float64]float32{1: 10, 2: 20, 0.5: 0.5, -3: -3} {
		expect(t, runOn(p, s, s.device.Scalar(v)), want)
	}
	if p.Traces() != 2 {
		t.Errorf("traced %d times", p.Traces())
	}
}
