package wgpu_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/downgrade"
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
					} else if g == 1 {
						if err := workout(t.Context(), dev); err != nil {
							return err
						}
					}
				}
				return nil
			})
		}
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
	deviceBytes, heapBytes, buffers, groups, pipelines int
}

func (r *rig) footprint() footprint {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	live := r.spy.live
	return footprint{r.spy.bytes, int(m.HeapAlloc), live["NewBuffer"], live["NewBindGroup"], live["NewPipeline"]}
}

func TestVaryingShapesLeaveMemoryFlat(t *testing.T) {
	const opsPerRound = 25
	rounds := 100_000 / opsPerRound
	if testing.Short() {
		t.Skip("runs 100,000 ops")
	}
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		r := newRig(t, opts, downgrade.To{})
		dev := r.Public()
		ones := ops.NewScope(t.Context(), dev).Ones(dtype.F32, 4096)
		random := rand.New(rand.NewPCG(1, 2))
		var warm footprint
		for round := range rounds {
			// Each length is a new kernel, and there are more than any cache holds.
			check(t, count(t.Context(), dev, ones, 1+random.IntN(4096), opsPerRound))
			if round == rounds*3/4 {
				warm = r.footprint()
			}
		}
		end := r.footprint()
		t.Logf("at three quarters %+v, at the end %+v", warm, end)
		if end.deviceBytes > warm.deviceBytes*11/10 || end.buffers > warm.buffers*11/10 || end.heapBytes > warm.heapBytes*11/10 ||
			end.pipelines > warm.pipelines || end.groups > wgpu.MaxGroups+1 {
			t.Errorf("memory grew from %+v to %+v", warm, end)
		}
	})
}
