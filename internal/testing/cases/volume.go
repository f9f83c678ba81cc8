package cases

import (
	"cmp"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
)

// A conv3D describes one convolution of volumes. It takes all but the window from its conv.
type conv3D struct {
	conv
	stride, dilation, size [3]int
	padding                [3][2]int
}

var allRound = [3][2]int{{1, 1}, {1, 1}, {1, 1}}

func conv3DCases(t *table) {
	for _, v := range []conv3D{
		{conv: conv{name: "f32", bias: true}, padding: allRound},
		{conv: conv{name: "f64", dt: dtype.F64}, stride: [3]int{2, 2, 2}, padding: allRound},
		{conv: conv{name: "f16", dt: dtype.F16, bias: true, activation: ops.ReLU, layout: offset}},
		{conv: conv{name: "patches", alpha: new(0.5), layout: channelsLast}, stride: [3]int{2, 3, 3}, size: [3]int{2, 3, 3}},
		{conv: conv{name: "depthwise", inputs: 3, outputs: 3, groups: 3, layout: reversed}, padding: allRound},
		{
			conv:   conv{name: "uneven groups", inputs: 4, outputs: 6, groups: 2, bias: true, layout: strided},
			stride: [3]int{2, 1, 3}, dilation: [3]int{3, 2, 1}, size: [3]int{2, 3, 1}, padding: [3][2]int{{0, 2}, {3, 1}, {1, 0}},
		},
		{conv: conv{name: "stride wider than the filter", bias: true, activation: ops.GELU}, stride: [3]int{4, 1, 1}, size: [3]int{2, 1, 2}},
		{conv: conv{name: "padding wider than the filter", bias: true}, stride: [3]int{3, 1, 1}, padding: [3][2]int{{7, 4}}},
	} {
		v.conv, v.size = v.complete(), cmp.Or(v.size, [3]int{3, 3, 3})
		t.add(name("Conv3D", v.name), v.call)
		t.add(name("ConvTranspose3D", v.name), v.transposed)
	}
	t.add("Conv3D/no batch", func(c *check) {
		x, w := c.random(dense, dtype.F32, 1, 2, 4, 4, 4), c.random(dense, dtype.F32, 2, 2, 2, 2, 2)
		one := x.dev.Squeeze(0)
		c.want(reference.Conv3D(x.ref, w.ref, reference.Volume{}, 1).Squeeze(0)).from(c.s.Conv3D(one, w.dev, ops.Conv3DOptions{}))
		c.want(reference.ConvTranspose3D(x.ref, w.ref, reference.Volume{}, 1, [3]int{}).Squeeze(0)).
			from(c.s.ConvTranspose3D(one, w.dev, ops.ConvTranspose3DOptions{}))
		c.want(reference.New(dtype.F32, []int{0, 2, 3, 3, 3})).from(c.s.Conv3D(x.dev.Narrow(0, 0, 0), w.dev, ops.Conv3DOptions{}))
	})
}

// operands makes filters whose first two axes have the given sizes.
func (v conv3D) operands(c *check, first, second int) (x, w, bias operand) {
	x = c.random(v.layout, v.dt, v.batch, v.inputs, 6, 5, 7)
	w = c.random(v.layout, v.weights, first, second, v.size[0], v.size[1], v.size[2])
	if v.bias {
		bias = c.random(dense, v.dt, v.outputs)
	}
	return x, w, bias
}

func (v conv3D) finish(sums *reference.Array, bias operand) *reference.Array {
	if v.bias {
		bias.ref = bias.ref.Unsqueeze(1)
	}
	return v.conv.finish(sums, bias)
}

func (v conv3D) call(c *check) {
	x, w, bias := v.operands(c, v.outputs, v.inputs/v.groups)
	c.want(v.finish(reference.Conv3D(x.ref, w.ref, referenceVolume(v.stride, v.dilation, v.padding), v.groups), bias)).
		from(c.s.Conv3D(x.dev, w.dev, ops.Conv3DOptions{
			Stride: v.stride, Dilation: v.dilation, Padding: v.padding, Groups: v.groups, Alpha: v.alpha, Bias: bias.dev, Activation: v.activation,
		}))
}

func (v conv3D) transposed(c *check) {
	x, w, bias := v.operands(c, v.inputs, v.outputs/v.groups)
	extra := [3]int{max(v.stride[0]-1, 0), 0, max(v.stride[2]-1, 0)}
	c.want(v.finish(reference.ConvTranspose3D(x.ref, w.ref, referenceVolume(v.stride, v.dilation, v.padding), v.groups, extra), bias)).
		from(c.s.ConvTranspose3D(x.dev, w.dev, ops.ConvTranspose3DOptions{
			Stride: v.stride, Dilation: v.dilation, Padding: v.padding, Groups: v.groups, OutputPadding: extra,
			Alpha: v.alpha, Bias: bias.dev, Activation: v.activation,
		}))
}

func referenceVolume(stride, dilation [3]int, padding [3][2]int) (v reference.Volume) {
	for axis := range v {
		v[axis] = reference.Window{Stride: [2]int{stride[axis]}, Dilation: [2]int{dilation[axis]}, Padding: [2][2]int{padding[axis]}}
	}
	return v
}

func pool3DCases(t *table) {
	overlapping := ops.Pool3DOptions{Size: [3]int{3, 3, 3}, Stride: [3]int{2, 2, 2}, Padding: allRound}
	add := func(variant any, o ops.Pool3DOptions, input func(c *check) operand) {
		var p reference.Pool3D
		for axis, w := range referenceVolume(cmp.Or(o.Stride, o.Size), o.Dilation, o.Padding) {
			p[axis] = reference.Pool{Window: w, Size: [2]int{o.Size[axis]}, CeilMode: o.CeilMode, ExcludePadding: o.ExcludePadding}
		}
		t.add(name("MaxPool3D", variant), func(c *check) { x := input(c); c.want(p.Max(x.ref)).from(c.s.MaxPool3D(x.dev, o)) })
		t.add(name("AvgPool3D", variant), func(c *check) { x := input(c); c.want(p.Average(x.ref)).from(c.s.AvgPool3D(x.dev, o)) })
	}
	random := func(dt dtype.DType, batch int) func(c *check) operand {
		return func(c *check) operand { return c.random(anyhow, dt, batch, 2, 8, 7, 10) }
	}
	for _, dt := range modelFloats {
		add(dt, overlapping, random(dt, 2))
	}
	ceiling := overlapping
	ceiling.CeilMode = true
	add("ceiling", ceiling, random(dtype.F32, 2))
	ceiling.ExcludePadding = true
	add("padding left out", ceiling, random(dtype.F32, 2))
	add("uneven", ops.Pool3DOptions{
		Size: [3]int{3, 1, 2}, Stride: [3]int{1, 2, 3}, Dilation: [3]int{2, 1, 3}, Padding: [3][2]int{{2, 0}, {}, {0, 1}},
	}, random(dtype.F32, 2))
	add("whole volume", ops.Pool3DOptions{Size: [3]int{8, 7, 10}}, random(dtype.F32, 2))
	add("empty", overlapping, random(dtype.F32, 0))
	add("not finite", overlapping, func(c *check) operand {
		return c.input(dense, c.sprinkled(c.ordinary(dtype.F32, 7, 7, 7), nan, inf, -inf))
	})
}
