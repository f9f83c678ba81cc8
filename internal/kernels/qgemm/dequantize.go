package qgemm

import (
	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A Scratch is the memory that [Dequantize] works in.
type Scratch struct {
	lanes [quant.MaxBlockLen * quant.PanelRows]float32
	row   [2 * quant.MaxBlockLen]byte
}

// Dequantize fills dst with the values of whole rows of one panel, from row first on.
func Dequantize(dst []float32, order quant.Panels, panel []byte, first int, scratch *Scratch) {
	chooseKernels()
	f, rows := order.Format, len(dst)/order.Columns
	for col := 0; col < order.Columns; col += quant.MaxBlockLen {
		part := quant.Panels{Format: f, Columns: min(quant.MaxBlockLen, order.Columns-col)}
		blocks := panel[quant.PanelRows*f.RowBytes(col):][:part.BandBytes()]
		if kernel := dequantizers[f]; kernel != nil {
			kernel(scratch.lanes[:], blocks, part.Columns/f.BlockLen())
			simd.Transpose(dst[col:], order.Columns, scratch.lanes[first:], quant.PanelRows, part.Columns, rows)
			continue
		}
		for i := range rows {
			row := scratch.row[:f.RowBytes(part.Columns)]
			part.Get(blocks, first+i, row)
			f.Dequantize(dst[i*order.Columns+col:][:part.Columns], row)
		}
	}
}
