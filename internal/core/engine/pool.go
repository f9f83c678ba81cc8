package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"runtime"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
)

const (
	// minBlock is WebGPU's binding alignment; smaller buffers would save nothing.
	minBlock = 256

	// Eight size classes to each power of two waste an eighth at most. More
	// would waste less, and find fewer buffers to reuse.
	classBits = 3

	// Live and idle blocks together may take twice the most that was ever live,
	// and this much more: room for a loop's phases to keep their own sizes.
	poolSlack = 32 << 20
)

// A block is a backend buffer. While in use it is reachable only from its
// users, so that the collector can free it if they forget to.
type block struct {
	allocation
	storages int // that hold their values in it
	pins     int // launches, transfers and checks that are using it
	idleAt   uint64
	cleanup  runtime.Cleanup
}

type allocation struct {
	buffer backend.Buffer
	size   int
}

// A freeList holds the idle blocks of one size, oldest first.
type freeList []*block

// A pool keeps idle blocks for reuse, and the accounts of memory.
type pool struct {
	idle               map[int]*freeList // by size
	clock              uint64
	live, pooled, peak int
	budget             int
}

func sizeClass(size, maxBuffer int) int {
	step := 1 << max(bits.Len(uint(size-1))-1-classBits, 4)
	if class := max(intmath.RoundUp(size, step), minBlock); class <= maxBuffer {
		return class
	}
	return intmath.RoundUp(size, 16)
}

// take returns the idle block of a size that was used last, or nil.
func (p *pool) take(size int) *block {
	list := p.idle[size]
	if list == nil || len(*list) == 0 {
		return nil
	}
	last := len(*list) - 1
	b := (*list)[last]
	(*list)[last], *list = nil, (*list)[:last]
	p.pooled -= size
	p.live += size
	return b
}

// evict removes the longest idle blocks until at most keep bytes are pooled.
func (p *pool) evict(keep int) (evicted []*block) {
	for p.pooled > max(keep, 0) {
		oldest := &block{idleAt: math.MaxUint64}
		for size, list := range p.idle {
			if len(*list) == 0 {
				delete(p.idle, size)
			} else if first := (*list)[0]; first.idleAt < oldest.idleAt {
				oldest = first
			}
		}
		list := p.idle[oldest.size]
		(*list)[0], *list = nil, (*list)[1:]
		p.pooled -= oldest.size
		evicted = append(evicted, oldest)
	}
	return evicted
}

// allocate returns a block of at least size bytes, pinned once.
func (d *Device) allocate(size int) (*block, error) {
	if intmath.RoundUp(size, 16) > d.info.MaxBuffer {
		return nil, fmt.Errorf("%w: %d bytes are needed in one buffer, and the device's largest holds %d",
			backend.ErrOutOfMemory, size, d.info.MaxBuffer)
	}
	class := sizeClass(size, d.info.MaxBuffer)
	p := &d.pool
	d.mu.Lock()
	if b := p.take(class); b != nil {
		b.pins, p.peak = 1, max(p.peak, p.live)
		d.mu.Unlock()
		return b, nil
	}
	room := 2*max(p.peak, p.live+class) + poolSlack
	if p.budget > 0 {
		if p.live+class > p.budget {
			class = intmath.RoundUp(size, 16)
		}
		if live := p.live; live+class > p.budget {
			sampling := len(d.pending) > 0 // unread samples may hold memory that their tensors gave up
			d.mu.Unlock()
			if d.evictPacked() || sampling && d.settleAll(context.Background()) == nil {
				return d.allocate(size)
			}
			return nil, fmt.Errorf("%w: %d bytes are needed, with %d in use under a budget of %d",
				backend.ErrOutOfMemory, size, live, p.budget)
		}
		room = min(room, p.budget)
	}
	p.live += class
	evicted := p.evict(room - p.live)
	d.mu.Unlock()
	d.free(evicted)
	return d.newBlock(class)
}

// newBlock asks the backend for memory that is already counted as live.
func (d *Device) newBlock(size int) (*block, error) {
	buffer, err := d.backend.Alloc(size)
	if errors.Is(err, backend.ErrOutOfMemory) && d.Trim() {
		buffer, err = d.backend.Alloc(size)
	}
	if errors.Is(err, backend.ErrOutOfMemory) && d.evictPacked() && d.Trim() {
		buffer, err = d.backend.Alloc(size)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil {
		d.pool.live -= size
		return nil, fmt.Errorf("allocating %d bytes with %d in use: %w", size, d.pool.live, err)
	}
	d.pool.peak = max(d.pool.peak, d.pool.live)
	b := &block{allocation: allocation{buffer, size}, pins: 1}
	b.cleanup = runtime.AddCleanup(b, d.collect, b.allocation)
	return b, nil
}

// collect frees the memory of a block whose tensors were dropped unreleased.
func (d *Device) collect(a allocation) {
	if d.enter(context.Background()) != nil {
		return
	}
	defer d.leave()
	d.backend.Free(a.buffer)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pool.live -= a.size
}

func (d *Device) free(blocks []*block) {
	for _, b := range blocks {
		b.cleanup.Stop()
		d.backend.Free(b.buffer)
		runtime.KeepAlive(b) // Stop only holds while b is reachable
	}
}

// recycle pools b if nothing uses it any more. The caller holds d.mu.
func (d *Device) recycle(b *block) {
	if b.storages > 0 || b.pins > 0 || d.closed {
		return
	}
	p := &d.pool
	list := p.idle[b.size]
	if list == nil {
		list = new(freeList)
		p.idle[b.size] = list
	}
	p.clock++
	b.idleAt = p.clock
	*list = append(*list, b)
	p.live -= b.size
	p.pooled += b.size
}

// unpin drops a pin of each block that is not nil. The caller holds d.mu.
func (d *Device) unpin(blocks ...*block) {
	for _, b := range blocks {
		if b != nil {
			b.pins--
			d.recycle(b)
		}
	}
}

// Trim frees all idle blocks, and reports whether there were any.
func (d *Device) Trim() bool {
	if d.enter(context.Background()) != nil {
		return false
	}
	defer d.leave()
	d.mu.Lock()
	evicted := d.pool.evict(0)
	d.mu.Unlock()
	d.free(evicted)
	return len(evicted) > 0
}

// Memory returns the bytes in use, the bytes kept for reuse, and the most that
// were ever in use.
func (d *Device) Memory() (live, pooled, peak int) {
	if d == nil {
		return 0, 0, 0
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.pool.live, d.pool.pooled, d.pool.peak
}
