package engine

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/layout"
)

// streamChunk is how much of a tensor is on the host at once while it streams.
// A larger chunk means fewer waits for the device.
const streamChunk = 4 << 20

// FromBytes returns a new tensor with a copy of data.
func FromBytes(ctx context.Context, d *Device, dt dtype.DType, shape []int, data []byte) (*Tensor, error) {
	view, err := denseView(dt, shape)
	if err != nil {
		return nil, err
	}
	if n := len(data) / dt.Size(); n != view.Len() {
		return nil, layout.Errorf("%d elements do not fill shape %v", n, view.Shape())
	}
	return d.create(ctx, dt, shape, func(b *block, _ int) error { return d.write(b, 0, data) })
}

// idleStages holds the buffers that uploads pass through. With a new one for each of a
// model's tensors, their garbage would be a good part of the memory that loading takes.
var idleStages = sync.Pool{New: func() any { return new([]byte) }}

// uploadChunk is streamChunk, or far less on the CPU, which has no waits to save.
func (d *Device) uploadChunk() int {
	if d.info.API == "cpu" {
		return 128 << 10
	}
	return streamChunk
}

// Upload returns a new tensor with the next bytes of r, in row-major order.
func Upload(ctx context.Context, d *Device, dt dtype.DType, shape []int, r io.Reader) (*Tensor, error) {
	return d.create(ctx, dt, shape, func(b *block, size int) error {
		stage := idleStages.Get().(*[]byte)
		defer idleStages.Put(stage)
		length := min(size, d.uploadChunk())
		*stage = slices.Grow((*stage)[:0], length)
		chunk := (*stage)[:length]
		for offset := 0; offset < size; offset += len(chunk) {
			chunk = chunk[:min(len(chunk), size-offset)]
			if _, err := io.ReadFull(r, chunk); errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			} else if err != nil {
				return err
			}
			if dt == dtype.Bool { // Go and the kernels know no other true than 1
				for i, v := range chunk {
					chunk[i] = min(v, 1)
				}
			}
			if err := errors.Join(ctx.Err(), d.write(b, offset, chunk)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *Device) create(ctx context.Context, dt dtype.DType, shape []int, fill func(b *block, size int) error) (*Tensor, error) {
	view, err := denseView(dt, shape)
	if err != nil {
		return nil, err
	}
	if err := d.enter(ctx); err != nil {
		return nil, err
	}
	defer d.leave()
	st, err := d.newStorage(view.Len() * dt.Size())
	if err != nil {
		return nil, err
	}
	if st.size > 0 {
		if err := fill(st.block, st.size); err != nil {
			d.drop(st)
			return nil, err
		}
	}
	return d.own(view, st), nil
}

// write copies data to a block. It may overwrite the rest of the last word.
func (d *Device) write(b *block, offset int, data []byte) error {
	words := len(data) &^ 3
	if words > 0 {
		if err := d.backend.Write(b.buffer, offset, data[:words]); err != nil {
			return err
		}
	}
	if words == len(data) {
		return nil
	}
	var tail [4]byte
	copy(tail[:], data[words:])
	return d.backend.Write(b.buffer, offset+words, tail[:])
}

// Write replaces t's elements, in row-major order, with data of dtype dt.
func Write(t *Tensor, dt dtype.DType, data []byte) error {
	s := NewScope(context.Background(), t.Device())
	if err := t.failure(); err != nil {
		s.failDestination(t, err)
		return err
	}
	if err := t.refuseTraced(); err != nil {
		return Blame("Write", err, t)
	}
	return s.Begin("Write").Write(func() error {
		if err := t.matches(dt, len(data)/dt.Size()); err != nil {
			return err
		}
		src := s.Adopt(FromBytes(s.ctx, s.device, dt, t.view.Shape(), data))
		if dst := t.operand(); src.failure() == nil && dst.whole() {
			return s.device.replace(dst.storage, src.lease.storage)
		}
		return s.Submit(copyCall(t, src))
	}, t)
}

// matches checks that n host elements of dtype dt stand for t's.
func (t *Tensor) matches(dt dtype.DType, n int) error {
	if dt != t.DType() {
		return Errorf(ErrDType, "the slice holds %v and the tensor %v", dt, t.DType())
	}
	if n != t.view.Len() {
		return layout.Errorf("the slice has %d elements and shape %v has %d", n, t.view.Shape(), t.view.Len())
	}
	return nil
}

// refuseTraced fails the trace that t belongs to, if any: a function that
// looks at its values cannot be compiled.
func (t *Tensor) refuseTraced() error {
	if t.lease == nil || t.lease.storage.placeholder == nil {
		return nil
	}
	t.lease.storage.placeholder.trace.refusal.CompareAndSwap(nil, &errTraced)
	return errTraced
}

// Read copies t's n elements of dtype dt, in row-major order, to the memory
// that dst returns. It calls dst only once the device has shown it can hold them.
func Read(ctx context.Context, op string, t *Tensor, dt dtype.DType, n int, dst func() []byte) error {
	return reading(ctx, op, t, func() error { return t.matches(dt, n) },
		func(read func(int, []byte) error) error { return read(0, dst()) })
}

// Download writes t's elements to w, in row-major order.
func Download(ctx context.Context, t *Tensor, w io.Writer) error {
	return reading(ctx, "Read", t, nil, func(read func(int, []byte) error) error {
		size := t.view.Len() * t.DType().Size()
		chunk := make([]byte, min(size, streamChunk))
		for offset := 0; offset < size; offset += len(chunk) {
			chunk = chunk[:min(len(chunk), size-offset)]
			if err := read(offset, chunk); err != nil {
				return err
			}
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		}
		return nil
	})
}

// reading checks t, settles its late errors and, unless it is empty, calls use
// with a way to read its dense bytes.
func reading(ctx context.Context, op string, t *Tensor, validate func() error, use func(read func(offset int, dst []byte) error) error) error {
	if err := t.failure(); err != nil {
		return err
	}
	if err := t.refuseTraced(); err != nil {
		return Blame(op, err, t)
	}
	d, s := t.device, NewScope(ctx, t.device)
	var late error // which keeps the name of the op that caused it
	err := s.Begin(op, t).Write(func() error {
		if validate != nil {
			if err := validate(); err != nil {
				return err
			}
		}
		dense := t
		if t.IsConstant() || !t.view.IsDense() {
			dense = s.Copy(t)
		}
		if err := dense.failure(); err != nil || t.view.Len() == 0 {
			return err
		}
		held := d.share(dense.lease.storage) // safe from other goroutines' releases
		defer d.drop(held)
		start, end := dense.view.Bytes()
		read, err := d.settleFor(ctx, held, start, end-start)
		if err != nil {
			return err
		}
		if late = d.own(dense.view, held).Err(); late != nil {
			return nil
		}
		return use(read)
	})
	if err != nil {
		return err
	}
	return late
}

// Contiguous returns a new dense tensor with t's values, owned by the caller.
func Contiguous(ctx context.Context, t *Tensor) (*Tensor, error) {
	if err := t.failure(); err != nil {
		return nil, err
	}
	s := NewScope(ctx, t.device)
	defer s.Close()
	dense := s.Keep(s.Begin("Contiguous", t).Result(func() *Tensor { return s.Copy(t) }))
	if err := dense.failure(); err != nil {
		return nil, err
	}
	return dense, nil
}
