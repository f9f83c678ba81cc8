package bench

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A product whose dtype is a block format is a QuantizedLinear. Its weights are the second
// factor of a gemm or the matrix of a gemv, and its other factor and its result are of f32.

// blockFormat returns the format that a dtype names, in either case, or 0.
func blockFormat(dt string) quant.Format {
	for _, f := range quant.Formats() {
		if strings.EqualFold(dt, f.String()) {
			return f
		}
	}
	return 0
}

// blockFormatNames lists the formats for people.
func blockFormatNames() string {
	var names []string
	for _, f := range quant.Formats() {
		names = append(names, strings.ToLower(f.String()))
	}
	return strings.Join(names, ", ")
}

func (w Work) format() quant.Format { return blockFormat(w.DType) }

// isWeights reports whether the i'th operand is stored in blocks.
func (w Work) isWeights(i int) bool { return w.format() != 0 && i == len(w.Layout)-1 }

// makeBlock sets dst to the n'th block of the weights.
func makeBlock(dst []byte, f quant.Format, n int) { f.Sample(dst, rand.NewPCG(1, uint64(n)).Uint64) }

// blocks returns the i'th operand, which is the weights, as a GGUF file would have it.
func (w Work) blocks(i int) []byte {
	f := w.format()
	data, size := make([]byte, f.RowBytes(count(w.Operands()[i]))), f.BlockBytes()
	for n := range len(data) / size {
		makeBlock(data[n*size:][:size], f, n)
	}
	return data
}

// weights returns their stored elements. It keeps the last block that it decoded.
func (w Work) weights() operand {
	f, decoded := w.format(), -1
	block, values := make([]byte, f.BlockBytes()), make([]float32, f.BlockLen())
	return func(at int) float64 {
		if n := at / len(values); n != decoded {
			makeBlock(block, f, n)
			f.Dequantize(values, block)
			decoded = n
		}
		return float64(values[at%len(values)])
	}
}

// activation returns a stored element of the other factor. Each 32 of them are multiples of
// 1/127 of their largest, so the CPU's rounding keeps them, and all devices have one answer.
func activation(at int) float64 {
	if at%32 == 0 {
		return 127.0 / 128
	}
	return math.Round(127*uniform(0, at)) / 128
}

// uploadWeights gives the trial the i'th operand.
func (t *weftTrial) uploadWeights(ctx context.Context, w Work, i int) (err error) {
	shape := w.Operands()[i]
	t.weights, err = ops.ReadQuantized(ctx, t.scope.Device(), bytes.NewReader(w.Data(i)), ops.BlockFormat(w.format()), shape[0], shape[1])
	return err
}

// quantizedLinear returns the function that multiplies x by the trial's weights.
func (t *weftTrial) quantizedLinear(x *tensor.Tensor, kernel string) func(s *ops.Scope) *tensor.Tensor {
	var opts ops.GemmOptions
	if kernel != Tuned {
		opts.Algorithm = kernel
	}
	return func(s *ops.Scope) *tensor.Tensor { return s.QuantizedLinear(x, t.weights, opts) }
}
