package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/tuning"
)

// Config holds the options that every backend's Open passes through.
type Config struct {
	MemoryBudget int          // bytes; 0 for no limit
	TuningCache  tuning.Store // nil for the user's cache folder
}

// A Device is a backend and the engine's state for it.
type Device struct {
	backend backend.Backend
	info    backend.Info
	tuning  *tuning.Cache
	notices []string // from the search for the device

	mu      sync.Mutex
	idle    sync.Cond // signals that calls has reached 0
	calls   int       // goroutines between enter and leave
	closed  bool
	pool    pool
	kernels kernelCache
	pending []*sample
	packed  map[weak.Pointer[storage]]bool // the storages that have packed copies

	recorded   []*Scope    // the open ones from Scope.Recorded; shared, so never changed
	isRecorded atomic.Bool // there are some

	closeOnce sync.Once
	closeErr  error
}

// NewDevice takes over a backend.
func NewDevice(b backend.Backend, config Config) *Device {
	d := &Device{backend: b, info: b.Info()}
	d.idle.L = &d.mu
	d.tuning = tuning.NewCache(config.TuningCache, d.info)
	d.pool = pool{idle: map[int]*freeList{}, budget: config.MemoryBudget}
	d.packed = map[weak.Pointer[storage]]bool{}
	d.kernels.init()
	return d
}

func (d *Device) valid() bool { return d != nil && d.backend != nil }

// enter keeps the backend open until the matching leave.
func (d *Device) enter(ctx context.Context) error {
	switch {
	case !d.valid():
		return errNilDevice
	case ctx == nil:
		return errNilContext
	case ctx.Err() != nil:
		return ctx.Err()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return errDeviceClosed
	}
	d.calls++
	return nil
}

func (d *Device) leave() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.calls--; d.calls == 0 {
		d.idle.Broadcast()
	}
}

// Info describes the device.
func (d *Device) Info() backend.Info {
	if d == nil {
		return backend.Info{}
	}
	return d.info
}

// Backend returns the backend, for tests that hold one against another.
func (d *Device) Backend() backend.Backend { return d.backend }

// AddNotices records what was passed over on the way to the device. It is for
// whoever opens the device, before anything else has it.
func (d *Device) AddNotices(notices ...string) { d.notices = append(d.notices, notices...) }

// Notices lists where the device has had to settle for less.
func (d *Device) Notices() []string {
	if !d.valid() {
		return nil
	}
	notices := slices.Concat(d.notices, d.tuning.Notices())
	if d.info.Notices != nil {
		notices = append(notices, d.info.Notices()...)
	}
	return notices
}

// Sync waits for all submitted work, and settles its late errors.
func (d *Device) Sync(ctx context.Context) error {
	if err := d.enter(ctx); err != nil {
		return err
	}
	defer d.leave()
	if err := d.backend.Wait(ctx); err != nil {
		return err
	}
	return d.settleAll(ctx)
}

// Profile returns the spans recorded so far, and turns recording on or off.
func (d *Device) Profile(ctx context.Context, on bool) ([]backend.Span, error) {
	if err := d.enter(ctx); err != nil {
		return nil, err
	}
	defer d.leave()
	return d.backend.Profile(ctx, on)
}

// Close refuses new calls, lets running ones end, and closes the backend.
func (d *Device) Close() error {
	if !d.valid() {
		return nil
	}
	d.closeOnce.Do(func() {
		d.mu.Lock()
		d.closed = true
		for d.calls > 0 {
			d.idle.Wait()
		}
		d.pool = pool{peak: d.pool.peak}
		d.kernels.init()
		d.pending = nil
		d.mu.Unlock()
		d.closeErr = d.backend.Close()
	})
	return d.closeErr
}
