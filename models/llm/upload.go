package llm

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// bandBytes is how much of a matrix of floats is on its way to a device at once. Larger bands
// take fewer ops, and add to the peak of memory.
const bandBytes = 256 << 10

// An uploader streams stored tensors to devices.
type uploader struct {
	ctx    context.Context
	buffer []byte
}

// bands returns how many rows of a matrix make a band, and how many bands there are.
func (t stored) bands() (rows, count int) {
	rows = max(bandBytes/t.rowBytes(t.shape[1]), 1)
	return rows, ceilDiv(t.shape[0], rows)
}

// next reads the next rows of a tensor of floats.
func (u *uploader) next(s *ops.Scope, t stored, rows, columns int) (*tensor.Tensor, error) {
	size := rows * t.rowBytes(columns)
	u.buffer = slices.Grow(u.buffer[:0], size)[:size]
	if _, err := io.ReadFull(t.data, u.buffer); err != nil {
		return nil, err
	}
	return s.Bitcast(ops.FromSlice(s, u.buffer, rows, size/rows), t.dtype), s.Err()
}

// vector reads a vector, as f32.
func (u *uploader) vector(s *ops.Scope, t stored) (*tensor.Tensor, error) {
	work := s.Child()
	defer work.Close()
	row, err := u.next(work, t, 1, t.shape[0])
	if err != nil {
		return nil, err
	}
	return work.Keep(work.Cast(row.Select(0, 0), dtype.F32)), work.Err()
}

// matrix reads a matrix of floats, in its own dtype.
func (u *uploader) matrix(s *ops.Scope, t stored) (*tensor.Tensor, error) {
	matrix := s.Zeros(t.dtype, t.shape...)
	rows, count := t.bands()
	for i := range count {
		work, height := s.Child(), min(rows, t.shape[0]-i*rows)
		band, err := u.next(work, t, height, t.shape[1])
		if err == nil {
			err = work.Assign(matrix.Narrow(0, i*rows, height), band)
		}
		if work.Close(); err != nil {
			return nil, err
		}
	}
	return matrix, nil
}

// quantized returns a matrix of floats in a block format. The host quantises each band as it is read.
func (u *uploader) quantized(host *tensor.Device, t stored, format ops.BlockFormat) stored {
	rows, count := t.bands()
	blocks := &pieceReader{count: count, write: func(i int, w *bytes.Buffer) error {
		s := ops.NewScope(u.ctx, host)
		defer s.Close()
		band, err := u.next(s, t, min(rows, t.shape[0]-i*rows), t.shape[1])
		if err != nil {
			return err
		}
		q, err := ops.Quantize(u.ctx, s.Cast(band, dtype.F32), format)
		if err != nil {
			return err
		}
		defer q.Release()
		return q.Write(u.ctx, w)
	}}
	return stored{encoding{format: format}, format.String(), t.shape, blocks}
}
