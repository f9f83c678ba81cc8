package cases

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
)

var (
	twos     = [2]int{2, 2}
	threes   = [2]int{3, 3}
	oneRound = [2][2]int{{1, 1}, {1, 1}}
)

var pools = []struct {
	name string
	ops.PoolOptions
}{
	{"halving", ops.PoolOptions{Size: twos}},
	{"overlapping", ops.PoolOptions{Size: threes, Stride: twos, Padding: oneRound}},
	{"padding left out", ops.PoolOptions{Size: threes, Stride: twos, Padding: oneRound, ExcludePadding: true}},
	{"asymmetric", ops.PoolOptions{Size: [2]int{2, 3}, Stride: [2]int{1, 2}, Padding: [2][2]int{{0, 1}, {1, 0}}}},
	{"dilated", ops.PoolOptions{Size: [2]int{3, 2}, Stride: [2]int{1, 1}, Dilation: [2]int{2, 3}}},
	{"ceiling", ops.PoolOptions{Size: threes, Stride: twos, Padding: oneRound, CeilMode: true}},
	{"ceiling starts in padding", ops.PoolOptions{Size: twos, Padding: oneRound, CeilMode: true}},
	{"whole image", ops.PoolOptions{Size: [2]int{13, 18}}},
}

const vast = 1 << 30

// vastPools must cost what their image does, not what their windows would.
var vastPools = []ops.PoolOptions{
	{Size: [2]int{1, vast}, Padding: [2][2]int{{}, {vast - 1, vast - 1}}},
	{Size: [2]int{vast, vast}, Stride: [2]int{1, 1}, Padding: [2][2]int{{vast / 2, vast / 2}, {vast - 1, 0}}},
	{Size: [2]int{vast, vast}, Stride: [2]int{1, 1}, Padding: [2][2]int{{vast - 1, 0}, {0, vast - 1}}, ExcludePadding: true},
	{Size: [2]int{1, vast / 4}, Stride: [2]int{1, 1}, Dilation: [2]int{1, 3}, Padding: [2][2]int{{}, {vast / 2, vast / 4}}},
	{Size: [2]int{vast, 2}, Stride: [2]int{vast, 1}, Dilation: [2]int{1, vast}, Padding: [2][2]int{{0, vast - 1}, {vast, 0}}},
}

func poolCases(t *table) {
	for _, op := range []struct {
		name string
		body func(*check, operand, ops.PoolOptions)
	}{{"MaxPool2D", maxPoolCase}, {"AvgPool2D", avgPoolCase}} {
		for _, dt := range modelFloats {
			t.add(name(op.name, dt), func(c *check) { op.body(c, c.random(anyhow, dt, 2, 3, 13, 18), pools[1].PoolOptions) })
		}
		for _, p := range pools {
			t.add(name(op.name, p.name), func(c *check) { op.body(c, c.random(dense, dtype.F32, 2, 5, 13, 18), p.PoolOptions) })
		}
		t.add(name(op.name, "large image"), func(c *check) { op.body(c, c.random(channelsLast, dtype.F32, 1, 2, 131, 137), pools[1].PoolOptions) })
		t.add(name(op.name, "vast windows"), func(c *check) {
			for _, x := range []operand{c.random(dense, dtype.F32, 1, 8), c.random(reversed, dtype.F32, 3, 2, 4)} {
				for _, o := range vastPools {
					c.detail = fmt.Sprintf("%+v", o)
					op.body(c, x, o)
				}
			}
		})
		t.add(name(op.name, "empty"), func(c *check) { op.body(c, c.random(dense, dtype.F32, 0, 3, 4, 4), pools[0].PoolOptions) })
		t.add(name(op.name, "not finite"), func(c *check) {
			planes := reference.Concat(1, c.sprinkled(c.ordinary(dtype.F32, 1, 1, 9, 9), nan, inf, -inf), reference.New(dtype.F32, []int{1, 1, 9, 9}, -inf))
			op.body(c, c.input(dense, planes), pools[1].PoolOptions)
		})
	}
	for _, dt := range integers {
		t.add(name("MaxPool2D", dt), func(c *check) { maxPoolCase(c, c.edgy(anyhow, dt, 3, 13, 18), pools[1].PoolOptions) })
	}
}

func maxPoolCase(c *check, x operand, o ops.PoolOptions) {
	c.want(referencePool(o).Max(x.ref)).from(c.s.MaxPool2D(x.dev, o))
}

func avgPoolCase(c *check, x operand, o ops.PoolOptions) {
	c.want(referencePool(o).Average(x.ref)).from(c.s.AvgPool2D(x.dev, o))
}

func referencePool(o ops.PoolOptions) reference.Pool {
	if o.Stride == [2]int{} {
		o.Stride = o.Size
	}
	window := reference.Window{Stride: o.Stride, Dilation: o.Dilation, Padding: o.Padding}
	return reference.Pool{Window: window, Size: o.Size, CeilMode: o.CeilMode, ExcludePadding: o.ExcludePadding}
}
