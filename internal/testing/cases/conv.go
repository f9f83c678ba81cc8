package cases

import (
	"cmp"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
)

// A conv describes one convolution. Its zero fields take the values in complete.
type conv struct {
	name string
	reference.Window
	batch, inputs, outputs, groups int
	image, taps                    [2]int
	dt, weights                    dtype.DType
	layout                         layout

	alpha      *float64
	bias       bool
	activation ops.Activation
	winograd   bool
}

var (
	same   = reference.Window{Padding: oneRound}
	halved = reference.Window{Padding: oneRound, Stride: twos}
	uneven = reference.Window{Stride: [2]int{2, 3}, Dilation: [2]int{3, 2}, Padding: [2][2]int{{0, 2}, {3, 1}}}

	vastSteps = reference.Window{Stride: [2]int{vast, 1}, Dilation: [2]int{1, vast}, Padding: [2][2]int{{vast, vast}, {vast, vast}}}
)

var convs = []conv{
	{name: "f32", Window: same},
	{name: "f64", Window: same, dt: dtype.F64, bias: true},
	{name: "f16", Window: same, dt: dtype.F16, bias: true, activation: ops.ReLU},
	{name: "bf16", dt: dtype.BF16, layout: offset},
	{name: "f16 weights", Window: halved, weights: dtype.F16},
	{name: "pointwise", taps: [2]int{1, 1}, inputs: 36, outputs: 20, image: [2]int{7, 7}},
	{name: "strided pointwise", Window: reference.Window{Stride: twos}, taps: [2]int{1, 1}},
	{name: "stem", Window: reference.Window{Stride: twos, Padding: [2][2]int{threes, threes}}, taps: [2]int{7, 7}, inputs: 3, outputs: 16, image: [2]int{32, 32}},
	{name: "uneven", Window: uneven, taps: [2]int{2, 3}},
	{name: "padding wider than the filter", Window: reference.Window{Padding: [2][2]int{{4, 4}, {5, 5}}}, bias: true},
	{name: "vast steps", Window: vastSteps, image: [2]int{2, 4}},
	{name: "depthwise with vast steps", Window: vastSteps, image: [2]int{2, 4}, inputs: 3, outputs: 3, groups: 3},
	{name: "one output", image: threes},
	{name: "large image", Window: same, batch: 1, inputs: 2, outputs: 2, image: [2]int{131, 133}},
	{name: "many channels", Window: same, batch: 1, inputs: 130, outputs: 35, image: [2]int{7, 7}},
	{name: "Winograd allowed", Window: same, inputs: 17, outputs: 18, image: [2]int{19, 17}, bias: true, winograd: true},
	{name: "groups", Window: same, inputs: 6, outputs: 9, groups: 3, bias: true},
	{name: "depthwise", Window: same, inputs: 6, outputs: 6, groups: 6, bias: true, activation: ops.SiLU},
	{name: "depthwise with a multiplier", Window: uneven, inputs: 3, outputs: 6, groups: 3},
	{name: "depthwise channels last", Window: halved, inputs: 8, outputs: 8, groups: 8, layout: channelsLast},
	{name: "epilogue", Window: same, alpha: new(-0.25), bias: true, activation: ops.GELU},
	{name: "channels last", Window: same, inputs: 8, outputs: 12, layout: channelsLast},
	{name: "strided", Window: same, layout: strided},
	{name: "reversed", Window: same, layout: reversed},
}

func convCases(t *table) {
	for _, v := range convs {
		t.add(name("Conv2D", v.name), v.call)
	}
	t.add("Conv2D/empty batch", func(c *check) {
		x, w := c.random(dense, dtype.F32, 0, 2, 5, 5), c.random(dense, dtype.F32, 3, 2, 3, 3)
		c.want(reference.Conv2D(x.ref, w.ref, reference.Window{}, 1)).from(c.s.Conv2D(x.dev, w.dev, ops.ConvOptions{}))
	})
	t.add("Conv2D/not finite", func(c *check) {
		x := c.input(dense, c.sprinkled(c.ordinary(dtype.F32, 2, 3, 9, 9), nan, inf, -inf))
		w := c.random(dense, dtype.F32, 4, 3, 3, 3)
		c.want(reference.Conv2D(x.ref, w.ref, same, 1)).from(c.s.Conv2D(x.dev, w.dev, ops.ConvOptions{Padding: oneRound}))
	})
	for _, v := range []conv{
		{name: "dense", Window: same, inputs: 12, outputs: 36, image: [2]int{12, 16}, bias: true, winograd: true},
		{name: "uneven groups", Window: uneven, inputs: 6, outputs: 10, groups: 2, layout: channelsLast},
		{name: "depthwise", Window: same, inputs: 5, outputs: 5, groups: 5, layout: padded},
	} {
		t.add(name("ConvPlan", "every algorithm", v.name), v.everyAlgorithm)
	}
}

