package cpu

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weftgpu/weft/internal/core/backend"
)

const (
	// alignment is a cache line, so that no vector load straddles two.
	alignment = 64

	// minMapped is the size from which a buffer comes straight from the system.
	// That costs a system call and page faults, but the collector's heap goal
	// does not double it, and freeing it is immediate.
	minMapped = 64 << 10

	// minSurveyed is the size from which an allocation first asks the system
	// what is free now, which takes as long as filling a megabyte.
	minSurveyed = 64 << 20
)

// A buffer is aligned memory.
type buffer struct {
	bytes   []byte
	mapping []byte // what to give back to the system, or nil on the Go heap
}

func (b *buffer) base() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b.bytes)) }

// held counts the bytes in the buffers of every device of the process.
var held atomic.Int64

// capacity returns the most that all buffers together may hold. Running out
// for real would be fatal, so a sixteenth is left to the rest of the program.
var capacity = sync.OnceValue(func() int { return totalMemory() / 16 * 15 &^ (alignment - 1) })

// A heap owns the buffers of one device.
type heap struct {
	mu      sync.Mutex
	buffers map[*buffer]struct{}
}

func newHeap() *heap { return &heap{buffers: map[*buffer]struct{}{}} }

func (h *heap) alloc(size int) (*buffer, error) {
	if err := admit(size); err != nil {
		return nil, err
	}
	b, err := newBuffer(size)
	if err != nil {
		held.Add(-int64(size))
		return nil, fmt.Errorf("%w: the system refused %d bytes: %w", backend.ErrOutOfMemory, size, err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.buffers[b] = struct{}{}
	return b, nil
}

// admit adds size to held, if the machine has room for it. Systems that
// overcommit would grant more, and kill the process when it came to use it.
func admit(size int) error {
	room := capacity() - int(held.Add(int64(size))-int64(size))
	if size >= minSurveyed {
		room = min(room, freeMemory())
	}
	if size > room {
		held.Add(-int64(size))
		return fmt.Errorf("%w: %d bytes are needed and the machine has %d to spare", backend.ErrOutOfMemory, size, max(room, 0))
	}
	return nil
}

func newBuffer(size int) (*buffer, error) {
	if size >= minMapped {
		return mapBuffer(size)
	}
	return &buffer{bytes: alignedBytes(size)}, nil
}

func alignedBytes(size int) []byte { return align(make([]byte, size+alignment-1), alignment)[:size] }

// align drops the bytes of b that lie before a multiple of a power of two.
func align(b []byte, to uintptr) []byte {
	return b[-uintptr(unsafe.Pointer(unsafe.SliceData(b)))&(to-1):]
}

func (h *heap) free(b *buffer) {
	h.mu.Lock()
	delete(h.buffers, b)
	h.mu.Unlock()
	b.release()
}

func (h *heap) freeAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for b := range h.buffers {
		b.release()
	}
	clear(h.buffers)
}

func (b *buffer) release() {
	held.Add(-int64(len(b.bytes)))
	if b.mapping != nil {
		unmap(b.mapping)
	}
	*b = buffer{}
}
