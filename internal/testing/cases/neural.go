package cases

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// rowShapes reach each way of sharing out rows, up to one too long for a workgroup.
var rowShapes = [][]int{{1}, {301, 3}, {33, 128}, {5, 769}, {2, 50257}, {0, 4}, {4, 0}}

// rowCases adds the cases that every op on rows gets.
func rowCases(t *table, op string, body func(*check, operand)) {
	for _, dt := range modelFloats {
		t.add(name(op, dt), func(c *check) { body(c, c.input(anyhow, c.between(dt, -6, 6, 3, 5, 37))) })
	}
	for _, shape := range rowShapes {
		t.add(name(op, shape), func(c *check) { body(c, c.input(dense, c.between(dtype.F32, -6, 6, shape...))) })
	}
	for _, l := range []layout{offset, padded, transposed, reversed, broadcast} {
		t.add(name(op, l), func(c *check) { body(c, c.random(l, dtype.F32, 3, 5, 68)) })
	}
	t.add(name(op, "large mean"), func(c *check) { body(c, c.input(dense, c.between(dtype.F32, 998, 1002, 4, 384))) })
	t.add(name(op, "not finite"), func(c *check) {
		row := func(values ...float64) *reference.Array { return c.sprinkled(c.ordinary(dtype.F32, 1, 128), values...) }
		masked := reference.New(dtype.F32, []int{1, 128}, -inf)
		lastOnly := reference.Pad(reference.New(dtype.F32, []int{1, 1}, 3), -inf, [2]int{127, 0})
		body(c, c.input(dense, reference.Concat(0, row(nan), row(inf), row(-inf, -inf), masked, lastOnly, row())))
	})
}

func softmaxCases(t *table) {
	for _, o := range []struct {
		name string
		op   func(*ops.Scope, *tensor.Tensor, int) *tensor.Tensor
		ref  func(*reference.Array, int) *reference.Array
	}{
		{"Softmax", (*ops.Scope).Softmax, reference.Softmax},
		{"LogSoftmax", (*ops.Scope).LogSoftmax, reference.LogSoftmax},
	} {
		along := func(c *check, x operand, axis int) { c.want(o.ref(x.ref, axis)).from(o.op(c.s, x.dev, axis)) }
		rowCases(t, o.name, func(c *check, x operand) { along(c, x, -1) })
		t.add(name(o.name, "middle axis"), func(c *check) { along(c, c.random(dense, dtype.F32, 3, 21, 12), 1) })
		t.add(name(o.name, "wide range"), func(c *check) { along(c, c.input(dense, c.between(dtype.F32, -300, 300, 6, 128)), 1) })
	}
}

func normCases(t *table) {
	for _, o := range []struct {
		name     string
		op       func(*ops.Scope, *tensor.Tensor, ops.NormOptions) *tensor.Tensor
		centered bool
	}{
		{"LayerNorm", (*ops.Scope).LayerNorm, true},
		{"RMSNorm", (*ops.Scope).RMSNorm, false},
	} {
		norm := func(c *check, x, weight, bias operand) {
			c.want(reference.Norm(x.ref, weight.ref, bias.ref, 1e-5, o.centered)).
				from(o.op(c.s, x.dev, ops.NormOptions{Weight: weight.dev, Bias: bias.dev}))
		}
		rowCases(t, o.name, func(c *check, x operand) {
			norm(c, x, c.random(dense, x.ref.DType, x.ref.Dim(-1)), c.random(dense, x.ref.DType, x.ref.Dim(-1)))
		})
		t.add(name(o.name, "optional operands"), func(c *check) {
			x, v := c.random(dense, dtype.F32, 5, 68), c.random(strided, dtype.F32, 68)
			norm(c, x, operand{}, operand{})
			norm(c, x, v, operand{})
			norm(c, x, operand{}, v)
		})
		t.add(name(o.name, "eps"), func(c *check) {
			x := c.input(dense, reference.Concat(0, c.between(dtype.F32, -0.1, 0.1, 4, 68), reference.New(dtype.F32, []int{1, 68}, 0)))
			c.want(reference.Norm(x.ref, nil, nil, 0.01, o.centered)).from(o.op(c.s, x.dev, ops.NormOptions{Eps: 0.01}))
		})
	}
	for _, dt := range modelFloats {
		t.add(name("BatchNorm", dt), func(c *check) { batchNormCase(c, c.random(anyhow, dt, 2, 5, 7, 9)) })
	}
	t.add("BatchNorm/matrix", func(c *check) { batchNormCase(c, c.random(dense, dtype.F32, 6, 5)) })
}

func batchNormCase(c *check, x operand) {
	dt, channels := x.ref.DType, x.ref.Dim(1)
	mean, variance := c.random(anyhow, dt, channels), c.input(anyhow, c.between(dt, 0, 2, channels))
	weight, bias := c.random(anyhow, dt, channels), c.random(anyhow, dt, channels)
	c.want(reference.BatchNorm(x.ref, mean.ref, variance.ref, weight.ref, bias.ref, 1e-5)).
		from(c.s.BatchNorm(x.dev, mean.dev, variance.dev, ops.NormOptions{Weight: weight.dev, Bias: bias.dev}))
	c.want(reference.BatchNorm(x.ref, mean.ref, variance.ref, nil, nil, 0.25)).
		from(c.s.BatchNorm(x.dev, mean.dev, variance.dev, ops.NormOptions{Eps: 0.25}))
}

func groupNormCases(t *table) {
	add := func(variant any, affine bool, input func(c *check) operand) {
		options := func(c *check, x operand) (weight, bias operand, o ops.NormOptions) {
			if affine {
				weight, bias = c.random(anyhow, x.ref.DType, 6), c.random(anyhow, x.ref.DType, 6)
			}
			return weight, bias, ops.NormOptions{Weight: weight.dev, Bias: bias.dev}
		}
		t.add(name("GroupNorm", variant), func(c *check) {
			x := input(c)
			weight, bias, o := options(c, x)
			for _, groups := range []int{2, 1} {
				c.want(reference.GroupNorm(x.ref, weight.ref, bias.ref, groups, 1e-5)).from(c.s.GroupNorm(x.dev, groups, o))
			}
		})
		t.add(name("InstanceNorm", variant), func(c *check) {
			x := input(c)
			weight, bias, o := options(c, x)
			c.want(reference.GroupNorm(x.ref, weight.ref, bias.ref, 6, 1e-5)).from(c.s.InstanceNorm(x.dev, o))
		})
	}
	for _, dt := range modelFloats {
		add(dt, true, func(c *check) operand { return c.random(anyhow, dt, 2, 6, 7, 9) })
	}
	for _, shape := range [][]int{{3, 6}, {1, 6, 5003}, {2, 6, 2, 3, 4}, {0, 6, 3}} {
		add(shape, true, func(c *check) operand { return c.random(dense, dtype.F32, shape...) })
	}
	add("large mean", false, func(c *check) operand { return c.input(dense, c.between(dtype.F32, 1000, 1001, 2, 6, 50)) })
}
