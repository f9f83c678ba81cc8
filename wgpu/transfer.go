package wgpu

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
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
)

func (d *device) Write(handle backend.Buffer, offset int, src []byte) error {
	ctx := context.Background()
	if err := d.enter(ctx); err != nil {
		return err
	}
	defer d.unlock()
	b, err := d.ownRange(handle, offset, len(src))
	if err != nil {
		return err
	}
	if offset%4 != 0 || len(src)%4 != 0 {
		return fmt.Errorf("a write of %d bytes at offset %d is not of whole words", len(src), offset)
	}
	for part := range slices.Chunk(src, chunk) {
		// A driver's write comes before the open batch, not after it.
		if b.lastBatch == d.batch.serial || d.full() {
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

// ReadRegions leaves the gate open while it waits, so that other goroutines can
// queue the device's next work.
func (d *device) ReadRegions(ctx context.Context, regions []backend.Region) error {
	s, stage, err := d.startRead(ctx, regions)
	if err != nil {
		return err
	}
	if err := d.enterAfter(ctx, s); err != nil {
		d.background.Go(func() {
			d.lock()
			defer d.unlock()
			stage.Release()
		})
		return err
	}
	defer d.unlock()
	if len(regions) == 1 {
		return d.take(stage, regions[0].Offset&3, regions[0].Dst)
	}
	staged := make([]byte, stagedSize(regions...))
	if err := d.take(stage, 0, staged); err != nil {
		return err
	}
	for _, r := range regions {
		copy(r.Dst, staged[r.Offset&3:])
		staged = staged[stagedSize(r):]
	}
	return nil
}

// stagedSize returns the bytes in the whole words around some regions.
func stagedSize(regions ...backend.Region) (size int) {
	for _, r := range regions {
		size += (r.Offset&3 + len(r.Dst) + 3) &^ 3
	}
	return size
}

// startRead submits the open batch, with a copy of the words around each region
// at its end.
func (d *device) startRead(ctx context.Context, regions []backend.Region) (*submission, *staging, error) {
	if err := d.enter(ctx); err != nil {
		return nil, nil, err
	}
	defer d.unlock()
	words := make([]driver.Range, len(regions))
	for i, r := range regions {
		b, err := d.ownRange(r.Buffer, r.Offset, len(r.Dst))
		if err != nil {
			return nil, nil, err
		}
		words[i] = driver.Range{Buffer: b.object, Offset: r.Offset &^ 3, Size: stagedSize(r)}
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
	size = max(1<<bits.Len(uint(size-1)), minStaging)
	if s := d.idleStage(size); s != nil {
		return s, nil
	}
	object, err := d.allocate(ctx, size, driver.Staging)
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
func (d *device) take(s *staging, offset int, dst []byte) error {
	if err := d.gpu.Take(s.Object, offset, dst); err != nil {
		s.Release()
		return d.check(fmt.Errorf("reading %d bytes: %w", len(dst), err))
	}
	if len(d.staging) == idleStaging {
		d.staging[0].Release()
		d.staging = slices.Delete(d.staging, 0, 1)
	}
	d.staging = append(d.staging, s)
	return nil
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
