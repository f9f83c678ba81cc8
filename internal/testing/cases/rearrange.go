package cases

import (
	"bytes"
	"fmt"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func rearrangeCases(t *table) {
	for _, dt := range eachSize {
		add := func(op string, body func(c *check, x operand)) {
			t.add(name(op, dt), func(c *check) { c.everywhere = true; body(c, c.edgy(anyhow, dt, 3, 1, 5, 7)) })
		}
		add("PadWith", padWithCase)
		add("Roll", func(c *check, x operand) {
			for axis, shift := range []int{1, 3, -12, math.MaxInt} {
				c.want(reference.Roll(x.ref, axis, shift)).from(c.s.Roll(x.dev, axis, shift))
			}
			c.want(x.ref.Narrow(0, 0, 0)).from(c.s.Roll(x.dev.Narrow(0, 0, 0), 0, 1))
		})
		add("Diagonal", func(c *check, x operand) {
			for _, offset := range []int{0, 3, -2, 7, -9, math.MinInt} {
				c.want(reference.Diagonal(x.ref, offset)).from(c.s.Diagonal(x.dev, offset, -2, -1))
				c.want(reference.Diagonal(x.ref.Permute(1, 2, 3, 0), offset)).from(c.s.Diagonal(x.dev, offset, 3, 0))
			}
		})
	}
	for _, dt := range numbers {
		t.add(name("Bitcast", dt), func(c *check) { bitcastCase(c, dt) })
	}
	t.add("Bitcast/bool", func(c *check) {
		x := c.edgy(anyhow, dtype.I8, 5, 7)
		truths := reference.Cast(x.ref, dtype.Bool)
		c.want(truths).from(c.s.Bitcast(x.dev, dtype.Bool))
		c.want(truths.As(dtype.U8)).from(c.s.Bitcast(c.s.Bitcast(x.dev, dtype.Bool), dtype.U8))
	})
}

func padWithCase(c *check, x operand) {
	for mode, source := range []func(i, n int) int{ops.PadEdge: reference.Edge, ops.PadReflect: reference.Reflect, ops.PadWrap: reference.Wrap} {
		for _, widths := range [][][2]int{{{1, 2}, {3, 1}}, {{0, 1}, {2, 3}, {0, 0}, {40, 23}}, {}} {
			c.detail = fmt.Sprint("mode ", mode, ", widths ", widths)
			c.want(reference.PadWith(x.ref, source, widths...)).from(c.s.PadWith(x.dev, ops.PadMode(mode), widths...))
		}
	}
}

// bitcastCase takes random bytes through a dtype and a strided view of it, eagerly and
// compiled. Every bit must survive, those of NaNs and subnormals too.
func bitcastCase(c *check, dt dtype.DType) {
	c.everywhere = true
	const rows, columns = 2000, 24
	raw := c.input(anyhow, c.between(dtype.U8, 0, 256, rows, columns))
	var want []byte
	for row := rows - 1; row >= 0; row-- {
		want = append(want, mapped(raw.ref.Data[row*columns:][:columns], func(v float64) byte { return ^byte(v) })...)
	}
	roundTrip := func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		return tensors{s.Bitcast(s.Bitcast(s.Not(in[0]), dt).Slice(0, -1, math.MinInt, -1), dtype.U8)}
	}
	p := ops.Compile(roundTrip)
	defer p.Close()
	for _, result := range []tensors{roundTrip(c.s, raw.dev), p.Run(c.s, raw.dev)} {
		got, err := tensor.Read[uint8](c.ctx, result[0])
		c.require(c.ok(err) && bytes.Equal(got, want), "the bytes have changed")
	}
}
