package ops

import (
	"slices"

	"github.com/weftgpu/weft/tensor"
)

// Linear returns x·weightᵀ + bias for x [..., In] and a weight [Out, In], as
// PyTorch's linear does. The bias has shape [Out], or is nil for none; take it
// from a file with [tensor.Lookup], so that a mistyped name is not such a nil.
// The dtypes mix as in [Scope.Gemm], which can also fuse an activation.
func (s *Scope) Linear(x, weight, bias *tensor.Tensor) *tensor.Tensor {
	return s.op("Linear", append([]*tensor.Tensor{x, weight}, nonNil(bias)...)...).result(func() *tensor.Tensor {
		if x.Rank() == 0 || weight.Rank() == 0 || weight.Rank() > 2 || x.Dim(-1) != weight.Dim(-1) {
			return fail(shapeError("needs x [... In] and a weight [Out In], not %v and %v", x.Shape(), weight.Shape()))
		}
		if bias.Rank() > 0 && !slices.Equal(shapeOf(bias), leadingShape(weight, 1)) {
			return fail(shapeError("a bias of shape %v does not fit a weight of shape %v", bias.Shape(), weight.Shape()))
		}
		return s.gemm(x, weight.T(), &GemmOptions{Bias: bias})
	})
}
