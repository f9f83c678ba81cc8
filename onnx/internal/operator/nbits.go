package operator

// MatMulNBits is ONNX Runtime's product with weights of 2, 4 or 8 bits. This file reads its node and
// defines it in floats. Constant weights instead go to the quantised ops, by way of nbits_pack.go.

import (
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// The inputs of MatMulNBits.
const (
	nBitsActivations = iota
	nBitsCodes
	nBitsScales
	nBitsZeroPoints
	nBitsGroups
	nBitsBias
)

// An nBits describes the weights [rows, depth] of a MatMulNBits. Each is (code − zero point)·scale, where
// a block of a row shares the last two. Codes, and zero points that are integers, fill bytes from the low bits.
type nBits struct {
	rows, depth, bits, blockLen int

	// allowsInt8 is set by the accuracy level at which the activations may be rounded to 8 bits.
	allowsInt8 bool
}

func (w *nBits) blocks() int { return intmath.CeilDiv(w.depth, w.blockLen) }

// bytesFor returns the size of a row of so many packed integers.
func (w *nBits) bytesFor(count int) int { return intmath.CeilDiv(count*w.bits, 8) }

func matMulNBits(n *node) function {
	const int8Accuracy = 4
	n.require("K", "N", "block_size")
	w := &nBits{
		rows: n.positive("N", 1), depth: n.positive("K", 1), bits: n.positive("bits", 4), blockLen: n.positive("block_size", 16),
		allowsInt8: n.int("accuracy_level", 0) == int8Accuracy,
	}
	if w.blockLen < 16 || bits.OnesCount(uint(w.blockLen)) != 1 {
		n.malformed("the block_size %d is not a power of two from 16 up", w.blockLen)
	}
	if !slices.Contains([]int{2, 4, 8}, w.bits) {
		n.lacks("bits %d", w.bits)
	}
	if layout := n.int("weight_prepacked", 0); layout != 0 {
		n.lacks("weight_prepacked %d", layout)
	}
	n.kernel.Packer = &Packer{Weights: []int{nBitsCodes, nBitsScales, nBitsZeroPoints, nBitsGroups}, pack: w.pack}
	return func(c *call) *Tensor { return w.floatProduct(c, w.dequantize(c)) }
}

// activations returns the first input, as f32.
func (w *nBits) activations(c *call) *Tensor {
	x := c.ranked(nBitsActivations, 1, anyRank)
	need(x.Dim(-1) == w.depth, "the input has shape %v, and K is %d", x.Shape(), w.depth)
	if x.DType() != dtype.F32 {
		refuse(tensor.ErrDType, "the input must be of f32 or a narrower float, not %v", x.DType())
	}
	return x
}

// bias returns the bias, or nil.
func (w *nBits) bias(c *call) *Tensor {
	if !c.has(nBitsBias) {
		return nil
	}
	return c.state(nBitsBias, dtype.F32, w.rows)
}

func (w *nBits) floatProduct(c *call, weights *Tensor) *Tensor {
	return c.Gemm(w.activations(c), weights.T(), ops.GemmOptions{Bias: w.bias(c)})
}

// isOmitted reports whether the codes are empty, which stands for weights of zero.
func (w *nBits) isOmitted(c *call) bool { return c.value(nBitsCodes).Len() == 0 }

// matrix returns an input with a row for each of the weights'. Writers differ on the shapes, so only the
// number of elements counts.
func (w *nBits) matrix(c *call, i int, name string, dt dtype.DType, columns int) *Tensor {
	t := c.in(i)
	if t.DType() != dt {
		refuse(tensor.ErrDType, "the %s are of %v", name, c.dtype(i))
	}
	need(t.Len() == w.rows*columns, "the %s have shape %v, and need %d rows of %d", name, t.Shape(), w.rows, columns)
	return valid(c.Reshape(t, w.rows, columns))
}

func (w *nBits) codes(c *call) *Tensor {
	return w.matrix(c, nBitsCodes, "weights", dtype.U8, w.bytesFor(w.blocks()*w.blockLen))
}

func (w *nBits) scales(c *call) *Tensor {
	return w.matrix(c, nBitsScales, "scales", dtype.F32, w.blocks())
}

// middle returns the default zero point.
func (w *nBits) middle() int { return 1 << (w.bits - 1) }

// zeroPoints returns one for each block, as f32.
func (w *nBits) zeroPoints(c *call) *Tensor {
	switch {
	case !c.has(nBitsZeroPoints):
		return c.Full(dtype.F32, float64(w.middle()), w.rows, w.blocks())
	case c.dtype(nBitsZeroPoints).IsFloat():
		return w.matrix(c, nBitsZeroPoints, "zero points", dtype.F32, w.blocks())
	default:
		return w.unpack(c, w.matrix(c, nBitsZeroPoints, "zero points", dtype.U8, w.bytesFor(w.blocks())), w.blocks())
	}
}

// unpack returns the first so many integers in each row of bytes, as f32.
func (w *nBits) unpack(c *call, packed *Tensor, count int) *Tensor {
	shifts := c.Arange(dtype.U8, 0, 8, float64(w.bits))
	integers := c.And(c.ShiftRight(packed.Unsqueeze(2), shifts), c.Scalar(float64(int(1)<<w.bits-1)))
	return c.Cast(integers.View(w.rows, -1).Narrow(1, 0, count), dtype.F32)
}

// dequantize returns the weights as f32.
func (w *nBits) dequantize(c *call) *Tensor {
	if w.isOmitted(c) {
		return c.Zeros(dtype.F32).BroadcastTo(w.rows, w.depth)
	}
	codes := w.unpack(c, w.codes(c), w.depth)
	groups := c.Div(c.Arange(dtype.I32, 0, float64(w.depth), 1), c.Scalar(float64(w.blockLen)))
	if c.has(nBitsGroups) { // which may put any column in any block, and may be padded as the rows are
		groups = c.ranked(nBitsGroups, 1, 1)
		need(groups.Len() >= w.depth, "g_idx has shape %v, and K is %d", groups.Shape(), w.depth)
		groups = groups.Narrow(0, 0, w.depth)
	}
	return c.Mul(c.Sub(codes, c.IndexSelect(w.zeroPoints(c), 1, groups)), c.IndexSelect(w.scales(c), 1, groups))
}