func (v conv) complete() conv {
	v.batch, v.inputs, v.outputs, v.groups = cmp.Or(v.batch, 2), cmp.Or(v.inputs, 5), cmp.Or(v.outputs, 7), cmp.Or(v.groups, 1)
	v.image, v.taps = cmp.Or(v.image, [2]int{11, 13}), cmp.Or(v.taps, threes)
	v.dt, v.layout = cmp.Or(v.dt, dtype.F32), cmp.Or(v.layout, dense)
	v.weights = cmp.Or(v.weights, v.dt)
	return v
}

// operands makes filters whose first two axes have the given sizes.
func (v conv) operands(c *check, first, second int) (x, w, bias operand) {
	x = c.random(v.layout, v.dt, v.batch, v.inputs, v.image[0], v.image[1])
	w = c.random(v.layout, v.weights, first, second, v.taps[0], v.taps[1])
	if v.bias {
		bias = c.random(dense, v.dt, v.outputs)
	}
	return x, w, bias
}

func (v conv) finish(sums *reference.Array, bias operand) *reference.Array {
	e := reference.Epilogue{Alpha: *cmp.Or(v.alpha, new(1.0)), Activation: activations[v.activation].ref}
	if v.bias {
		e.Bias = bias.ref.Unsqueeze(1, 2)
	}
	return e.Of(sums)
}

func (v conv) prepare(c *check) (x, w operand, o ops.ConvOptions, want *reference.Array) {
	v = v.complete()
	x, w, bias := v.operands(c, v.outputs, v.inputs/v.groups)
	o = ops.ConvOptions{
		Stride: v.Stride, Dilation: v.Dilation, Padding: v.Padding, Groups: v.groups,
		Alpha: v.alpha, Bias: bias.dev, Activation: v.activation, AllowWinograd: v.winograd,
	}
	return x, w, o, v.finish(reference.Conv2D(x.ref, w.ref, v.Window, v.groups), bias)
}

func (v conv) call(c *check) {
	x, w, o, want := v.prepare(c)
	c.want(want).from(c.s.Conv2D(x.dev, w.dev, o))
}

func (v conv) everyAlgorithm(c *check) {
	x, w, o, want := v.prepare(c)
	y := c.output(v.complete().layout, want.DType, want.Shape...)
	y.becomes(want)
	if p, err := ops.NewConvPlan(y.dev, x.dev, w.dev, o, ops.PlanOptions{}); c.ok(err) {
		c.eachAlgorithm(p, y)
	}
}

func conv1DCases(t *table) {
	for _, v := range []conv{
		{name: "f32", Window: reference.Window{Padding: [2][2]int{{}, {1, 1}}}, bias: true, activation: ops.ReLU},
		{name: "causal", Window: reference.Window{Dilation: [2]int{1, 4}, Padding: [2][2]int{{}, {8, 0}}}, inputs: 7, groups: 7},
		{name: "strided", Window: reference.Window{Stride: [2]int{1, 3}}, dt: dtype.F16, alpha: new(0.5)},
	} {
		v.image, v.taps = [2]int{1, 131}, [2]int{1, 3}
		t.add(name("Conv1D", v.name), func(c *check) {
			x, w, o, want := v.prepare(c)
			c.want(want.Squeeze(2)).from(c.s.Conv1D(x.dev.Squeeze(2), w.dev.Squeeze(2), ops.Conv1DOptions{
				Stride: o.Stride[1], Dilation: o.Dilation[1], Padding: o.Padding[1], Groups: o.Groups,
				Alpha: o.Alpha, Bias: o.Bias, Activation: o.Activation,
			}))
		})
	}
}

func convTransposeCases(t *table) {
	for _, v := range []conv{
		{name: "f32", Window: halved, bias: true},
		{name: "f64", Window: same, dt: dtype.F64},
		{name: "f16", Window: reference.Window{Stride: twos}, taps: twos, dt: dtype.F16},
		{name: "stride wider than the filter", Window: reference.Window{Stride: threes}, taps: [2]int{1, 2}, bias: true, activation: ops.ReLU},
		{name: "uneven groups", Window: uneven, inputs: 6, outputs: 4, groups: 2, alpha: new(0.5), layout: channelsLast},
		{name: "dilated by the stride", Window: reference.Window{Stride: twos, Dilation: twos}, bias: true},
	} {
		t.add(name("ConvTranspose2D", v.name), v.complete().transposed)
	}
	t.add("ConvTranspose2D/vast stride", conv{ // all but one of its 65,537 phases are blank
		Window: reference.Window{Stride: [2]int{1, 1<<16 + 1}}, bias: true,
		batch: 1, inputs: 2, outputs: 1, image: [2]int{1, 2}, taps: [2]int{1, 1},
	}.complete().transposed)
}

func (v conv) transposed(c *check) {
	x, w, bias := v.operands(c, v.inputs, v.outputs/v.groups)
	extra := [2]int{max(v.Stride[0]-1, 0), 0}
	c.want(v.finish(reference.ConvTranspose2D(x.ref, w.ref, v.Window, v.groups, extra), bias)).
		from(c.s.ConvTranspose2D(x.dev, w.dev, ops.ConvTransposeOptions{
			Stride: v.Stride, Dilation: v.Dilation, Padding: v.Padding, Groups: v.groups, OutputPadding: extra,
			Alpha: v.alpha, Bias: bias.dev, Activation: v.activation,
		}))
}
