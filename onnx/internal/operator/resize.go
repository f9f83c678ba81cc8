package operator

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/ops"
)

func resizeRows() map[string]row {
	return map[string]row{
		"Resize":   {since: 10, in: arity{1, 4}, host: []int{1, 2, 3}, build: resize},
		"Upsample": {in: arity{2, 2}, host: []int{1}, build: upsample},
	}
}

// upsample builds Upsample, and Resize as it was in opset 10.
func upsample(n *node) function {
	opts := ops.ResizeOptions{Coordinates: ops.Asymmetric}
	opts.Mode = choose(n, "mode", "nearest", map[string]ops.ResizeMode{
		"nearest": ops.ResizeNearest, "linear": ops.ResizeLinear, "bilinear": ops.ResizeLinear,
	})
	if n.in = (arity{2, 2}); n.opset < 9 {
		n.require("scales")
		n.in, opts.Scale = arity{1, 1}, n.floats("scales")
	}
	return func(c *call) *Tensor {
		x, scales := c.in(0), opts.Scale
		if c.has(1) {
			scales = c.floats(1)
		}
		need(len(scales) == x.Rank(), "the scales %v do not fit shape %v", scales, x.Shape())
		rescale := func(scales []float64, rounding ops.ResizeRounding) {
			opts := opts
			opts.Scale, opts.Size, opts.Rounding = scales, scaledSizes(x, scales), rounding
			x = valid(c.resample(x, opts))
		}
		// These opsets take the later pixel along an axis that shrinks, and the earlier along one that grows.
		if opts.Mode == ops.ResizeNearest && slices.ContainsFunc(scales, func(scale float64) bool { return scale < 1 }) {
			rescale(mapped(scales, func(scale float64) float64 { return min(scale, 1) }), ops.RoundUp)
			scales = mapped(scales, func(scale float64) float64 { return max(scale, 1) })
		}
		rescale(scales, ops.RoundDown)
		return x
	}
}

func resize(n *node) function {
	if n.opset < 11 {
		return upsample(n)
	}
	opts, listed := n.resizeOptions(), n.ints("axes")
	policy := n.oneOf("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
	return func(c *call) *Tensor {
		x, scales, sizes, opts := c.in(0), c.floats(2), c.ints(3), opts
		axes := axesOf(listed, x.Rank())
		need(len(axes) > 0 && min(len(scales), len(sizes)) == 0 && max(len(scales), len(sizes)) == len(axes),
			"needs either scales or sizes for each of %d axes, not %v and %v", len(axes), scales, sizes)
		if len(sizes) > 0 && policy != "stretch" {
			scales, sizes = keepAspectRatio(mapped(axes, x.Dim), sizes, policy)
		}
		if len(scales) > 0 { // sizes alone stay a ratio of integers, which places the pixels exactly
			opts.Scale = spread(scales, axes, slices.Repeat([]float64{1}, x.Rank()))
		}
		if opts.Size = spread(sizes, axes, x.Shape()); len(sizes) == 0 {
			opts.Size = scaledSizes(x, opts.Scale)
		}
		if opts.Coordinates == ops.CropAndResize {
			roi := c.floats(1)
			need(len(roi) == 2*len(axes), "the region %v is not two numbers for each of %d axes", roi, len(axes))
			bounds := mapped(span(0, len(axes)), func(i int) [2]float64 { return [2]float64{roi[i], roi[len(axes)+i]} })
			opts.Region = spread(bounds, axes, slices.Repeat([][2]float64{{0, 1}}, x.Rank()))
		}
		return c.resample(x, opts)
	}
}

func (n *node) resizeOptions() ops.ResizeOptions {
	coefficient := n.float("cubic_coeff_a", -0.75)
	opts := ops.ResizeOptions{
		Mode: choose(n, "mode", "nearest", map[string]ops.ResizeMode{
			"nearest": ops.ResizeNearest, "linear": ops.ResizeLinear, "cubic": ops.ResizeCubic,
		}),
		Coordinates: choose(n, "coordinate_transformation_mode", "half_pixel", map[string]ops.ResizeCoordinates{
			"half_pixel": ops.HalfPixel, "half_pixel_symmetric": ops.HalfPixelSymmetric, "pytorch_half_pixel": ops.PyTorchHalfPixel,
			"align_corners": ops.AlignCorners, "asymmetric": ops.Asymmetric, "tf_half_pixel_for_nn": ops.HalfPixelForNearest,
			"tf_crop_and_resize": ops.CropAndResize,
		}),
		Rounding: choose(n, "nearest_mode", "round_prefer_floor", map[string]ops.ResizeRounding{
			"round_prefer_floor": ops.RoundHalfDown, "round_prefer_ceil": ops.RoundHalfUp, "floor": ops.RoundDown, "ceil": ops.RoundUp,
		}),
		CubicCoefficient: &coefficient, Antialias: n.flag("antialias"), ExcludeOutside: n.flag("exclude_outside"),
		Outside: n.float("extrapolation_value", 0),
	}
	opts.Antialias = opts.Antialias && opts.Mode != ops.ResizeNearest // which has no filter to widen
	return opts
}

// keepAspectRatio returns one scale for all axes, which takes some sizes to at most or at least
// some bounds, and the sizes that it gives.
func keepAspectRatio(from, bounds []int, policy string) (scales []float64, sizes []int) {
	scales = mapped(span(0, len(from)), func(i int) float64 { return float64(bounds[i]) / float64(from[i]) })
	scale := slices.Min(scales)
	if policy == "not_smaller" {
		scale = slices.Max(scales)
	}
	return slices.Repeat([]float64{scale}, len(from)), mapped(from, func(size int) int { return int(math.Round(scale * float64(size))) })
}

// scaledSizes multiplies in f32, as ONNX's shape inference does: 10 times 0.7 is then 7.
func scaledSizes(x *Tensor, scales []float64) []int {
	return mapped(span(0, x.Rank()), func(axis int) int {
		size := float32(x.Dim(axis)) * float32(scales[axis])
		need(scales[axis] > 0 && size <= maxExtent, "the scales %v are not positive, or too large", scales)
		if scales[axis] == 1 {
			return x.Dim(axis)
		}
		return int(size)
	})
}

// spread puts the values for some axes into a list for all.
func spread[T any](values []T, axes []int, all []T) []T {
	for i, v := range values {
		all[axes[i]] = v
	}
	return all
}

// resample is Resize of package ops for any dtype.
func (c *call) resample(x *Tensor, opts ops.ResizeOptions) *Tensor {
	if opts.Mode == ops.ResizeNearest || x.DType().IsFloat() {
		return c.Resize(x, opts)
	}
	return c.throughFloats(x, func(x *Tensor) *Tensor { return c.Round(c.Resize(x, opts)) })
}
