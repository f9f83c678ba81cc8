package engine

import (
	"context"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/element"
)

// maxPending bounds the unread samples of a device. Reaching it costs a wait
// for the device; a higher bound lengthens the lists of checks that every op
// carries on.
const maxPending = 64

// maxSample is the most bytes in a storage whose integers are checked on the
// host. More would save a dispatch in larger ops, but lengthen the next read.
const maxSample = 8 << 10

// Checkable reports whether t can be a Call's Checked tensor.
func (t *Tensor) Checkable() bool {
	return t.stored() && t.lease.storage.size <= maxSample && t.view.IsDense()
}

// A sample is some integers, or a flag, as they were when an op used them. It
// takes no kernel: it shares their block, copy-on-write, until the next read
// brings them to the host. Its fields are guarded by the device's mutex.
type sample struct {
	held       storage // with no block once it has been read
	start, end int     // in bytes
	dtype      dtype.DType

	least, most float64 // of the values, once they have been read
}

func (s *sample) settled() bool { return s.held.block == nil }

func sampleOf(o *operand) sample {
	start, end := o.Bytes()
	return sample{start: start, end: end, dtype: o.DType}
}

// measure finds the extremes of the sample's values, given their bytes.
func (s *sample) measure(data []byte) {
	s.least, s.most = math.Inf(1), math.Inf(-1)
	for size := s.dtype.Size(); len(data) > 0; data = data[size:] {
		v := element.Get(s.dtype, data)
		if v < s.least {
			s.least = v
		}
		if v > s.most {
			s.most = v
		}
	}
}

// makeRoomForSample settles the pending samples if there are too many.
func (d *Device) makeRoomForSample(ctx context.Context) error {
	d.mu.Lock()
	full := len(d.pending) >= maxPending
	d.mu.Unlock()
	if full {
		return d.settleAll(ctx)
	}
	return nil
}

// takeSample returns a pending sample of a dense operand's present values. The
// caller holds d.mu.
func (d *Device) takeSample(o *operand) *sample {
	wanted := sampleOf(o)
	for _, s := range d.pending { // a shared block never changes
		if s.held.block == o.storage.block && s.start == wanted.start && s.end == wanted.end && s.dtype == wanted.dtype {
			return s
		}
	}
	s := new(wanted)
	d.setBlock(&s.held, o.storage.block)
	d.pending = append(d.pending, s)
	return s
}

// peek reads a sample at once, through a buffer that it may grow.
func (d *Device) peek(ctx context.Context, o *operand, buffer *[]byte) (sample, error) {
	s := sampleOf(o)
	d.mu.Lock()
	b, err := o.storage.block, o.storage.failure()
	if err == nil {
		b.pins++
	}
	d.mu.Unlock()
	if err != nil {
		return s, err
	}
	*buffer = slices.Grow((*buffer)[:0], s.end-s.start)[:s.end-s.start]
	if err = d.backend.Read(ctx, b.buffer, s.start, *buffer); err == nil {
		s.measure(*buffer)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unpin(b)
	return s, err
}

// settleAll reads every pending sample, and any further regions, in one
// transfer. Its error is of the reading, never of a check.
func (d *Device) settleAll(ctx context.Context, further ...backend.Region) error {
	d.mu.Lock()
	samples := slices.Clone(d.pending)
	blocks, regions := make([]*block, len(samples)), make([]backend.Region, len(samples))
	for i, s := range samples {
		blocks[i] = s.held.block
		blocks[i].pins++
		regions[i] = backend.Region{Buffer: blocks[i].buffer, Offset: s.start, Dst: make([]byte, s.end-s.start)}
	}
	d.mu.Unlock()
	if regions = slices.Concat(regions, further); len(regions) == 0 {
		return nil
	}
	err := d.backend.ReadRegions(ctx, regions)

	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.unpin(blocks...)
	if err != nil {
		return err
	}
	for i, s := range samples {
		if !s.settled() { // another goroutine may have come first
			s.measure(regions[i].Dst)
			d.setBlock(&s.held, nil)
		}
	}
	d.pending = slices.DeleteFunc(d.pending, (*sample).settled)
	return nil
}

// settleFor settles the checks on size bytes of st from start, and returns a
// way to read from those bytes. If they are few they come in the same transfer
// as the samples, into a copy, so that a late error leaves the reader's memory
// as it was.
func (d *Device) settleFor(ctx context.Context, st *storage, start, size int) (read func(offset int, dst []byte) error, err error) {
	read = func(offset int, dst []byte) error { return d.backend.Read(ctx, st.block.buffer, start+offset, dst) }
	d.mu.Lock()
	open := slices.ContainsFunc(st.checks, (*check).open)
	d.mu.Unlock()
	switch {
	case !open:
		return read, nil
	case size > streamChunk || st.block == nil:
		return read, d.settleAll(ctx)
	}
	data := make([]byte, size)
	read = func(offset int, dst []byte) error {
		copy(dst, data[offset:])
		return nil
	}
	return read, d.settleAll(ctx, backend.Region{Buffer: st.block.buffer, Offset: start, Dst: data})
}
