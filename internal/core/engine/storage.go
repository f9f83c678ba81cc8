package engine

import (
	"context"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A storage is the memory that a tensor and its views have in common. The
// fields from block onwards are guarded by the device's mutex.
type storage struct {
	size        int          // in bytes
	placeholder *placeholder // nil unless the storage belongs to a trace
	constant    *constant    // if set, the value of every element; only a write clears it

	block  *block // nil if size is 0, for a constant, while tracing, and once refs is 0
	refs   int
	err    error         // why its contents are not to be trusted
	checks []*check      // on which its contents depend; shared, so never changed
	packed *packedCopies // of its contents, or nil

	packers int // the steps of live recordings that read packed copies of it
}

// newStorage returns a storage of arbitrary contents, with one reference.
func (d *Device) newStorage(size int) (*storage, error) {
	st := &storage{size: size, refs: 1}
	return st, d.allocateFor(st)
}

// allocateFor gives a new storage its block.
func (d *Device) allocateFor(st *storage) (err error) {
	if st.size == 0 {
		return nil
	}
	if st.block, err = d.allocate(st.size); err == nil {
		st.block.storages, st.block.pins = 1, 0
	}
	return err
}

// share returns a new storage with st's present values. The two are
// copy-on-write: they have one block until either is written.
func (d *Device) share(st *storage) *storage {
	d.mu.Lock()
	defer d.mu.Unlock()
	shared := &storage{size: st.size, refs: 1, err: st.failure(), checks: st.checks}
	d.setBlock(shared, st.block)
	return shared
}

// unref drops a reference to st. The caller holds d.mu.
func (d *Device) unref(st *storage) {
	if st.refs--; st.refs == 0 {
		d.setBlock(st, nil)
	}
}

// setBlock makes st hold its values in another block. The caller holds d.mu.
func (d *Device) setBlock(st *storage, b *block) {
	if b != nil {
		b.storages++
	}
	if old := st.block; old != nil {
		old.storages--
		d.recycle(old)
	}
	st.block = b
	d.dropPacked(st)
}

// drop is unref for callers that do not hold d.mu.
func (d *Device) drop(st *storage) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unref(st)
}

// dropEach is drop for the storages that are not nil.
func (d *Device) dropEach(storages []*storage) {
	for _, st := range storages {
		if st != nil {
			d.drop(st)
		}
	}
}

// failure returns why st cannot be read, as far as is known without waiting.
// The caller holds the device's mutex.
func (st *storage) failure() error {
	if st.refs == 0 {
		return ErrReleased
	}
	if st.err != nil {
		return st.err
	}
	for _, c := range st.checks {
		if err := c.failure(); err != nil {
			return err
		}
	}
	return nil
}

// shared reports whether st needs a block of its own before it is written. The
// caller holds the device's mutex.
func (st *storage) shared() bool { return st.block != nil && st.block.storages > 1 }

// unshare moves dst's values to a block of its own.
func (d *Device) unshare(ctx context.Context, dst *storage) error {
	own, err := d.newStorage(dst.size)
	if err != nil {
		return err
	}
	defer d.drop(own)
	words := ir.Operand{Layout: layout.Dense(intmath.RoundUp(dst.size, 4) / 4), DType: dtype.U32}
	if err := d.run(ctx, copyStep(operand{words, own}, operand{words, dst})); err != nil {
		return err
	}
	return d.replace(dst, own)
}

// replace gives dst the block of src, a temporary, and the checks that its values
// depend on. Queued work keeps the old block, so nothing has to wait for it.
func (d *Device) replace(dst, src *storage) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.moveBlock(dst, src)
	if err == nil {
		dst.err, dst.checks = nil, src.checks
	}
	return err
}

// moveBlock gives dst the block of src. The caller holds d.mu.
func (d *Device) moveBlock(dst, src *storage) error {
	if dst.refs == 0 {
		return ErrReleased
	}
	d.setBlock(dst, src.block)
	d.setBlock(src, nil)
	return nil
}
