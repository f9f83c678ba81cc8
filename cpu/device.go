package cpu

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/kernels/parallel"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A device is the CPU's backend.Backend. It queues nothing: each call has done
// its work when it returns.
type device struct {
	info     backend.Info
	pool     *parallel.Pool
	heap     *heap
	profiler profiler

	mu   sync.Mutex
	idle []*launch
}

func newDevice(threads int) *device {
	d := &device{pool: parallel.New(threads), heap: newHeap()}
	d.info = backend.Info{
		Name:      cmp.Or(processorName(), runtime.GOARCH+" processor"),
		Class:     backend.CPU,
		API:       "cpu",
		Driver:    simd.InstructionSet(),
		Features:  []string{"f64", "i64"},
		MaxBuffer: capacity(),
		Limits:    map[string]int{"threads": d.pool.Threads()},
	}
	// The collector cannot free mapped memory, should a device be dropped unclosed.
	runtime.AddCleanup(d, (*heap).freeAll, d.heap)
	return d
}

// Info implements backend.Backend.
func (d *device) Info() backend.Info { return d.info }

// Alloc implements backend.Backend.
func (d *device) Alloc(size int) (backend.Buffer, error) {
	b, err := d.heap.alloc(size)
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Free implements backend.Backend.
func (d *device) Free(b backend.Buffer) { d.heap.free(b.(*buffer)) }

// Write implements backend.Backend.
func (d *device) Write(b backend.Buffer, offset int, src []byte) error {
	d.move(b.(*buffer).bytes[offset:][:len(src)], src)
	return nil
}

// Read implements backend.Backend.
func (d *device) Read(ctx context.Context, b backend.Buffer, offset int, dst []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	d.move(dst, b.(*buffer).bytes[offset:][:len(dst)])
	return nil
}

// ReadRegions implements backend.Backend.
func (d *device) ReadRegions(ctx context.Context, regions []backend.Region) error {
	for _, r := range regions {
		if err := d.Read(ctx, r.Buffer, r.Offset, r.Dst); err != nil {
			return err
		}
	}
	return nil
}

// moveGrain is the bytes that one thread copies at a time. One core cannot
// fill the memory bus, nor fault pages in fast enough.
const moveGrain = 2 << 20

func (d *device) move(dst, src []byte) {
	if len(dst) < 2*moveGrain {
		copy(dst, src)
	} else {
		d.pool.For(len(dst), moveGrain, func(lo, hi int) { copy(dst[lo:hi], src[lo:hi]) })
	}
	runtime.KeepAlive(d) // and with it the mapping
}

// Launch implements backend.Backend.
func (d *device) Launch(ctx context.Context, commands []backend.Command) error {
	l := d.startLaunch(ctx)
	defer d.endLaunch(l)
	for i, c := range commands {
		if err := ctx.Err(); err != nil && i == 0 {
			return backend.NotStarted{Err: err}
		} else if err != nil {
			return err
		}
		start := d.profiler.begin()
		if err := l.run(c); err != nil {
			return err
		}
		d.profiler.end(l.kernel.name, start)
	}
	return nil
}

func (d *device) startLaunch(ctx context.Context) *launch {
	d.mu.Lock()
	defer d.mu.Unlock()
	last := len(d.idle) - 1
	if last < 0 {
		return &launch{device: d, ctx: ctx}
	}
	l := d.idle[last]
	d.idle, l.ctx = d.idle[:last], ctx
	return l
}

func (d *device) endLaunch(l *launch) {
	l.ctx, l.kernel, l.phase, l.params = nil, nil, nil, nil
	l.failure.Store(nil)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idle = append(d.idle, l)
}

// Wait implements backend.Backend.
func (*device) Wait(ctx context.Context) error { return ctx.Err() }

// Profile implements backend.Backend.
func (d *device) Profile(_ context.Context, on bool) ([]backend.Span, error) {
	return d.profiler.restart(on), nil
}

// Close implements backend.Backend.
func (d *device) Close() error {
	d.heap.freeAll()
	d.idle = nil
	return nil
}
