package tensor

import (
	"context"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
)

// FromSlice copies data, in row-major order, to a new tensor that the caller
// releases. No shape means a vector; Squeeze makes a scalar of one element.
func FromSlice[T dtype.Element](dev *Device, data []T, shape ...int) (*Tensor, error) {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	t, err := engine.FromBytes(context.Background(), dev.core(), dtype.Of[T](), shape, element.Bytes(data))
	if err != nil {
		return nil, engine.Blame("FromSlice", err)
	}
	return (*Tensor)(t), nil
}

// Read waits for t and returns its elements in row-major order. T must be the
// Go type of t's dtype; [ReadAs] converts. If the context ends first, t and its
// device stay usable.
func Read[T dtype.Element](ctx context.Context, t *Tensor) ([]T, error) {
	data := []T{}
	err := engine.Read(ctx, "Read", t.core(), dtype.Of[T](), t.Len(), func() []byte {
		data = make([]T, t.Len())
		return element.Bytes(data)
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

// ReadInto is [Read] into dst, which must have exactly t's length.
func ReadInto[T dtype.Element](ctx context.Context, t *Tensor, dst []T) error {
	return engine.Read(ctx, "ReadInto", t.core(), dtype.Of[T](), len(dst), func() []byte { return element.Bytes(dst) })
}

// Write copies src over t's elements, in row-major order, after all earlier
// ops on t. If it fails so does t, until it is overwritten whole or
// [Tensor.Recover] is called.
func Write[T dtype.Element](t *Tensor, src []T) error {
	return engine.Write(t.core(), dtype.Of[T](), element.Bytes(src))
}

// To copies t to a new tensor on dev, which the caller releases.
func To(ctx context.Context, t *Tensor, dev *Device) (*Tensor, error) {
	if t.Device() == dev {
		moved, err := engine.Contiguous(ctx, t.core())
		return (*Tensor)(moved), err
	}
	data, err := t.bytes(ctx, "To")
	if err != nil {
		return nil, err
	}
	moved, err := engine.FromBytes(ctx, dev.core(), t.DType(), t.Shape(), data)
	if err != nil {
		return nil, engine.Blame("To", err, t.core())
	}
	return (*Tensor)(moved), nil
}

// bytes reads t's elements in row-major order. An error names op.
func (t *Tensor) bytes(ctx context.Context, op string) (data []byte, err error) {
	err = engine.Read(ctx, op, t.core(), t.DType(), t.Len(), func() []byte {
		data = make([]byte, t.Len()*t.DType().Size())
		return data
	})
	return data, err
}
