package npy

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/tensor"
)

// Load reads one array from r into a new tensor on dev, which the caller
// releases. It reads nothing past the array, so arrays that were saved one
// after another load in turn, until the error matches [io.EOF].
func Load(ctx context.Context, dev *tensor.Device, r io.Reader) (*tensor.Tensor, error) {
	s, err := tensorio.NewStream(ctx, r)
	if err != nil {
		return nil, wrap(err)
	}
	t, err := load(ctx, dev, s)
	return t, wrap(err)
}

func load(ctx context.Context, dev *tensor.Device, s *tensorio.Stream) (*tensor.Tensor, error) {
	h, err := readHeader(s)
	if err != nil {
		return nil, err
	}
	encoding, err := h.descr.encoding()
	if err != nil {
		return nil, err
	}
	if !h.fortran || len(h.shape) < 2 {
		return s.Tensor(ctx, dev, encoding, h.shape)
	}
	// Fortran order is C order with the axes reversed.
	slices.Reverse(h.shape)
	reversed, err := s.Tensor(ctx, dev, encoding, h.shape)
	if err != nil {
		return nil, err
	}
	defer reversed.Release()
	axes := make([]int, len(h.shape))
	for i := range axes {
		axes[i] = len(axes) - 1 - i
	}
	t, err := engine.Contiguous(ctx, (*engine.Tensor)(reversed.Permute(axes...)))
	return (*tensor.Tensor)(t), err
}

// Info describes a stored array.
type Info struct {
	Name  string      // in an archive, without ".npy"
	Type  string      // NumPy's name for the stored elements, such as "int16"
	DType dtype.DType // what the array loads as, or 0 if it cannot be loaded
	Shape []int
	Bytes int64 // of the elements, uncompressed, or 0 if their type cannot be loaded
}

// Stat describes the array that [Load] would read from r, and passes over it.
func Stat(ctx context.Context, r io.Reader) (Info, error) {
	s, err := tensorio.NewStream(ctx, r)
	if err != nil {
		return Info{}, wrap(err)
	}
	info, err := stat(ctx, s)
	return info, wrap(err)
}

func stat(ctx context.Context, s *tensorio.Stream) (Info, error) {
	h, err := readHeader(s)
	if err != nil {
		return Info{}, err
	}
	encoding := encodings[h.descr.code()]
	size := int64(h.count) * int64(encoding.Size)
	if err := s.Skip(ctx, size, "data"); err != nil {
		return Info{}, err
	}
	return Info{Type: h.descr.name(), DType: encoding.LoadsAs(h.shape), Shape: h.shape, Bytes: size}, nil
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("npy: %w", err)
}
