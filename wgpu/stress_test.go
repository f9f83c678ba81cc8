package wgpu_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// count adds a tensor of ones to n zeros so many times, and checks the result.
func count(ctx context.Context, dev *tensor.Device, ones *tensor.Tensor, n, times int) error {
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	y := ops.FromSlice(s, make([]float32, n))
	for range times {
		y = s.Add(y, ones.Narrow(0, 0, n))
	}
	got, err := tensor.Read[float32](ctx, y)
	if err == nil && !slices.Equal(got, slices.Repeat([]float32{float32(times)}, n)) {
		return fmt.Errorf("%w: counting to %d gave %v", errWrongNumbers, times, got)
	}
	return err
}

func TestGoroutinesShareADevice(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		dev := r.Public()
		ones := ops.NewScope(t.Context(), dev).Ones(dtype.F32, 1000)
		var group errgroup.Group
		for g := range 32 {
			group.Go(func() error {
				for round := range 8 {
					impatient, cancel := context.WithTimeout(t.Context(), time.Duration(g*round)*20*time.Microsecond)
					err := count(impatient, dev, ones, 1+g*round, 5)
					cancel()
					if err != nil && !errors.Is(err, context.DeadlineExceeded) {
						return err
					}
					if err := count(t.Context(), dev, ones, 1+31*g, g+round); err != nil {
						return err
					}
					if g == 0 {
						dev.Trim()
					}
				}
				return nil
			})
		}
		group.Go(func() error { return workout(t.Context(), dev) }) // which also profiles
		check(t, group.Wait())
	})
}

func TestCloseUnderRunningGoroutines(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		dev := r.Public()
		ones := ops.NewScope(t.Context(), dev).Ones(dtype.F32, 64)
		running := make(chan struct{}, 1)
		var group errgroup.Group
		for range 8 {
			group.Go(func() error {
				for {
					err := count(t.Context(), dev, ones, 64, 100)
					select {
					case running <- struct{}{}:
					default:
					}
					if err != nil {
						return err
					}
				}
			})
		}
		<-running
		check(t, dev.Close())
		wantError(t, group.Wait(), tensor.ErrClosed)
	})
}

// footprint is all that a run of ops could make grow.
type footprint struct {
	deviceBytes, heapBytes, residentBytes, buffers, groups, pipelines int
}

// residentBytes sees what a native driver holds too. It is 0 except on Linux.
func residentBytes() int {
	debug.FreeOSMemory()
	var size, resident int
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(text), &size, &resident) // a failure leaves 0
	}
	return resident * os.Getpagesize()
}

func (r *rig) footprint() footprint {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	live := r.spy.live
	return footprint{r.spy.bytes, int(m.HeapAlloc), residentBytes(), live["NewBuffer"], live["NewBindGroup"], live["NewPipeline"]}
}

// addHundredOnes works at a random length, in four runs that each read the ones
// from another offset, and so need a kernel of their own.
func addHundredOnes(ctx context.Context, ones *tensor.Tensor, random *rand.Rand) error {
	s := ops.NewScope(ctx, ones.Device())
	defer s.Close()
	n := 1 + random.IntN(1<<random.IntN(12))
	y := ops.FromSlice(s, make([]float32, n))
	for range 4 {
		x := ones.Narrow(0, 4*random.IntN(512), n)
		for range 25 {
			y = s.Add(y, x)
		}
	}
	got, err := tensor.Read[float32](ctx, y)
	if err == nil && !slices.Equal(got, slices.Repeat([]float32{100}, n)) {
		return fmt.Errorf("%w: %v", errWrongNumbers, got)
	}
	return err
}

func TestVaryingShapesLeaveMemoryFlat(t *testing.T) {
	if testing.Short() {
		t.Skip("runs 100,000 ops")
	}
	eachRig(t, func(t *testing.T, r *rig) {
		ones := ops.NewScope(t.Context(), r.Public()).Ones(dtype.F32, 4096)
		random := rand.New(rand.NewPCG(1, 2))
		var warm footprint
		for round := range 1000 {
			check(t, addHundredOnes(t.Context(), ones, random))
			if round == 600 { // by when every cache has filled
				warm = r.footprint()
			}
		}
		end := r.footprint()
		runtime.KeepAlive(ones)
		t.Logf("after 60,000 ops %+v, after 100,000 %+v", warm, end)
		grew := func(from, to int) bool { return to > from*11/10 }
		if grew(warm.deviceBytes, end.deviceBytes) || grew(warm.heapBytes, end.heapBytes) || grew(warm.residentBytes, end.residentBytes) ||
			grew(warm.buffers, end.buffers) || end.pipelines > warm.pipelines || end.groups > wgpu.MaxGroups+1 {
			t.Error("memory grew")
		}
	})
}
