package gguf

import (
	"bufio"
	"context"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Load reads a tensor onto dev. A quantised one is dequantised to F32; use
// [File.LoadQuantized] to keep its blocks. The caller releases the result.
//
// The error for a type that Weft lacks matches [tensor.ErrDType].
func (f *File) Load(ctx context.Context, dev *tensor.Device, name string) (*tensor.Tensor, error) {
	t, err := f.find(name)
	if err != nil {
		return nil, wrap(err)
	}
	x, err := t.load(ctx, dev)
	return x, t.blame(err)
}

// LoadQuantized reads the blocks of a quantised tensor onto dev, as a matrix whose
// rows are all the axes but the last. The caller releases the result.
func (f *File) LoadQuantized(ctx context.Context, dev *tensor.Device, name string) (*ops.Quantized, error) {
	t, err := f.find(name)
	if err != nil {
		return nil, wrap(err)
	}
	q, err := t.loadQuantized(ctx, dev)
	return q, t.blame(err)
}

func (t placed) load(ctx context.Context, dev *tensor.Device) (*tensor.Tensor, error) {
	dt, plain := t.Type.DType()
	if !plain {
		return t.dequantize(ctx, dev)
	}
	encoding := tensorio.Plain(dt)
	if t.Type == I16 {
		encoding = tensorio.Int16
	}
	s, err := tensorio.NewStream(ctx, t.data())
	if err != nil {
		return nil, err
	}
	return s.Tensor(ctx, dev, encoding, t.Shape)
}

func (t placed) loadQuantized(ctx context.Context, dev *tensor.Device) (*ops.Quantized, error) {
	if _, plain := t.Type.DType(); plain {
		return nil, engine.Errorf(tensor.ErrDType, "%v is not quantised, so use Load", t.Type)
	}
	format, supported := t.Type.BlockFormat()
	if !supported {
		return nil, t.unsupported()
	}
	last := len(t.Shape) - 1 // a row holds whole blocks, so there is an axis
	rows, err := tensorio.Count(t.Shape[:last])
	if err != nil {
		return nil, err
	}
	rowReader := bufio.NewReaderSize(t.data(), int(min(t.Bytes, bufferSize))) // or each row would be a system call
	return ops.ReadQuantized(ctx, dev, rowReader, format, rows, t.Shape[last])
}

func (t placed) dequantize(ctx context.Context, dev *tensor.Device) (*tensor.Tensor, error) {
	q, err := t.loadQuantized(ctx, dev)
	if err != nil {
		return nil, err
	}
	defer q.Release()
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	x := s.Reshape(s.Dequantize(q), t.Shape...)
	if err := x.Err(); err != nil {
		return nil, err
	}
	return s.Keep(x), nil
}
