package llm

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A linear is a fully connected layer whose weight is floats of any width, or else blocks. Its results are f32.
type linear struct {
	nn.Linear
	blocks *ops.Quantized
}

// forward maps x [n, In] to [n, Out]. The options' work is done as the product is stored,
// so that a prompt, which is not compiled, needs no more passes for it.
func (l linear) forward(s *ops.Scope, x *tensor.Tensor, opts ops.GemmOptions) *tensor.Tensor {
	opts.Bias = l.Bias
	if l.blocks != nil {
		return s.QuantizedLinear(x, l.blocks, opts)
	}
	opts.DType = dtype.F32
	return s.Gemm(x, l.Weight.T(), opts)
}

// rows looks up rows of the weight, as an embedding does.
func (l linear) rows(s *ops.Scope, ids *tensor.Tensor) *tensor.Tensor {
	if l.blocks != nil {
		return s.QuantizedRows(l.blocks, ids)
	}
	return s.Cast(nn.Embedding{Weight: l.Weight}.Forward(s, ids), dtype.F32)
}

// sideBySide is layers with one input, whose results are joined.
type sideBySide []linear

func (layers sideBySide) forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	results := make([]*tensor.Tensor, len(layers))
	for i, l := range layers {
		results[i] = l.forward(s, x, ops.GemmOptions{})
	}
	if len(results) == 1 {
		return results[0]
	}
	return s.Concat(-1, results...)
}
