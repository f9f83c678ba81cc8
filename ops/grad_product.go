package ops

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// addProduct adds left·right to the gradient of a use, if it is tracked. The three are
// matrices with the same batch axes.
func (b *backward) addProduct(u use, left, right *tensor.Tensor) {
	if !u.tracked() || !b.check(firstFailure(left, right)) {
		return
	}
	// A matrix that a batch shares gets one product, whose sum runs over the batch too.
	var own, shared []int
	rank, batch := left.Rank(), slices.Clone(leadingShape(left, 2))
	for a := range batch {
		if u.layout.Strides[a] == 0 {
			shared, batch[a] = append(shared, a), 1
		} else {
			own = append(own, a)
		}
	}
	rows, columns := left.Dim(-2), right.Dim(-1)
	inner := left.Len() / (intmath.Product(batch) * rows)
	left = b.reshaped(left.Permute(slices.Concat(own, []int{rank - 2}, shared, []int{rank - 1})...), append(batch, rows, inner)...)
	right = b.reshaped(right.Permute(slices.Concat(own, shared, []int{rank - 2, rank - 1})...), append(batch, inner, columns)...)

	// The result lies as the matrix does, so it can become the gradient with no copy.
	opts := &GemmOptions{DType: u.dtype}
	if u.layout.Stride(-2) == 1 && u.layout.Stride(-1) > 1 {
		b.add(u, b.gemm(right.T(), left.T(), opts).T())
	} else {
		b.add(u, b.gemm(left, right, opts))
	}
}

// convolution is the rule of an ir.Conv. Both gradients are convolutions too.
func (b *backward) convolution(kind ir.Conv) {
	x, w, g := b.inputs[0], b.inputs[1], b.g()
	if x.tracked() {
		groups, filters := g.Dim(1), b.saved[1]
		win := window{size: imageSize(filters), stride: kind.Stride, dilation: kind.Dilation, padding: [2][2]int{{kind.Pad[0]}, {kind.Pad[1]}}}
		c := conv{x: g, w: filters.Transpose(1, 2), groups: groups, window: ir.Window{Stride: [2]int{1, 1}}, winograd: kind.AllowWinograd}
		dx := b.empty(x.dtype, x.layout.Dim(0), groups*x.layout.Dim(2), x.layout.Dim(3), x.layout.Dim(4))
		b.add(x, resultOrError(c.grouped(dx), b.convolveTransposed(dx, &c, &win)))
	}
	if w.tracked() {
		// Each channel of the batch is an image, whose channels are the batch's entries.
		// The filters are the output's gradient, and their taps lie a stride apart.
		dw := b.empty(w.dtype, w.layout.Shape()...)
		b.add(w, resultOrError(dw, b.core().Submit(engine.Call{
			Kind: ir.Conv{Window: ir.Window{Stride: kind.Dilation, Dilation: kind.Stride, Pad: kind.Pad}},
			Expr: ir.Expr{{Func: ir.Acc, DType: w.dtype}},
			In:   cores(b.saved[0].Transpose(0, 2), g.Permute(1, 2, 0, 3, 4)),
			Out:  cores(dw.Permute(2, 0, 1, 3, 4)),
		})))
	}
}

// dequantizedAtOnce is about how many weights the gradient of a quantised product holds as floats.
const dequantizedAtOnce = 1 << 22

// quantizedProduct is the rule of an ir.QuantizedGemm. It takes the weights some rows at a time.
func (b *backward) quantizedProduct(kind ir.QuantizedGemm) {
	x, g, f := b.inputs[0], b.g(), BlockFormat(kind.Format)
	rows, columns := g.Dim(1), x.layout.Dim(1)
	bandRows := orderOn(b.Device(), f, columns).BandRows()
	step := intmath.RoundUp(intmath.CeilDiv(dequantizedAtOnce, columns), bandRows)
	var dx *tensor.Tensor
	for first := 0; first < rows; first += step {
		count, earlier := min(step, rows-first), dx
		part := &Quantized{f, count, columns, b.saved[0].Narrow(0, first/bandRows, intmath.CeilDiv(count, bandRows))}
		dx = b.op("QuantizedLinear").result(func() *tensor.Tensor { // a frame, which frees the floats
			return b.Gemm(g.Narrow(1, first, count), b.dequantize(part), GemmOptions{Bias: earlier})
		})
		earlier.Release()
	}
	b.add(x, dx)
}
