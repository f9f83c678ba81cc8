package ops

import (
	"slices"

	"github.com/weftgpu/weft/tensor"
)

// GroupNorm splits the channels of x [N, C, ...] into groups, and normalises each group of
// each sample over its channels and all later axes, as PyTorch's group_norm does. The
// weight and the bias have shape [C].
func (s *Scope) GroupNorm(x *tensor.Tensor, groups int, opts NormOptions) *tensor.Tensor {
	return s.groupNorm("GroupNorm", x, groups, &opts)
}

// InstanceNorm is [Scope.GroupNorm] with a group for each channel.
func (s *Scope) InstanceNorm(x *tensor.Tensor, opts NormOptions) *tensor.Tensor {
	return s.groupNorm("InstanceNorm", x, max(x.Dim(1), 1), &opts)
}

func (s *Scope) groupNorm(name string, x *tensor.Tensor, groups int, opts *NormOptions) *tensor.Tensor {
	affine := nonNil(opts.Weight, opts.Bias)
	return s.op(name, append([]*tensor.Tensor{x}, affine...)...).result(func() *tensor.Tensor {
		if err := checkGroupNorm(x, groups, opts); err != nil {
			return fail(err)
		}
		if x.Len() == 0 {
			return s.clone(x)
		}
		rows := s.reshaped(s.widened(x), x.Dim(0), groups, x.Len()/x.Dim(0)/groups)
		unit := s.LayerNorm(rows, NormOptions{Eps: opts.Eps}).View(shapeOf(x)...)
		if len(affine) == 0 {
			return s.asDType(unit, x.DType())
		}
		var f formula
		perChannel := func(t *tensor.Tensor) term { return f.loadWide(t.Unsqueeze(otherAxes(x)...)) }
		return s.evaluate(opts.affine(f.load(unit), perChannel).cast(x.DType()))
	})
}

func checkGroupNorm(x *tensor.Tensor, groups int, opts *NormOptions) error {
	if x.Rank() < 2 {
		return shapeError("needs x [N C ...], not shape %v", x.Shape())
	}
	if groups < 1 || x.Dim(1)%groups != 0 {
		return shapeError("the channels of shape %v do not split into %d groups", x.Shape(), groups)
	}
	for _, t := range nonNil(opts.Weight, opts.Bias) {
		if !slices.Equal(shapeOf(t), shapeOf(x)[1:2]) {
			return shapeError("shape %v does not fit the channels of shape %v", t.Shape(), x.Shape())
		}
	}
	return opts.check(x)
}
