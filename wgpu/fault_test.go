package wgpu_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

var errWrongNumbers = errors.New("wrong numbers")

// workout makes every kind of driver call, in more than one batch, and checks
// its result.
func workout(ctx context.Context, dev *tensor.Device) error {
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	x := ops.FromSlice(s, []float32{1, 2, 3})
	y := s.Add(x, x)
	for range driver.MaxDispatches {
		_ = s.AddAssign(y, x) // a failure sticks to y
	}
	if err := dev.StartProfile(ctx); err != nil {
		return err
	}
	got, err := tensor.Read[float32](ctx, s.Add(y, x))
	_, stopErr := dev.StopProfile(ctx)
	if n := float32(driver.MaxDispatches + 3); err == nil && !slices.Equal(got, []float32{n, 2 * n, 3 * n}) {
		return fmt.Errorf("%w: %v", errWrongNumbers, got)
	}
	return errors.Join(err, stopErr)
}

// A borrowed device outlives its Close, so that one serves a whole sweep.
type borrowed struct{ driver.Device }

func (borrowed) Close() {}

// TestFaultAtEveryCall fails the first call of a workout, then the second, and
// so on, once in a way that the device can survive and once with its loss.
func TestFaultAtEveryCall(t *testing.T) {
	causes := []error{backend.ErrOutOfMemory, backend.ErrDeviceLost}
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		gpu, info, err := wgpu.OpenDriver(t.Context(), &opts)
		check(t, err)
		defer gpu.Close()
		info.Class = backend.Software // so that every machine sees the same calls
		failed := map[string]bool{}
		for _, cause := range causes {
			for n := 0; ; n++ {
				call := failCall(t, newSpy(borrowed{gpu}), info, n, cause)
				if call == "" {
					break
				}
				failed[call] = true
			}
		}
		for _, call := range []string{"NewBuffer", "NewLayout", "NewPipeline", "NewBindGroup", "Write", "Submit", "Done", "Take"} {
			if !failed[call] {
				t.Errorf("the workout never calls %s", call)
			}
		}
	})
}

// failCall returns the name of the n'th call, which it fails, or "" if there is none.
func failCall(t *testing.T, s *spy, info driver.Info, n int, cause error) (failed string) {
	count := 0
	s.fault = func(call string) error {
		if count++; count-1 != n || call == "Close" {
			return nil
		}
		if failed = call; call == "NewPipeline" && errors.Is(cause, backend.ErrOutOfMemory) {
			cause = &driver.Rejection{Message: "injected"}
		}
		return cause
	}
	defer s.checkClean(t)
	b, err := wgpu.NewBackend(s, info, wgpu.Options{}, backend.Downgrade{})
	if err != nil {
		wantError(t, err, cause)
		return failed
	}
	dev := b.Public()
	defer dev.Close()

	err = workout(t.Context(), dev)
	s.fault = nil
	again := workout(t.Context(), dev)
	if _, rejected := errors.AsType[*driver.Rejection](cause); rejected && errors.Is(again, cause) {
		again = nil // a compiler's verdict is remembered
	}
	fatal := failed != "" && (errors.Is(cause, backend.ErrDeviceLost) || failed == "Submit" || failed == "Done")
	retried := failed == "NewBuffer" && errors.Is(cause, backend.ErrOutOfMemory)
	switch lost := errors.Is(err, tensor.ErrDeviceLost); {
	case errors.Is(err, errWrongNumbers), (err == nil) != (failed == "") && !retried, fatal && !lost:
	case lost != errors.Is(again, tensor.ErrDeviceLost), !lost && again != nil, lost && !fatal && failed != "Write":
	default:
		return failed
	}
	t.Errorf("call %d, %s, failed with %q: got %v, and afterwards %v", n, failed, cause, err, again)
	return failed
}

func TestOutOfMemoryWaitsForFreedBuffers(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		const size = 1 << 20
		y := r.upload(0, 0, 0, 0)
		budget := r.spy.bytes + size
		r.spy.fault = func(call string) error {
			if call == "NewBuffer" && r.spy.bytes >= budget {
				return backend.ErrOutOfMemory
			}
			return nil
		}
		x, err := r.Alloc(size)
		check(t, err)
		check(t, r.Write(x, 0, toBytes(1, 2, 3, 4)))
		_, err = r.Alloc(size)
		wantError(t, err, backend.ErrOutOfMemory)

		r.run(r.kernel(accumulate(0)), x, y)
		r.Free(x)
		x, err = r.Alloc(size)
		check(t, err)
		r.Free(x)
		r.expect(y, 1, 2, 3, 4)
	})
}

// survivesLoss loses a device in the middle of its work, and checks that all on
// it fails, that a bystander does not, and that a new device works.
func survivesLoss(t *testing.T, opts wgpu.Options, lose func(r *rig) (restore func())) {
	ctx := t.Context()
	bystander := open(t, opts)
	r := newRig(t, opts, backend.Downgrade{})
	dev := r.Public()
	s := ops.NewScope(ctx, dev)
	x := ops.FromSlice(s, []float32{1, 2, 3})
	y := s.Add(x, x)
	r.run(r.kernel(churn()), r.upload(0, 0, 0, 0))
	check(t, s.AddAssign(y, x))

	restore := lose(r)
	_, err := tensor.Read[float32](ctx, y)
	wantError(t, err, tensor.ErrDeviceLost)
	restore()
	wantError(t, dev.Sync(ctx), tensor.ErrDeviceLost)
	wantError(t, workout(ctx, dev), tensor.ErrDeviceLost)
	s.Close()
	check(t, dev.Close())

	check(t, workout(ctx, bystander))
	check(t, workout(ctx, open(t, opts)))
}

func destroy(r *rig) func() {
	r.spy.Device.(driver.Destroyer).Destroy()
	return func() {}
}

// survivesDestroy lets each kind of call be the first to meet a destroyed device.
func survivesDestroy(t *testing.T, opts wgpu.Options) {
	survivesLoss(t, opts, destroy)
	ctx := t.Context()
	for name, first := range map[string]func(r *rig, y backend.Buffer, k backend.Kernel) error{
		"Read":    func(*rig, backend.Buffer, backend.Kernel) error { return nil },
		"Wait":    func(r *rig, _ backend.Buffer, _ backend.Kernel) error { return r.Wait(ctx) },
		"Write":   func(r *rig, y backend.Buffer, _ backend.Kernel) error { return r.Write(y, 0, toBytes(1)) },
		"Launch":  func(r *rig, y backend.Buffer, k backend.Kernel) error { return r.launch(ctx, k, y) },
		"Prepare": func(r *rig, _ backend.Buffer, _ backend.Kernel) error { return r.build(accumulate(1)) },
		"Close":   func(r *rig, _ backend.Buffer, _ backend.Kernel) error { return r.Close() },
	} {
		r := newRig(t, opts, backend.Downgrade{})
		y, k := r.upload(5, 0, 0, 0), r.kernel(churn())
		r.expect(y, 5)
		r.run(k, y)
		destroy(r)
		err := first(r, y, k)
		if err == nil && !r.spy.closed {
			err = r.Read(ctx, y, 0, make([]byte, 4))
		}
		if !r.spy.closed && !errors.Is(err, backend.ErrDeviceLost) {
			t.Errorf("after %s: got error %v", name, err)
		}
	}
}
