package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/tensor"
)

// An operand is the same array on the device and for the reference. The zero
// operand stands for an optional one that is left out.
type operand struct {
	dev *tensor.Tensor
	ref *reference.Array

	buffer    *buffer
	positions *reference.Array // where each element is in the buffer
}

// A buffer is all the memory behind an operand, guards and gaps included.
type buffer struct {
	description string
	flat        *tensor.Tensor
	want        *reference.Array // what flat should hold
}

// poisoned returns an array of a value that spoils whatever is computed from it.
func poisoned(dt dtype.DType, shape ...int) *reference.Array {
	if dt.IsFloat() {
		return reference.New(dt, shape, math.NaN())
	}
	return reference.New(dt, shape, 0x5a5a5a5a)
}

// input puts an array on the device, with poison all around it.
func (c *check) input(l layout, a *reference.Array) operand {
	if l == broadcast && len(a.Data) > 1 {
		axis := slices.IndexFunc(a.Shape, func(size int) bool { return size > 1 })
		x := c.input(offset, a.Narrow(axis, 0, 1))
		x.buffer.description += " and broadcast"
		return operand{dev: x.dev.BroadcastTo(a.Shape...), ref: x.ref.BroadcastTo(a.Shape...)}
	}
	return c.place(l, a, poisoned(a.DType).Data)
}

// destination is like input, for an array that will be written. Its guards
// are ordinary numbers, since a stray write may well be of poison.
func (c *check) destination(l layout, a *reference.Array) operand {
	return c.place(l, a, []float64{-96, 0, 48})
}

// output is a destination that holds poison.
func (c *check) output(l layout, dt dtype.DType, shape ...int) operand {
	return c.destination(l, poisoned(dt, shape...))
}

// random is an input of [check.ordinary] values.
func (c *check) random(l layout, dt dtype.DType, shape ...int) operand {
	return c.input(l, c.ordinary(dt, shape...))
}

func (c *check) place(l layout, a *reference.Array, filler []float64) operand {
	if l == anyhow {
		l = writableLayouts[c.rng.IntN(len(writableLayouts))]
	}
	p := l.place(a.Shape)
	b := &buffer{
		description: fmt.Sprintf("%v%v %s", a.DType, a.Shape, l),
		want:        reference.New(a.DType, []int{p.length()}, filler...),
	}
	x := operand{ref: a, buffer: b, positions: arrange(counting(dtype.F64, p.length()), p)}
	x.becomes(a)
	b.flat = upload(c.s, b.want)
	x.dev = arrange(b.flat, p)
	c.buffers, c.dtypes = append(c.buffers, b), append(c.dtypes, a.DType)
	return x
}

// becomes says what an operand should hold from now on. The rest of its buffer
// should stay as it is.
func (x operand) becomes(a *reference.Array) {
	want := x.buffer.want
	if a.Slack != nil && want.Slack == nil {
		want.Slack = make([]float64, len(want.Data))
	}
	for i, position := range x.positions.Data {
		want.Data[int(position)] = a.Data[i]
		if a.Slack != nil {
			want.Slack[int(position)] = a.Slack[i]
		}
	}
}

// slice is Slice on both sides.
func (x operand) slice(axis, start, stop, step int) operand {
	x.dev, x.ref = x.dev.Slice(axis, start, stop, step), x.ref.Slice(axis, start, stop, step)
	x.positions = x.positions.Slice(axis, start, stop, step)
	return x
}

// unzip separates the two sides of some operands.
func unzip(xs []operand) ([]*reference.Array, []*tensor.Tensor) {
	return mapped(xs, func(x operand) *reference.Array { return x.ref }), mapped(xs, func(x operand) *tensor.Tensor { return x.dev })
}
