package npy

import (
	"context"
	"io"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Save writes t, which may be any view, to w in little-endian C order.
func Save(ctx context.Context, w io.Writer, t *tensor.Tensor) error {
	if err := tensorio.CheckArguments(ctx, "writer", w); err != nil {
		return wrap(err)
	}
	return wrap(save(ctx, w, t))
}

func save(ctx context.Context, w io.Writer, t *tensor.Tensor) error {
	if err := t.Err(); err != nil {
		return err
	}
	if codes[t.DType()] == "" {
		s := ops.NewScope(ctx, t.Device())
		defer s.Close()
		return save(ctx, w, s.Cast(t, dtype.F32))
	}
	if _, err := w.Write(encodeHeader(t.DType(), t.Shape())); err != nil {
		return err
	}
	return tensorio.Write(ctx, w, t)
}
