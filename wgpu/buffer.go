package wgpu

import (
	"context"
	"errors"
	"fmt"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// A buffer is a backend.Buffer.
type buffer struct {
	object driver.Object
	size   int
	owner  *device // nil once freed
	id     uint64  // stands for it in the keys of bind groups

	lastBatch uint64              // the serial of the last batch to use it
	groups    map[string]struct{} // the keys of the cached bind groups that hold it
}

func (d *device) Alloc(size int) (backend.Buffer, error) { return d.alloc(context.Background(), size) }

func (d *device) alloc(ctx context.Context, size int) (backend.Buffer, error) {
	if size <= 0 || size%16 != 0 || size > d.info.Limits.Buffer {
		return nil, fmt.Errorf("%w: cannot make a buffer of %d bytes; the largest holds %d",
			backend.ErrOutOfMemory, size, d.info.Limits.Buffer)
	}
	if err := d.lockLive(ctx); err != nil {
		return nil, err
	}
	defer d.mu.unlock()
	object, err := d.newBuffer(ctx, size, driver.Storage)
	if err != nil {
		return nil, err
	}
	b := &buffer{object: object, size: size, owner: d, id: d.groups.newID()}
	d.buffers[b] = struct{}{}
	return b, nil
}

// newBuffer makes a buffer. If memory is short it tries again once queued work
// has let go of the buffers that were freed.
func (d *device) newBuffer(ctx context.Context, size int, use driver.Use) (driver.Object, error) {
	object, err := d.gpu.NewBuffer(size, use)
	if errors.Is(err, backend.ErrOutOfMemory) {
		if err := d.drain(ctx); err != nil {
			return nil, err
		}
		object, err = d.gpu.NewBuffer(size, use)
	}
	return object, d.check(err)
}

func (d *device) Free(handle backend.Buffer) {
	d.mu.lock()
	defer d.mu.unlock()
	d.free(handle)
}

func (d *device) free(handle backend.Buffer) {
	b, err := d.own(handle)
	if err != nil {
		return
	}
	b.owner = nil
	delete(d.buffers, b)
	d.groups.forget(b)
	if b.lastBatch != d.batch.serial {
		b.object.Release()
		return
	}
	d.batch.discarded = append(d.batch.discarded, b.object)
	d.batch.held += b.size
	if d.lost == nil {
		_ = d.flushEarly(context.Background()) // its failure is a loss, which the next call reports
	}
}

// own checks that a handle is a live buffer of this device. Submitting any
// other would abort wgpu-native.
func (d *device) own(handle backend.Buffer) (*buffer, error) {
	b, ok := handle.(*buffer)
	if !ok || b.owner != d {
		return nil, errors.New("a buffer was freed, or belongs to another device")
	}
	return b, nil
}

// ownRange is own for a range of bytes.
func (d *device) ownRange(handle backend.Buffer, offset, size int) (*buffer, error) {
	b, err := d.own(handle)
	if err == nil && (offset < 0 || size > b.size-offset) {
		return nil, fmt.Errorf("%d bytes at offset %d lie outside a buffer of %d", size, offset, b.size)
	}
	return b, err
}
