package cpu

import (
	"context"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
)

// A launch is the state of one call of Launch. A device keeps idle ones, with
// their workers' memory, for the next call.
type launch struct {
	device  *device
	ctx     context.Context
	kernel  *kernel
	phase   *phase
	bases   []unsafe.Pointer // of the command's buffers
	lengths []int            // of the same, in bytes
	params  []uint64         // of the command
	packed  bool             // likewise
	workers []*worker
	command int // counts the commands run, so that workers know a new one
	failure atomic.Pointer[error]
}

// A worker is what one thread has to itself during a launch.
type worker struct {
	*launch
	command int
	local   *buffer // holds the kernel's areas
	machine machine
	tile    tile
	row     [maxGrids]unsafe.Pointer
}

// maxIdleLocal is the most memory that a worker keeps between commands. Only
// ops on very long rows need more, and can afford to ask for it each time.
const maxIdleLocal = 4 << 20

func (l *launch) run(c backend.Command) error {
	l.kernel, _ = c.Kernel.(*kernel)
	if err := l.bind(c.Buffers); err != nil {
		return err
	}
	l.params, l.packed = c.Params, c.Packed
	l.command++
	for len(l.workers) < l.device.pool.Threads() {
		l.workers = append(l.workers, &worker{launch: l})
	}
	if l.kernel.local > maxIdleLocal {
		defer l.freeLocals()
	}
	for _, phase := range l.kernel.phases {
		if err := phase(l); err != nil {
			return err
		}
	}
	return nil
}

// bind checks that the buffers hold all that the kernel reaches, which is what
// makes the kernels' unchecked addressing safe.
func (l *launch) bind(buffers []backend.Buffer) error {
	l.bases, l.lengths = l.bases[:0], l.lengths[:0]
	for i, reach := range l.kernel.reach {
		b, ok := buffers[i].(*buffer)
		if !ok {
			b = &noBuffer
		}
		if len(b.bytes) < reach {
			return fmt.Errorf("%s: buffer %d has %d bytes, and its operand reaches %d", l.kernel.name, i, len(b.bytes), reach)
		}
		l.bases, l.lengths = append(l.bases, b.base()), append(l.lengths, len(b.bytes))
	}
	return nil
}

// noBuffer stands in for the buffer that an Iota lacks.
var noBuffer buffer

// whole returns the buffer of an operand as elements of type T.
func whole[T any](l *launch, o *operand) []T {
	return elements[T](l.bases[o.buffer], l.lengths[o.buffer]/sizeOf[T]())
}

// worker returns worker i, ready for the current command, or nil after
// recording why it cannot be.
func (l *launch) worker(i int) *worker {
	w := l.workers[i]
	if w.command == l.command {
		return w
	}
	if need := l.kernel.local; need > 0 && (w.local == nil || len(w.local.bytes) < need) {
		w.freeLocal()
		local, err := l.device.heap.alloc(need)
		if err != nil {
			l.fail(err)
			return nil
		}
		w.local = local
	}
	w.command, w.machine.program, w.machine.params = l.command, nil, l.params
	return w
}

func (w *worker) freeLocal() {
	if w.local != nil {
		w.device.heap.free(w.local)
		w.local = nil
	}
}

func (l *launch) freeLocals() {
	for _, w := range l.workers {
		w.freeLocal()
	}
}

func (l *launch) fail(err error) { l.failure.CompareAndSwap(nil, &err) }

// err returns the reason to stop work, if there is one. Once there is, it
// stays until the launch ends, so a task may just return.
func (l *launch) err() error {
	if err := l.ctx.Err(); err != nil {
		l.fail(err)
	}
	return l.stopped()
}

// stopped returns why some work was left undone, if any was. A context that
// ended too late for any task to notice is no reason.
func (l *launch) stopped() error {
	if failure := l.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// A phase is a parallel loop.
type phase struct {
	count, grain int
	body         func(w *worker, from, to int)
}

func (p *phase) run(l *launch) error {
	l.phase = p
	if p.count <= p.grain {
		l.runTask(0, 0) // too short to be worth interrupting
	} else {
		l.device.pool.Run(len(l.workers), intmath.CeilDiv(p.count, p.grain), l)
	}
	return l.stopped()
}

// Do implements parallel.Job.
func (l *launch) Do(worker, task int) {
	if l.err() == nil {
		l.runTask(worker, task)
	}
}

func (l *launch) runTask(worker, task int) {
	if w := l.worker(worker); w != nil {
		from := task * l.phase.grain
		l.phase.body(w, from, min(from+l.phase.grain, l.phase.count))
	}
}
