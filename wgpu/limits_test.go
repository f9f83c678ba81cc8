package wgpu_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// A simulatedGPU computes nothing, but takes the time for it on a clock of its own.
type simulatedGPU struct {
	backend *wgpu.Backend
	speed   float64       // work in a second
	latency time.Duration // from the end of a batch until the host can know

	now, free time.Time // the host's clock, and when the queue runs dry
	batches   []simulatedBatch
	receipt   uint32
}

type simulatedBatch struct {
	dispatches int
	took       time.Duration
}

type nothing struct{}

func (nothing) Release() {}

func (*simulatedGPU) NewBuffer(int, driver.Use) (driver.Object, error) { return nothing{}, nil }
func (*simulatedGPU) NewLayout([]driver.Access) (driver.Object, error) { return nothing{}, nil }
func (*simulatedGPU) Tick() float64                                    { return 0 }
func (*simulatedGPU) Close()                                           {}

func (*simulatedGPU) NewPipeline(context.Context, *driver.Program) (driver.Object, error) {
	return nothing{}, nil
}

func (*simulatedGPU) NewBindGroup(driver.Object, []driver.Range) (driver.Object, error) {
	return nothing{}, nil
}

// Write takes note of a receipt: the last write before a submit ends with the one before.
func (g *simulatedGPU) Write(_ driver.Object, _ int, data []byte) error {
	g.receipt = binary.LittleEndian.Uint32(data[len(data)-4:]) + 1
	return nil
}

func (g *simulatedGPU) Take(_ driver.Object, parts ...[]byte) error {
	binary.LittleEndian.PutUint32(parts[len(parts)-1], g.receipt)
	return nil
}

func (g *simulatedGPU) Submit(b *driver.Batch) (driver.Fence, error) {
	took := time.Duration(float64(g.backend.OpenWork()) / g.speed * float64(time.Second))
	g.batches = append(g.batches, simulatedBatch{len(b.Dispatches) - 1, took}) // less the receipt
	if g.free.Before(g.now) {
		g.free = g.now
	}
	g.free = g.free.Add(took)
	return simulatedFence{g, g.free.Add(g.latency)}, nil
}

type simulatedFence struct {
	gpu  *simulatedGPU
	done time.Time
}

func (f simulatedFence) Done() (bool, error) { return !f.gpu.now.Before(f.done), nil }

func (f simulatedFence) Pause(_ context.Context, _ time.Duration) {
	f.gpu.now = f.gpu.now.Add(min(f.done.Sub(f.gpu.now), time.Millisecond))
}

func newSimulatedGPU(t *testing.T, class backend.Class, speed float64, latency time.Duration) (*simulatedGPU, *tensor.Device) {
	g := &simulatedGPU{speed: speed, latency: latency, now: time.Unix(0, 0)}
	info := driver.Info{Name: "simulated", Class: class, Limits: driver.Limits{
		Buffer: 1 << 32, Binding: 1 << 30, Bindings: 8, StorageAlign: 256, UniformAlign: 256,
		Workgroups: 65535, Invocations: 256, WorkgroupBytes: 32 << 10,
	}}
	var err error
	g.backend, err = wgpu.NewBackend(g, info, wgpu.Options{}, backend.Downgrade{})
	check(t, err)
	g.backend.SetClock(func() time.Time { return g.now })
	g.backend.SkipSelfTests()
	dev := g.backend.Public()
	t.Cleanup(func() { check(t, dev.Close()) })
	return g, dev
}

// measure counts what some work takes, and returns the time of its longest batch.
func (g *simulatedGPU) measure(t *testing.T, dev *tensor.Device, work func() error) (batches, dispatches int, longest time.Duration) {
	check(t, dev.Sync(t.Context()))
	g.batches = nil
	check(t, work())
	check(t, dev.Sync(t.Context()))
	for _, b := range g.batches {
		dispatches, longest = dispatches+b.dispatches, max(longest, b.took)
	}
	return len(g.batches), dispatches, longest
}

// The speeds of a middling GPU of each class, in multiply-adds a second.
var typicalSpeeds = map[backend.Class]float64{backend.Discrete: 3e12, backend.Integrated: 1e11}

