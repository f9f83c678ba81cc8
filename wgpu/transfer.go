package wgpu

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

const (
	// chunk is the most that one read or write moves. Each is copied once on its
	// way, so this trades memory against round trips.
	chunk = 8 << 20

	// Staging buffers come in powers of two from minStaging up, and the last
	// idleStaging to be used are kept.
	minStaging  = driver.MaxDispatches * driver.TimestampBytes
	idleStaging = 4

	// stagingSpare is the room for a receipt that each has beyond its size.
	stagingSpare = 16
)

func (d *device) Write(handle backend.Buffer, offset int, src []byte) error {
	return d.write(context.Background(), handle, offset, src)
}

func (d *device) write(ctx context.Context, handle backend.Buffer, offset int, src []byte) error {
	if err := d.lockLive(ctx); err != nil {
		return err
	}
	defer d.mu.unlock()
	b, err := d.ownRange(handle, offset, len(src))
	if err != nil {
		return err
	}
	if offset%4 != 0 || len(src)%4 != 0 {
		return fmt.Errorf("a write of %d bytes at offset %d is not of whole words", len(src), offset)
	}
	for part := range slices.Chunk(src, chunk) {
		// A driver's write comes before the open batch, not after it.
		if b.lastBatch == d.batch.serial || d.batchIsFull() {
			if err := d.flush(ctx); err != nil {
				return err
			}
		}
		if err := d.gpu.Write(b.object, offset, part); err != nil {
			return d.check(fmt.Errorf("writing %d bytes: %w", len(src), err))
		}
		d.batch.held += max(len(part), minWriteCost)
		offset += len(part)
	}
	return nil
}

func (d *device) Read(ctx context.Context, handle backend.Buffer, offset int, dst []byte) error {
	for len(dst) > 0 {
		n := min(len(dst), chunk-offset&3)
		if err := d.ReadRegions(ctx, []backend.Region{{Buffer: handle, Offset: offset, Dst: dst[:n]}}); err != nil {
			return err
		}
		offset, dst = offset+n, dst[n:]
	}
	return nil
}

// ReadRegions does not hold d.mu while it waits, so that other goroutines can
// queue the device's next work.
func (d *device) ReadRegions(ctx context.Context, regions []backend.Region) error {
	s, stage, err := d.startRead(ctx, regions)
	if err != nil {
		return err
	}
	if err := d.lockAfter(ctx, s); err != nil {
		d.cleanUp(stage.Release)
		return err
	}
	defer d.mu.unlock()
	var ignored [3]byte // receives the parts of words that lie outside a region
	parts := make([][]byte, 0, 3*len(regions)+1)
	for _, r := range regions {
		before := r.Offset & 3
		for _, part := range [...][]byte{ignored[:before], r.Dst, ignored[:stagedSize(r)-before-len(r.Dst)]} {
			if len(part) > 0 {
				parts = append(parts, part)
			}
		}
	}
	if d.receipts == nil {
		return d.take(stage, parts...)
	}
	receipt := make([]byte, receiptBytes)
	if err := d.take(stage, append(parts, receipt)...); err != nil {
		return err
	}
	if binary.LittleEndian.Uint32(receipt) != s.receipt {
		return d.lose(errDropped)
	}
	return nil
}

// stagedSize returns the bytes in the whole words around some regions.
func stagedSize(regions ...backend.Region) (size int) {
	for _, r := range regions {
		size += intmath.RoundUp(r.Offset&3+len(r.Dst), 4)
	}
	return size
}

// startRead submits the open batch, with a copy of the words around each region
// at its end.
func (d *device) startRead(ctx context.Context, regions []backend.Region) (*submission, *staging, error) {
	if err := d.lockLive(ctx); err != nil {
		return nil, nil, err
	}
	defer d.mu.unlock()
	words := make([]driver.Range, len(regions), len(regions)+1)
	for i, r := range regions {
		b, err := d.ownRange(r.Buffer, r.Offset, len(r.Dst))
		if err != nil {
			return nil, nil, err
		}
		words[i] = driver.Range{Buffer: b.object, Offset: r.Offset &^ 3, Size: stagedSize(r)}
	}
	if d.receipts != nil {
		words = append(words, d.receipts.readback())
	}
	if d.profile != nil { // timestamps are a batch's one readback
		if err := d.flush(ctx); err != nil {
			return nil, nil, err
		}
	}
	stage, err := d.stage(ctx, stagedSize(regions...))
	if err != nil {
		return nil, nil, err
	}
	s, err := d.submit(ctx, words, stage)
	if err != nil {
		stage.Release()
		return nil, nil, err
	}
	return s, stage, nil
}

// A staging buffer carries results back to the host.
type staging struct {
	driver.Object
	size int
}

func (d *device) stage(ctx context.Context, size int) (*staging, error) {
	size = 1 << bits.Len(uint(max(size, minStaging)-1))
	if s := d.idleStage(size); s != nil {
		return s, nil
	}
	object, err := d.newBuffer(ctx, size+stagingSpare, driver.Staging)
	if err != nil {
		return nil, err
	}
	return &staging{object, size}, nil
}

func (d *device) idleStage(size int) *staging {
	i := slices.IndexFunc(d.staging, func(s *staging) bool { return s.size == size })
	if i < 0 {
		return nil
	}
	s := d.staging[i]
	d.staging = slices.Delete(d.staging, i, i+1)
	return s
}

// take empties a staging buffer whose batch is done, and gives the buffer up.
func (d *device) take(s *staging, parts ...[]byte) error {
	if err := d.gpu.Take(s.Object, parts...); err != nil {
		s.Release()
		return d.check(fmt.Errorf("reading results: %w", err))
	}
	if len(d.staging) == idleStaging {
		d.staging[0].Release()
		d.staging = slices.Delete(d.staging, 0, 1)
	}
	d.staging = append(d.staging, s)
	return nil
}
