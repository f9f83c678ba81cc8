package nn

import (
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Conv2D is a layer of [ops.Scope.Conv2D]. For one without a bias, set Bias to nil.
type Conv2D struct {
	Weight  *tensor.Tensor  // [Out, In/Groups, KH, KW]
	Bias    *tensor.Tensor  // [Out]
	Options ops.ConvOptions // whose own Bias is not used
}

// NewConv2D returns a layer with filters of a size, height first, initialised as by [NewLinear].
func NewConv2D(s *ops.Scope, r Random, in, out int, size [2]int, opts ops.ConvOptions) Conv2D {
	weight, bias := r.filters(s, "NewConv2D", out, in, opts.Groups, out, size[:]...)
	return Conv2D{weight, bias, opts}
}

// Forward maps images [N, In, H, W] to [N, Out, OH, OW].
func (c Conv2D) Forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	c.Options.Bias = c.Bias
	return s.Conv2D(x, c.Weight, c.Options)
}

// A Conv1D is [Conv2D] for signals [N, In, L].
type Conv1D struct {
	Weight  *tensor.Tensor // [Out, In/Groups, K]
	Bias    *tensor.Tensor
	Options ops.Conv1DOptions
}

// NewConv1D is like [NewConv2D].
func NewConv1D(s *ops.Scope, r Random, in, out, size int, opts ops.Conv1DOptions) Conv1D {
	weight, bias := r.filters(s, "NewConv1D", out, in, opts.Groups, out, size)
	return Conv1D{weight, bias, opts}
}

// Forward maps signals [N, In, L] to [N, Out, OL].
func (c Conv1D) Forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	c.Options.Bias = c.Bias
	return s.Conv1D(x, c.Weight, c.Options)
}

// A Conv3D is [Conv2D] for volumes [N, In, D, H, W].
type Conv3D struct {
	Weight  *tensor.Tensor // [Out, In/Groups, KD, KH, KW]
	Bias    *tensor.Tensor
	Options ops.Conv3DOptions
}

// NewConv3D is like [NewConv2D].
func NewConv3D(s *ops.Scope, r Random, in, out int, size [3]int, opts ops.Conv3DOptions) Conv3D {
	weight, bias := r.filters(s, "NewConv3D", out, in, opts.Groups, out, size[:]...)
	return Conv3D{weight, bias, opts}
}

// Forward maps volumes [N, In, D, H, W] to [N, Out, OD, OH, OW].
func (c Conv3D) Forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	c.Options.Bias = c.Bias
	return s.Conv3D(x, c.Weight, c.Options)
}

// A ConvTranspose2D is [Conv2D] for [ops.Scope.ConvTranspose2D].
type ConvTranspose2D struct {
	Weight  *tensor.Tensor // [In, Out/Groups, KH, KW]
	Bias    *tensor.Tensor
	Options ops.ConvTransposeOptions
}

// NewConvTranspose2D is like [NewConv2D].
func NewConvTranspose2D(s *ops.Scope, r Random, in, out int, size [2]int, opts ops.ConvTransposeOptions) ConvTranspose2D {
	weight, bias := r.filters(s, "NewConvTranspose2D", in, out, opts.Groups, out, size[:]...)
	return ConvTranspose2D{weight, bias, opts}
}

// Forward maps images [N, In, H, W] to [N, Out, OH, OW].
func (c ConvTranspose2D) Forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	c.Options.Bias = c.Bias
	return s.ConvTranspose2D(x, c.Weight, c.Options)
}

// filters returns weights [count, channels/groups, size...], and so many biases.
func (r Random) filters(s *ops.Scope, op string, count, channels, groups, biases int, size ...int) (weight, bias *tensor.Tensor) {
	if groups == 0 {
		groups = 1
	}
	if groups < 0 || count%groups != 0 || channels%groups != 0 {
		failed := refuse(s, op, shapeError("%d and %d channels cannot both be split into %d groups", count, channels, groups))
		return failed, failed
	}
	fanIn := channels / groups
	for _, taps := range size {
		fanIn *= taps
	}
	return r.forFanIn(s, fanIn, append([]int{count, channels / groups}, size...)...), r.forFanIn(s, fanIn, biases)
}
