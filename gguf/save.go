package gguf

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Source is a tensor to be saved. Its data is asked for only when its turn
// comes, so a file can be written with one tensor in memory at a time.
type Source struct {
	Name  string // of at most 63 bytes, which is ggml's limit
	Type  Type
	Shape []int // outermost axis first; at most 4 axes, likewise

	// Write writes exactly the tensor's stored bytes.
	Write func(ctx context.Context, w io.Writer) error

	err error
}

// FromTensor returns the source for any view on any device. GGUF has the dtypes
// F64, F32, F16, BF16, I64, I32 and I8, and [Save] refuses the others.
func FromTensor(name string, x *tensor.Tensor) Source {
	if err := x.Err(); err != nil {
		return Source{Name: name, err: err}
	}
	dt := x.DType()
	t, found := find(func(t traits) bool { return t.dtype == dt && t.blockBytes == dt.Size() })
	if !found {
		return Source{Name: name, err: engine.Errorf(tensor.ErrDType, "GGUF has no type for %v", dt)}
	}
	write := func(ctx context.Context, w io.Writer) error { return tensorio.Write(ctx, w, x) }
	return Source{Name: name, Type: t, Shape: x.Shape(), Write: write}
}

// FromQuantized returns the source for a quantised matrix.
func FromQuantized(name string, q *ops.Quantized) Source {
	t, found := find(func(t traits) bool { return q != nil && t.format != 0 && t.format == q.Format() })
	if !found {
		return Source{Name: name, err: engine.Errorf(tensor.ErrArgument, "the quantised matrix is nil")}
	}
	return Source{Name: name, Type: t, Shape: q.Shape(), Write: q.Write}
}

// Save writes the metadata and the tensors to w as one file, both in the order
// given. It checks all but the tensors' data before it writes anything. The same
// arguments give the same bytes.
func Save(ctx context.Context, w io.Writer, metadata Metadata, tensors []Source) error {
	if err := tensorio.CheckArguments(ctx, "writer", w); err != nil {
		return wrap(err)
	}
	alignment, err := metadata.alignment()
	if err != nil {
		return wrap(err)
	}
	header, err := encodeHeader(metadata, tensors, alignment)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return wrap(err)
	}
	if _, err := w.Write(header); err != nil {
		return wrap(err)
	}
	if err := pad(w, int64(len(header)), alignment); err != nil {
		return wrap(err)
	}
	for _, t := range tensors {
		if err := t.save(ctx, w, alignment); err != nil {
			return wrap(fmt.Errorf("tensor %q: %w", t.Name, err))
		}
	}
	return nil
}

// size returns the bytes that the tensor takes, or why it cannot be saved.
func (t Source) size() (int64, error) {
	const maxName, maxRank = 63, 4
	switch {
	case t.err != nil:
		return 0, t.err
	case t.Write == nil:
		return 0, engine.Errorf(tensor.ErrArgument, "its Write is nil")
	case !t.Type.known():
		return 0, engine.Errorf(tensor.ErrDType, "%v is unknown", t.Type)
	case len(t.Name) > maxName:
		return 0, fmt.Errorf("its name has %d bytes, above GGUF's limit of %d", len(t.Name), maxName)
	case len(t.Shape) > maxRank:
		return 0, engine.Errorf(tensor.ErrShape, "shape %v has more axes than GGUF's limit of %d", t.Shape, maxRank)
	}
	return t.Type.size(t.Shape)
}

func (t Source) save(ctx context.Context, w io.Writer, alignment int64) error {
	size, err := t.size()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	counted := &countingWriter{w: w}
	if err := cmp.Or(t.Write(ctx, counted), counted.err); err != nil {
		return err
	}
	if counted.n != size {
		return fmt.Errorf("%v of shape %v takes %d bytes, but %d were written", t.Type, t.Shape, size, counted.n)
	}
	return pad(w, size, alignment)
}

type countingWriter struct {
	w   io.Writer
	n   int64
	err error
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.n, c.err = c.n+int64(n), cmp.Or(c.err, err)
	return n, err
}

// pad writes the zeros that follow something of the given size.
func pad(w io.Writer, size, alignment int64) error {
	_, err := io.CopyN(w, zeros{}, padding(size, alignment))
	return err
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
