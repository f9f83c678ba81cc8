package ops

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/tensor"
)

// A BlockFormat is a way to store weights in a few bits each: a block of them shares a
// scale, and perhaps an offset. The formats and their names are those of GGUF files.
type BlockFormat int

// The block formats, with the bits that a weight takes in each.
const (
	Q8_0 BlockFormat = iota + 1 // 8.5
	Q4_0                        // 4.5
	Q4_1                        // 5
	Q5_0                        // 5.5
	Q5_1                        // 6
	Q4_K                        // 4.5
	Q5_K                        // 5.5
	Q6_K                        // 6.5625
)

// core returns the same format as package quant's, or 0 if f is not one.
func (f BlockFormat) core() quant.Format {
	if f < Q8_0 || f > Q6_K {
		return 0
	}
	return quant.Format(f)
}

func (f BlockFormat) String() string {
	if f.core() == 0 {
		return fmt.Sprintf("BlockFormat(%d)", int(f))
	}
	return f.core().String()
}

// BlockLen returns how many weights a block holds: 32, or 256 in the K formats.
func (f BlockFormat) BlockLen() int { return f.core().BlockLen() }

// BlockBytes returns the size of a block.
func (f BlockFormat) BlockBytes() int { return f.core().BlockBytes() }

// A Quantized is a matrix on a device whose rows are stored in blocks. It never changes,
// so goroutines may share it. It comes from [Quantize] or [ReadQuantized], and belongs to
// the caller, who releases it.
type Quantized struct {
	format        BlockFormat
	rows, columns int
	bands         *tensor.Tensor // of U32, with a row for each band of the device's order
}

// orZero lets a nil matrix fail as a nil tensor does.
func (q *Quantized) orZero() *Quantized {
	if q == nil {
		return &Quantized{}
	}
	return q
}

// Format returns the format of q's blocks.
func (q *Quantized) Format() BlockFormat { return q.orZero().format }

// Shape returns how many rows and columns q has.
func (q *Quantized) Shape() []int { return []int{q.orZero().rows, q.orZero().columns} }

// Release frees q's memory, once no [Program] that has used q is open. It may be repeated.
func (q *Quantized) Release() { q.orZero().bands.Release() }

// orderOn returns the order in which a device keeps the bytes of a matrix.
func orderOn(dev *tensor.Device, f BlockFormat, columns int) quant.Order {
	if (*engine.Device)(dev).Info().Class == backend.CPU {
		return quant.Panels{Format: f.core(), Columns: columns}
	}
	return quant.Planes{Format: f.core(), Columns: columns}
}

// Write streams q's blocks to w, row after row, as a GGUF file has them.
func (q *Quantized) Write(ctx context.Context, w io.Writer) error {
	q = q.orZero()
	if err := cmp.Or(engine.NotNil("context", ctx), engine.NotNil("writer", w), q.bands.Err()); err != nil {
		return engine.Blame("Write", err)
	}
	return engine.Download(ctx, core(q.bands), newBandWriter(w, q))
}
