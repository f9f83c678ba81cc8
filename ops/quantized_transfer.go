package ops

import (
	"cmp"
	"context"
	"io"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/tensor"
)

// ReadQuantized streams a matrix to dev from r, which has its blocks row after row, as a
// GGUF file does. It reads no further. The columns are a whole number of blocks.
func ReadQuantized(ctx context.Context, dev *tensor.Device, r io.Reader, f BlockFormat, rows, columns int) (*Quantized, error) {
	err := cmp.Or(engine.NotNil("context", ctx), engine.NotNil("reader", r))
	if dev.Info().Class == "" { // as for a nil or zero device
		err = argumentError("the device is nil")
	}
	var q *Quantized
	if err == nil {
		q, err = newQuantized(ctx, dev, f, rows, columns, func(row []byte) error {
			_, err := io.ReadFull(r, row)
			return err
		})
	}
	if err != nil {
		return nil, engine.Blame("ReadQuantized", err)
	}
	return q, nil
}

// Quantize rounds a float matrix to Q8_0 or Q4_0, with the same bytes as llama.cpp gives.
// Its columns are a multiple of 32. A value that is not finite is an error, as is one so
// large that its block's scale overflows an f16. The result is on x's device, but the
// work is the host's, so Quantize waits for x, and is not for use inside [Compile].
func Quantize(ctx context.Context, x *tensor.Tensor, f BlockFormat) (*Quantized, error) {
	if err := x.Err(); err != nil {
		return nil, err
	}
	q, err := quantize(ctx, x, f)
	if err != nil {
		return nil, engine.Blame("Quantize", err, core(x))
	}
	return q, nil
}

// quantizedAtOnce is about how many elements Quantize brings to the host at a time.
const quantizedAtOnce = 1 << 18

func quantize(ctx context.Context, x *tensor.Tensor, f BlockFormat) (*Quantized, error) {
	switch {
	case ctx == nil:
		return nil, argumentError("the context is nil")
	case !f.core().CanQuantize():
		return nil, argumentError("the format must be Q8_0 or Q4_0, not %v", f)
	case x.Rank() != 2:
		return nil, shapeError("needs a matrix, not %v", x.Shape())
	case !x.DType().IsFloat():
		return nil, dtypeError("needs floats, not %v", x.DType())
	}
	var buffer, unread []float32
	rows, columns, next := x.Dim(0), x.Dim(1), 0
	return newQuantized(ctx, x.Device(), f, rows, columns, func(row []byte) error {
		if len(unread) == 0 {
			count := min(intmath.CeilDiv(quantizedAtOnce, columns), rows-next)
			if buffer == nil {
				buffer = make([]float32, count*columns)
			}
			unread = buffer[:count*columns]
			s := NewScope(ctx, x.Device())
			defer s.Close()
			if err := tensor.ReadInto(ctx, s.Cast(x.Narrow(0, next, count), dtype.F32), unread); err != nil {
				return err
			}
		}
		if err := f.core().Quantize(row, unread[:columns]); err != nil {
			return argumentError("row %d: %v", next, err)
		}
		unread, next = unread[columns:], next+1
		return nil
	})
}

// newQuantized uploads a matrix whose rows nextRow gives in turn.
func newQuantized(ctx context.Context, dev *tensor.Device, f BlockFormat, rows, columns int, nextRow func([]byte) error) (*Quantized, error) {
	switch err := layout.Check([]int{rows, columns}); {
	case f.core() == 0:
		return nil, argumentError("there is no block format %d", int(f))
	case err != nil:
		return nil, err
	case max(rows, columns) > math.MaxInt32:
		return nil, shapeError("a quantised matrix has under 2³¹ rows and columns, not %d and %d", rows, columns)
	case columns%f.BlockLen() != 0:
		return nil, shapeError("%v needs a multiple of %d columns, not %d", f, f.BlockLen(), columns)
	}
	order := orderOn(dev, f, columns)
	bands := &bandReader{bandBuffer: bandBuffer{order: order, rowBytes: f.core().RowBytes(columns), rowsLeft: rows}, nextRow: nextRow}
	t, err := engine.Upload(ctx, (*engine.Device)(dev), dtype.U32, []int{intmath.CeilDiv(rows, order.BandRows()), order.BandBytes() / 4}, bands)
	if err != nil {
		return nil, err
	}
	return &Quantized{f, rows, columns, public(t)}, nil
}

// A bandBuffer is where rows change between GGUF's order and a device's, a band at a time.
type bandBuffer struct {
	order              quant.Order
	rowBytes, rowsLeft int
	band, row          []byte
}

// allocate waits for the first use, when the device has shown that it can hold the matrix.
func (b *bandBuffer) allocate() {
	if b.band == nil {
		b.band, b.row = make([]byte, b.order.BandBytes()), make([]byte, b.rowBytes)
	}
}

// takeRows returns how many rows the next band has.
func (b *bandBuffer) takeRows() int {
	rows := min(b.order.BandRows(), b.rowsLeft)
	b.rowsLeft -= rows
	return rows
}

// A bandReader gives a matrix in a device's order. Zeros pad the last band.
type bandReader struct {
	bandBuffer
	nextRow func([]byte) error
	unread  []byte
}

func (r *bandReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		r.allocate()
		clear(r.band)
		for place := range r.takeRows() {
			if err := r.nextRow(r.row); err != nil {
				return 0, err
			}
			r.order.Put(r.band, place, r.row)
		}
		r.unread = r.band
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// A bandWriter takes a matrix in a device's order, and passes it on in GGUF's.
type bandWriter struct {
	bandBuffer
	w      io.Writer
	filled int
}

func newBandWriter(w io.Writer, q *Quantized) *bandWriter {
	order := orderOn(q.bands.Device(), q.format, q.columns)
	return &bandWriter{bandBuffer: bandBuffer{order: order, rowBytes: q.format.core().RowBytes(q.columns), rowsLeft: q.rows}, w: w}
}

func (w *bandWriter) Write(p []byte) (done int, err error) {
	w.allocate()
	for done < len(p) {
		n := copy(w.band[w.filled:], p[done:])
		if done, w.filled = done+n, w.filled+n; w.filled < len(w.band) {
			break
		}
		w.filled = 0
		for place := range w.takeRows() {
			w.order.Get(w.band, place, w.row)
			if _, err := w.w.Write(w.row); err != nil {
				return done, err
			}
		}
	}
	return done, nil
}
