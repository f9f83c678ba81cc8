package tensorio

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// CheckArguments refuses a nil context, and a nil reader or writer of the given name.
func CheckArguments(ctx context.Context, name string, stream any) error {
	return cmp.Or(engine.NotNil("context", ctx), engine.NotNil(name, stream))
}

// Tensor reads row-major elements into a new tensor on dev. The device
// allocates only once the stream is known to hold them all.
func (s *Stream) Tensor(ctx context.Context, dev *tensor.Device, e Encoding, shape []int) (*tensor.Tensor, error) {
	if dev.Info().Class == "" { // as for a nil or zero device
		return nil, engine.Errorf(tensor.ErrArgument, "the device is nil")
	}
	if err := layout.Check(shape); err != nil {
		return nil, err
	}
	dense := layout.Dense(shape...)
	n := dense.Len()
	stored := int64(n) * int64(e.Size)
	if err := s.Need(stored, "data"); err != nil {
		return nil, err
	}
	// Refusing here spares a stream of unknown size from being staged in vain.
	if size, limit := n*e.DType.Size(), dev.Info().MaxBuffer; size > limit {
		return nil, fmt.Errorf("shape %v needs %d bytes, and the device's largest buffer holds %d: %w",
			shape, size, limit, tensor.ErrOutOfMemory)
	}
	r, err := s.secure(ctx, stored, "data")
	if err != nil {
		return nil, err
	}
	t, err := engine.Upload(ctx, (*engine.Device)(dev), e.DType, shape, e.decode(r, n))
	return (*tensor.Tensor)(t), err
}

// Write streams the elements of t to w, little-endian and in row-major order.
func Write(ctx context.Context, w io.Writer, t *tensor.Tensor) error {
	return engine.Download(ctx, (*engine.Tensor)(t), w)
}

// Release releases every tensor of a file.
func Release(tensors map[string]*tensor.Tensor) {
	for _, t := range tensors {
		t.Release()
	}
}
