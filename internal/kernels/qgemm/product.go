package qgemm

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A productKernel is [Multiply] for one format, given how many panels there are and how
// many blocks each has. It checks no bounds. Only NEON's reads hasDot, which says that the
// processor has dot products of bytes.
type productKernel func(sums []float32, stride int, weights []byte, panels, blocks int, x []byte, rows int, hasDot bool)

// The kernels, which useAssembly replaces. Those that stay nil leave their work to plain Go.
var (
	quantize     = quantizeGo
	products     [quant.Q6_K + 1]productKernel
	dequantizers [quant.Q6_K + 1]func(dst []float32, weights []byte, blocks int) // dst has each column's lanes in turn
	chosen       sync.Once
)

// chooseKernels does what an init function would, but is linked only where it is used.
func chooseKernels() {
	if simd.InstructionSet() != "portable" {
		chosen.Do(useAssembly)
	}
}

// Multiply adds to sums the product of some rows of activations with the transpose of
// whole panels of weights. The rows of sums are stride apart. In x, the first runs of all
// the rows come first, then the second ones, and so on.
func Multiply(sums []float32, stride int, order quant.Panels, weights []byte, x []Run, rows int) {
	chooseKernels()
	panels := len(weights) / order.BandBytes()
	_, _ = sums[(rows-1)*stride+panels*quant.PanelRows-1], x[rows*order.Columns/RunLen-1]
	if kernel := products[order.Format]; kernel != nil {
		kernel(sums, stride, weights, panels, order.Columns/order.Format.BlockLen(), bytesOf(x), rows, cpu.ARM64.HasASIMDDP)
	} else {
		multiplyGo(sums, stride, order.Format, weights, order.Columns, x, rows)
	}
}

func multiplyGo(sums []float32, stride int, f quant.Format, weights []byte, columns int, x []Run, rows int) {
	var block quant.Block
	var stored [unsafe.Sizeof(block)]byte
	one, blocks, size := quant.Panels{Format: f, Columns: f.BlockLen()}, columns/f.BlockLen(), f.BlockBytes()
	for i := range len(weights) / one.BandBytes() {
		panel, runs := i/blocks, x[i%blocks*f.BlockLen()/RunLen*rows:]
		for lane := range quant.PanelRows {
			one.Get(weights[i*quant.PanelRows*size:], lane, stored[:size])
			for g, group := range f.Decode(&block, stored[:size]) {
				for row := range rows {
					sums[row*stride+panel*quant.PanelRows+lane] += dot(&group, &runs[g/2*rows+row], g%2)
				}
			}
		}
	}
}

// dot multiplies a group of weights by one half of a run.
func dot(weights *quant.Group, run *Run, half int) float32 {
	var sum int32
	for i, code := range (*[quant.GroupLen]int8)(run.Codes[half*quant.GroupLen:]) {
		sum += int32(code) * int32(weights.Codes[i])
	}
	return (weights.Scale*float32(sum) + weights.Offset*run.HalfSums[half]) * run.Scale
}