func TestDispatchesFollowTheSpeed(t *testing.T) {
	const n, watchdog = 4096, 2 * time.Second
	for class, typical := range typicalSpeeds {
		for _, speed := range []float64{typical / 100, typical, typical * 100} {
			for _, latency := range []time.Duration{100 * time.Microsecond, 8 * time.Millisecond} {
				t.Run(fmt.Sprintf("%s/%.0e/%v", class, speed, latency), func(t *testing.T) {
					g, dev := newSimulatedGPU(t, class, speed, latency)
					s := ops.NewScope(t.Context(), dev)
					defer s.Close()
					a := s.Zeros(dtype.F32, n, n)
					multiply := func() error { return s.MatMul(a, a).Err() }
					check(t, multiply())
					check(t, dev.Sync(t.Context()))
					if i := slices.IndexFunc(g.batches, func(b simulatedBatch) bool { return b.took > watchdog/4 }); i >= 0 {
						t.Errorf("on the way to the first product, batch %d took %v", i, g.batches[i].took)
					}

					_, dispatches, longest := g.measure(t, dev, multiply)
					fewest := n * n * n / speed / wgpu.DispatchTime.Seconds()
					if float64(dispatches) > max(4*fewest, 1) || longest > 2*wgpu.DispatchTime {
						t.Errorf("the product took %d dispatches where %.1f would do, and a batch took %v", dispatches, fewest, longest)
					}
				})
			}
		}
	}
}

func TestBatchesFollowTheSpeed(t *testing.T) {
	const speed = 1e12
	g, dev := newSimulatedGPU(t, backend.Integrated, speed, time.Millisecond)
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	x := s.Zeros(dtype.F32, 1<<18) // too small to call for the speed test
	const count = 2048
	add := func() error {
		for range count {
			_ = s.AddAssign(x, x) // a failure sticks to x
		}
		return x.Err()
	}
	for _, g.speed = range []float64{speed / 100, speed, speed / 100, speed * 100} {
		g.measure(t, dev, add)
		batches, _, longest := g.measure(t, dev, add)
		full := batches <= count/(driver.MaxDispatches-1)+1
		if longest > 4*wgpu.BatchTime || !full && longest < wgpu.BatchTime/8 {
			t.Errorf("at speed %.0e there were %d batches, and the longest took %v", g.speed, batches, longest)
		}
	}
}

func TestIdleHostDoesNotShrinkBatches(t *testing.T) {
	g, dev := newSimulatedGPU(t, backend.Discrete, 1e13, time.Millisecond)
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	x := s.Zeros(dtype.F32, 1<<18)
	add := func(pause time.Duration) (batches int) {
		batches, _, _ = g.measure(t, dev, func() error {
			for range 1000 {
				_ = s.AddAssign(x, x) // a failure sticks to x
				g.now = g.now.Add(pause)
			}
			return x.Err()
		})
		return batches
	}
	add(0)
	if busy, idle := add(0), add(time.Minute); idle != busy {
		t.Errorf("the same work took %d batches, and %d with pauses", busy, idle)
	}
}

func TestSpeedTestRunsOnEveryDriver(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		r := newHardwareRig(t, opts)
		check(t, r.MeasureSpeed(t.Context()))
		submitted := r.spy.submitted
		check(t, r.MeasureSpeed(t.Context()))
		if notices := r.Info().Notices(); submitted < 4 || r.spy.submitted != submitted || len(notices) > 0 {
			t.Errorf("measuring took %d batches, and again %d; notices: %q", submitted, r.spy.submitted-submitted, notices)
		}
	})
}

func TestLargeGPUs(t *testing.T) {
	for _, c := range []struct {
		name  string
		class backend.Class
		want  bool
	}{
		{"Apple M1", backend.Integrated, true},
		{"apple metal-3", backend.Integrated, true},
		{"AMD Radeon 8060S Graphics", backend.Integrated, true},
		{"Intel(R) Arc(TM) A770", backend.Discrete, true},
		{"Intel(R) UHD Graphics 620", backend.Integrated, false},
		{"Apple Software Renderer", backend.Software, false},
	} {
		if got := wgpu.IsLarge(driver.Info{Name: c.name, Class: c.class}); got != c.want {
			t.Errorf("%s: large is %v", c.name, got)
		}
	}
}
