package engine

import (
	"context"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
)

// FromValues returns a new tensor with values converted to dt. No shape means a vector.
func FromValues[T dtype.Convertible](ctx context.Context, d *Device, dt dtype.DType, shape []int, values []T) (*Tensor, error) {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	if _, err := denseView(dt, shape); err != nil {
		return nil, err
	}
	data, err := element.Encode(dt, values)
	if err != nil {
		return nil, Errorf(ErrDType, "%v", err)
	}
	return FromBytes(ctx, d, dt, shape, data)
}
