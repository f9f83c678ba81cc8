package tensor

import (
	"context"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
)

// FromSliceAs is [FromSlice] that converts data to dtype dt, on the host. A value
// that does not fit gives [ErrDType], by the rules of [dtype.Convertible].
func FromSliceAs[T dtype.Convertible](dev *Device, dt dtype.DType, data []T, shape ...int) (*Tensor, error) {
	t, err := engine.FromValues(context.Background(), dev.core(), dt, shape, data)
	if err != nil {
		return nil, engine.Blame("FromSliceAs", err)
	}
	return (*Tensor)(t), nil
}

// ReadAs is [Read] that converts the elements to T, on the host. A value that
// does not fit gives [ErrDType], by the rules of [dtype.Convertible].
func ReadAs[T dtype.Convertible](ctx context.Context, t *Tensor) ([]T, error) {
	return readAs[T](ctx, "ReadAs", t)
}

// Item waits for t, which must have exactly one element, and returns that
// element converted to T as by [ReadAs].
func Item[T dtype.Convertible](ctx context.Context, t *Tensor) (T, error) {
	var zero T
	if t.Err() == nil && t.Len() != 1 {
		return zero, engine.Blame("Item", layout.Errorf("needs one element, and shape %v has %d", t.Shape(), t.Len()))
	}
	values, err := readAs[T](ctx, "Item", t)
	if err != nil {
		return zero, err
	}
	return values[0], nil
}

func readAs[T dtype.Convertible](ctx context.Context, op string, t *Tensor) ([]T, error) {
	data, err := t.bytes(ctx, op)
	if err != nil {
		return nil, err
	}
	values, err := element.Decode[T](t.DType(), data)
	if err != nil {
		return nil, engine.Blame(op, engine.Errorf(ErrDType, "%v", err), t.core())
	}
	return values, nil
}
