package cases

import (
	"cmp"
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func ropeCases(t *table) {
	for _, interleaved := range []bool{false, true} {
		add := func(what any, body func(*check, ops.RoPEOptions)) {
			t.add(name("RoPE", what, fmt.Sprint("interleaved=", interleaved)), func(c *check) {
				body(c, ops.RoPEOptions{Interleaved: interleaved})
			})
		}
		for _, dt := range modelFloats {
			add(dt, func(c *check, o ops.RoPEOptions) { c.rope(c.random(anyhow, dt, 2, 3, 7, 10), c.positions(7), o) })
		}
		add("far positions", func(c *check, o ops.RoPEOptions) {
			c.everywhere, o.Base = true, 5e5
			c.rope(c.random(dense, dtype.F32, 2, 3, 5, 64), c.input(dense, c.between(dtype.I64, 0, 8192, 2, 1, 5)), o)
		})
		add("partial", func(c *check, o ops.RoPEOptions) {
			x := c.ordinary(dtype.F32, 3, 5, 24)
			x.Data[22], x.Data[23] = nan, inf        // which must pass through, and spoil nothing
			for _, o.Features = range []int{8, 10} { // the second does not divide the width
				c.rope(c.input(padded, x), c.positions(5), o)
			}
		})
		add("partial of an odd width", func(c *check, o ops.RoPEOptions) {
			o.Features = 6
			c.rope(c.random(strided, dtype.BF16, 5, 9), c.positions(5), o)
		})
		add("frequencies", func(c *check, o ops.RoPEOptions) {
			x, positions := c.random(transposed, dtype.F32, 3, 5, 16), c.input(dense, c.between(dtype.F32, -9, 9, 5))
			for _, pairs := range []int{8, 4, 0} {
				frequencies := c.input(reversed, c.between(dtype.F32, 0, 2, pairs))
				o.Frequencies = frequencies.dev
				want := reference.RoPE{Frequencies: frequencies.ref, Features: 2 * pairs, Interleaved: interleaved}
				c.want(want.Of(x.ref, positions.ref)).from(c.s.RoPE(x.dev, positions.dev, o))
			}
		})
	}
	t.add("RoPE/a Scalar position", func(c *check) {
		x := c.random(dense, dtype.F32, 3, 1, 8)
		c.want(reference.RoPE{Base: 10000, Features: 8}.Of(x.ref, reference.Vector(dtype.F32, 17))).
			from(c.s.RoPE(x.dev, c.s.Scalar(17), ops.RoPEOptions{}))
	})
	t.add("RoPE/rank 8", func(c *check) {
		c.rope(c.random(dense, dtype.F32, 2, 2, 2, 2, 2, 2, 3, 8), c.positions(2, 1, 1, 1, 1, 1, 3), ops.RoPEOptions{})
	})
	t.add("RoPE/empty", func(c *check) {
		c.rope(c.random(dense, dtype.F32, 2, 0, 8), c.positions(0), ops.RoPEOptions{})
		c.want(reference.New(dtype.F32, []int{0, vast}, 0)).from(c.s.RoPE(c.s.Zeros(dtype.F32, 0, vast), c.s.Scalar(0), ops.RoPEOptions{}))
		c.rope(c.random(dense, dtype.F32, 2, 3, 0), c.positions(3), ops.RoPEOptions{})
	})
	t.add("RoPE/bad options", func(c *check) {
		x, positions, four := c.random(dense, dtype.F32, 3, 8), c.positions(3), c.s.Ones(dtype.F32, 4)
		for o, cause := range map[ops.RoPEOptions]error{
			{Features: 3}:                         tensor.ErrShape,
			{Features: 10}:                        tensor.ErrShape,
			{Features: -2}:                        tensor.ErrShape,
			{Features: 4, Frequencies: four}:      tensor.ErrShape,
			{Frequencies: four.View(2, 2)}:        tensor.ErrShape,
			{Frequencies: c.s.Ones(dtype.F32, 5)}: tensor.ErrShape,
			{Frequencies: c.s.Ones(dtype.I32, 4)}: tensor.ErrDType,
			{Base: 100, Frequencies: four}:        tensor.ErrArgument,
			{Base: -1}:                            tensor.ErrArgument,
		} {
			c.refuses(c.s.RoPE(x.dev, positions.dev, o), cause)
		}
	})
}

func (c *check) positions(shape ...int) operand {
	return c.input(anyhow, c.between(dtype.I32, 0, 40, shape...))
}

// rope checks a call whose frequencies come from a base.
func (c *check) rope(x, positions operand, o ops.RoPEOptions) {
	want := reference.RoPE{Base: cmp.Or(o.Base, 10000), Features: cmp.Or(o.Features, x.ref.Dim(-1)), Interleaved: o.Interleaved}
	c.want(want.Of(x.ref, positions.ref)).from(c.s.RoPE(x.dev, positions.dev, o))
}
