package cases

import (
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// storedResizes are the options that stand for PyTorch's modes, as the documentation of
// ops.ResizeOptions lists them, and then for ONNX's attributes.
var storedResizes = map[string]ops.ResizeOptions{
	"nearest":              {Coordinates: ops.Asymmetric, Rounding: ops.RoundDown},
	"nearest-exact":        {},
	"bilinear":             {Mode: ops.ResizeLinear},
	"bicubic":              {Mode: ops.ResizeCubic},
	"area":                 {Mode: ops.ResizeArea},
	"bilinear corners":     {Mode: ops.ResizeLinear, Coordinates: ops.AlignCorners},
	"bicubic corners":      {Mode: ops.ResizeCubic, Coordinates: ops.AlignCorners},
	"bilinear antialiased": {Mode: ops.ResizeLinear, Antialias: true, ExcludeOutside: true},
	"bicubic antialiased":  {Mode: ops.ResizeCubic, Antialias: true, ExcludeOutside: true, CubicCoefficient: new(-0.5)},
	"trilinear":            {Mode: ops.ResizeLinear, Scale: []float64{1.5, 0.7, 2}},

	"ONNX half down":       {Rounding: ops.RoundHalfDown, Scale: []float64{0.5, 2}},
	"ONNX ceiling":         {Rounding: ops.RoundUp, Coordinates: ops.AlignCorners},
	"ONNX symmetric":       {Mode: ops.ResizeLinear, Coordinates: ops.HalfPixelSymmetric, Scale: []float64{0.625, 1.375}},
	"ONNX one row":         {Mode: ops.ResizeLinear, Coordinates: ops.PyTorchHalfPixel, Size: []int{1, 3}},
	"ONNX antialiased":     {Mode: ops.ResizeCubic, Antialias: true, Scale: []float64{0.375, 0.75}},
	"ONNX exclude outside": {Mode: ops.ResizeCubic, ExcludeOutside: true, CubicCoefficient: new(-0.5)},
	"ONNX crop": {
		Mode: ops.ResizeLinear, Coordinates: ops.CropAndResize, Region: [][2]float64{{0.25, 1.25}, {0.75, -0.25}}, Outside: 10,
	},
}

// storedSpatialCalls is Weft's side of stored/differentiable.py, and of the entries of
// generate.py for the same ops.
func storedSpatialCalls() map[string]func(s *ops.Scope, in tensors) *tensor.Tensor {
	stride, dilation, padding := [3]int{2, 1, 2}, [3]int{2, 1, 1}, [3][2]int{{1, 1}, {}, {1, 1}}
	pool := ops.Pool3DOptions{Size: [3]int{3, 2, 3}, Stride: [3]int{2, 2, 2}, Padding: padding, CeilMode: true}
	calls := map[string]func(s *ops.Scope, in tensors) *tensor.Tensor{
		"Conv3D": func(s *ops.Scope, in tensors) *tensor.Tensor {
			return s.Conv3D(in[0], in[1], ops.Conv3DOptions{Stride: stride, Dilation: dilation, Padding: padding, Groups: 2, Bias: in[2]})
		},
		"ConvTranspose3D": func(s *ops.Scope, in tensors) *tensor.Tensor {
			return s.ConvTranspose3D(in[0], in[1], ops.ConvTranspose3DOptions{
				Stride: stride, Dilation: dilation, Padding: padding, OutputPadding: [3]int{1, 0, 0}, Groups: 2, Bias: in[2],
			})
		},
		"MaxPool3D": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.MaxPool3D(in[0], pool) },
		"AvgPool3D": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.AvgPool3D(in[0], pool) },
		"GroupNorm": func(s *ops.Scope, in tensors) *tensor.Tensor {
			return s.GroupNorm(in[0], 2, ops.NormOptions{Weight: in[1], Bias: in[2]})
		},
		"InstanceNorm": func(s *ops.Scope, in tensors) *tensor.Tensor {
			return s.InstanceNorm(in[0], ops.NormOptions{Weight: in[1], Bias: in[2]})
		},
		"PadWith/wide": func(s *ops.Scope, in tensors) *tensor.Tensor {
			pad := func(mode ops.PadMode) *tensor.Tensor { return s.PadWith(in[0], mode, [2]int{0, 2}, [2]int{8, 7}) }
			return s.Stack(0, pad(ops.PadEdge), pad(ops.PadReflect), pad(ops.PadWrap))
		},
	}
	for name, mode := range map[string]ops.PadMode{"replicate": ops.PadEdge, "reflect": ops.PadReflect, "circular": ops.PadWrap} {
		calls["PadWith/"+name] = func(s *ops.Scope, in tensors) *tensor.Tensor {
			return s.PadWith(in[0], mode, [2]int{2, 3}, [2]int{1, 0})
		}
	}
	for name, o := range storedResizes {
		if o.Size == nil && o.Scale == nil {
			o.Size = []int{3, 7}
		}
		calls["Resize/"+name] = func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Resize(in[0], o) }
	}
	return calls
}
