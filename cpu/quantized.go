package cpu

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/internal/kernels/qgemm"
)

// A quantised product is cut into tiles of its result. More rows spread the cost of
// unpacking the weights, and fewer keep the activations in the first-level cache.
const (
	quantizedTileRows = 32
	quantizedTileCols = 64
)

// termsPerAddition is about how many terms a kernel of qgemm sums in the time that a map takes for one element.
const termsPerAddition = 4

// A quantizedProduct is a planned ir.QuantizedGemm.
type quantizedProduct struct {
	m, n, k  int
	order    quant.Panels
	weights  operand
	runs     operand // the quantised activations, a tile's rows at a time
	sums     area[float32]
	epilogue *epilogue
}

// sumStride keeps the rows of a tile's sums out of each other's cache sets.
const sumStride = quantizedTileCols + alignment/4

func (k *kernel) planQuantizedGemm() {
	kind, _ := k.op.Kind.(ir.QuantizedGemm)
	x := k.planDense(k.operands[0], dtype.F32)
	p := &quantizedProduct{m: x.Dim(0), n: k.op.Out[0].Dim(1), k: x.Dim(1), weights: k.operands[1]}
	p.order, p.epilogue = quant.Panels{Format: kind.Format, Columns: p.k}, newEpilogue(k.op.Expr, k.operands[2:])
	p.runs = k.temporary(dtype.U8, p.m*p.k/qgemm.RunLen*sizeOf[qgemm.Run]())
	p.sums = reserve[float32](k, min(p.m, quantizedTileRows)*sumStride)

	k.addPhase(p.m, 2*p.k, func(w *worker, from, to int) {
		for row := from; row < to; row++ {
			runs, rows := p.tileRuns(w, row/quantizedTileRows)
			qgemm.Quantize(runs[row%quantizedTileRows:], rows, denseElements[float32](w, &x)[row*p.k:][:p.k])
		}
	})
	down, across := intmath.CeilDiv(p.m, quantizedTileRows), intmath.CeilDiv(p.n, quantizedTileCols)
	k.addPhase(down*across, min(p.m, quantizedTileRows)*quantizedTileCols*p.k/termsPerAddition, func(w *worker, from, to int) {
		for tile := from; tile < to; tile++ { // going down first reads each weight from memory once
			p.multiplyTile(w, tile%down, tile/down*quantizedTileCols)
		}
	})
}

// tileRuns returns the activations of the i'th tile from the top, and how many rows it has.
func (p *quantizedProduct) tileRuns(w *worker, i int) (runs []qgemm.Run, rows int) {
	first, perRow := i*quantizedTileRows, p.k/qgemm.RunLen
	rows = min(quantizedTileRows, p.m-first)
	return whole[qgemm.Run](w.launch, &p.runs)[first*perRow:][:rows*perRow], rows
}

func (p *quantizedProduct) multiplyTile(w *worker, i, col int) {
	runs, rows := p.tileRuns(w, i)
	cols, sums := min(quantizedTileCols, p.n-col), p.sums.in(w)
	clear(sums)
	weights := panelsOf(w, &p.weights, col/quant.PanelRows, intmath.CeilDiv(cols, quant.PanelRows))
	qgemm.Multiply(sums, sumStride, p.order, weights, runs, rows)

	var at [maxGrids]grid
	for j := range p.epilogue.operands {
		whole := p.epilogue.operands[j].matrix(w.launch)
		at[j] = whole.from(i*quantizedTileRows, col)
	}
	tile := gridOf(sums, sumStride)
	p.epilogue.finish(w, &tile, &at, rows, cols)
}

// panelsOf returns the bytes of some consecutive panels of a quantised matrix.
func panelsOf(w *worker, matrix *operand, first, count int) []byte {
	words := matrix.Dim(1)
	return whole[byte](w.launch, matrix)[4*(matrix.Offset+first*words):][:4*count*words]
}

func (k *kernel) planDequantize() {
	kind, _ := k.op.Kind.(ir.Dequantize)
	matrix, out := k.operands[0], k.operands[len(k.operands)-1]
	order, scratch := quant.Panels{Format: kind.Format, Columns: out.Dim(1)}, reserve[qgemm.Scratch](k, 1)
	// dequantize writes some rows of one panel, from a row of the matrix and of the output on.
	dequantize := func(w *worker, dst, src, rows int) {
		values := denseElements[float32](w, &out)[dst*order.Columns:][:rows*order.Columns]
		qgemm.Dequantize(values, order, panelsOf(w, &matrix, src/quant.PanelRows, 1), src%quant.PanelRows, &scratch.in(w)[0])
	}
	if len(k.op.In) == 1 {
		k.addPhase(matrix.Dim(0), quant.PanelRows*order.Columns, func(w *worker, from, to int) {
			for row := from * quant.PanelRows; row < to*quant.PanelRows; row += quant.PanelRows {
				dequantize(w, row, row, min(quant.PanelRows, kind.Rows-row))
			}
		})
		return
	}
	indices := k.planDense(k.operands[1], dtype.I32)
	k.addPhase(out.Dim(0), quant.PanelRows*order.Columns, func(w *worker, from, to int) {
		for i, row := range denseElements[int32](w, &indices)[from:to] {
			dequantize(w, from+i, min(max(int(row), 0), kind.Rows-1), 1)
		}
	})
}
