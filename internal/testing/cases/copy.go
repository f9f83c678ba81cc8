package cases

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
)

// eachSize holds a dtype of each size, for ops that only move bits.
var eachSize = []dtype.DType{dtype.F32, dtype.BF16, dtype.U8, dtype.I64}

func copyCases(t *table) {
	for _, dt := range eachSize {
		for _, l := range layouts {
			t.add(name("Contiguous", dt, l), func(c *check) {
				c.everywhere = true
				x := c.edgy(l, dt, 3, 37, 70)
				c.want(x.ref).from(c.s.Contiguous(x.dev))
				c.want(x.ref).from(x.dev)
			})
		}
	}
	for _, shape := range [][]int{{}, {0, 3}, {64, 128}, {259, 131}, {2, 3, 2, 3, 2, 3, 2, 3}} {
		t.add(name("Contiguous", shape), func(c *check) {
			for _, l := range []layout{transposed, strided} {
				x := c.random(l, dtype.F32, shape...)
				c.want(x.ref).from(c.s.Contiguous(x.dev))
			}
		})
	}
	t.add("Contiguous/subnormals", func(c *check) {
		x := c.input(reversed, reference.Vector(dtype.F32, 0x1p-149, -0x1p-127, 0x1p-126))
		c.want(x.ref).from(c.s.Contiguous(x.dev))
	})
	for _, l := range layouts {
		t.add(name("Reshape", l), func(c *check) {
			x := c.random(l, dtype.F32, 4, 9, 10)
			c.want(x.ref.View(6, 6, 10)).from(c.s.Reshape(x.dev, 6, -1, 10))
		})
	}
	t.add("Flatten/f32", func(c *check) {
		x := c.random(transposed, dtype.F32, 4, 9, 10)
		c.want(x.ref.View(360)).from(c.s.Flatten(x.dev, 0, -1))
		c.want(x.ref.View(4, 90)).from(c.s.Flatten(x.dev, 1, -1))
		c.want(x.ref.View(36, 10)).from(c.s.Flatten(x.dev, -3, 1))
		c.want(x.ref).from(c.s.Flatten(x.dev, 1, 1))
	})
	t.add("Flatten/scalar and empty", func(c *check) {
		scalar, empty := c.random(dense, dtype.F32), c.random(dense, dtype.F32, 0, 2, 3)
		c.want(scalar.ref.View(1)).from(c.s.Flatten(scalar.dev, 0, -1))
		c.want(empty.ref.View(0, 6)).from(c.s.Flatten(empty.dev, 1, -1))
	})
}

func assembleCases(t *table) {
	for _, dt := range eachSize {
		for _, op := range []struct {
			name string
			body func(*check, operand)
		}{
			{"Concat", concatCase}, {"Stack", stackCase}, {"Split", splitCase}, {"Pad", padCase}, {"Flip", flipCase},
			{"Repeat", repeatCase}, {"RepeatInterleave", repeatInterleaveCase}, {"Tril", trilCase}, {"Triu", triuCase},
		} {
			t.add(name(op.name, dt), func(c *check) { op.body(c, c.edgy(anyhow, dt, 3, 7, 13)) })
		}
	}
}

func concatCase(c *check, x operand) {
	dt := x.ref.DType
	refs, tensors := unzip([]operand{x, c.random(anyhow, dt, 3, 7, 0), c.random(anyhow, dt, 3, 7, 1), x})
	c.want(reference.Concat(-1, refs...)).from(c.s.Concat(-1, tensors...))
	c.want(reference.Concat(0, x.ref, x.ref)).from(c.s.Concat(0, x.dev, x.dev))
}

func stackCase(c *check, x operand) {
	y := c.random(anyhow, x.ref.DType, x.ref.Shape...)
	for _, axis := range []int{1, -1} {
		c.want(reference.Concat(axis, x.ref.Unsqueeze(axis), y.ref.Unsqueeze(axis))).from(c.s.Stack(axis, x.dev, y.dev))
	}
}

func splitCase(c *check, x operand) {
	part := func(start, length int) expectation { return c.want(x.ref.Narrow(-1, start, length)) }
	c.matchAll([]expectation{part(0, 1), part(1, 0), part(1, 9), part(10, 3)}, c.s.Split(x.dev, -1, 1, 0, 9, 3))
}

func padCase(c *check, x operand) {
	c.want(reference.Pad(x.ref, 7, [2]int{0, 2}, [2]int{3, 1})).from(c.s.Pad(x.dev, 7, [2]int{0, 2}, [2]int{3, 1}))
	c.want(reference.Pad(x.ref.Narrow(2, 0, 0), 0, [2]int{1, 1})).from(c.s.Pad(x.dev.Narrow(2, 0, 0), 0, [2]int{1, 1}))
}

func flipCase(c *check, x operand) {
	c.want(reference.Flip(x.ref, 0, -1)).from(c.s.Flip(x.dev, 0, -1))
	c.want(reference.Flip(x.ref, 0, 1, 2)).from(c.s.Flip(x.dev))
}

func repeatCase(c *check, x operand) {
	for _, counts := range [][]int{{3}, {2, 2, 1, 3}, {0, 1}} {
		c.want(reference.Repeat(x.ref, counts...)).from(c.s.Repeat(x.dev, counts...))
	}
}

func repeatInterleaveCase(c *check, x operand) {
	for _, axis := range []int{1, -1} {
		c.want(reference.RepeatInterleave(x.ref, axis, 3)).from(c.s.RepeatInterleave(x.dev, axis, 3))
	}
}

var diagonals = []int{0, 2, -3, 100, -100}

func trilCase(c *check, x operand) {
	for _, diagonal := range diagonals {
		c.want(reference.Band(x.ref, math.MinInt, diagonal)).from(c.s.Tril(x.dev, diagonal))
	}
}

func triuCase(c *check, x operand) {
	for _, diagonal := range diagonals {
		c.want(reference.Band(x.ref, diagonal, math.MaxInt)).from(c.s.Triu(x.dev, diagonal))
	}
}
