package operator

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A call is one run of a kernel. Its methods that find a fault end the run by
// panicking with a failure, so that operators read as the formulas they are.
type call struct {
	*ops.Scope
	kernel          *Kernel
	inputs, outputs []Value
	bodies          []Body

	int64As dtype.DType // if set, what inputs of int64 are converted to
}

// A failure is a panic that [Kernel.Run] returns as an error.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// need ends the run with a shape error unless a condition holds.
func need(condition bool, format string, args ...any) {
	if !condition {
		check(layout.Errorf(format, args...))
	}
}

// refuse ends the run with an error that matches a cause.
func refuse(cause error, format string, args ...any) { check(engine.Errorf(cause, format, args...)) }

// valid returns t, or ends the run if t has failed. It is for where t's shape is about to be used.
func valid(t *Tensor) *Tensor {
	if t.Device() == nil {
		check(t.Err())
	}
	return t
}

func (c *call) run() []Value {
	c.outputs = make([]Value, c.kernel.Outputs)
	if first := c.kernel.function(c); first != nil {
		c.set(0, first)
	}
	return c.outputs
}

// wants reports whether the node has an i'th output.
func (c *call) wants(i int) bool { return i < len(c.outputs) }

// set gives the i'th output, if the node has one.
func (c *call) set(i int, t *Tensor) {
	if !c.wants(i) {
		return
	}
	if c.kernel.Traits.Has(widens) && t.DType() == dtype.F32 && c.dtype(0).IsFloat() {
		t = c.as(t, c.dtype(0))
	}
	c.outputs[i] = Value{Tensor: valid(t)}
}

// give sets the first output to a value that need not be a tensor.
func (c *call) give(v Value) *Tensor {
	c.outputs[0] = v
	return nil
}

// has reports whether the i'th input is given.
func (c *call) has(i int) bool { return i < len(c.inputs) && !c.inputs[i].IsZero() }

// value returns an input that is a tensor or an array.
func (c *call) value(i int) Value {
	if !c.has(i) || c.inputs[i].Sequence != nil {
		refuse(tensor.ErrArgument, "input %d must be a tensor", i)
	}
	return c.inputs[i]
}

func (c *call) dtype(i int) dtype.DType { return c.value(i).DType() }

func (c *call) upload(v Value) *Tensor { return valid(v.ToDevice(c.Scope).Tensor) }

// raw returns the i'th input on the device, in its own dtype.
func (c *call) raw(i int) *Tensor { return c.upload(c.value(i)) }

// in returns the i'th input on the device, in the dtype that the operator's traits ask for.
func (c *call) in(i int) *Tensor {
	switch t := c.raw(i); {
	case t.DType() == dtype.I64 && c.int64As == dtype.I32:
		return c.toInt32(t)
	case t.DType() == dtype.I64 && c.int64As != 0:
		return c.as(t, c.int64As)
	case t.DType().IsFloat() && c.kernel.Traits.Has(widens):
		return c.wide(t)
	default:
		return t
	}
}

// optional is in for an input that may be left out, for which it returns nil.
func (c *call) optional(i int) *Tensor {
	if !c.has(i) {
		return nil
	}
	return c.in(i)
}

// all returns every input.
func (c *call) all() []*Tensor {
	all := make([]*Tensor, len(c.inputs))
	for i := range all {
		all[i] = c.in(i)
	}
	return all
}

// ranked is in for an input that must have between least and most axes.
func (c *call) ranked(i, least, most int) *Tensor {
	t := c.in(i)
	need(t.Rank() >= least, "input %d has shape %v, and needs at least %d axes", i, t.Shape(), least)
	need(t.Rank() <= most, "input %d has shape %v, and may have at most %d axes", i, t.Shape(), most)
	return t
}

// state returns an input of a given shape, or zeros if it is left out.
func (c *call) state(i int, dt dtype.DType, shape ...int) *Tensor {
	if !c.has(i) {
		return valid(c.Zeros(dt, shape...))
	}
	need(slices.Equal(c.value(i).Shape(), shape), "input %d has shape %v in place of %v", i, c.value(i).Shape(), shape)
	return c.in(i)
}

// lengths returns an input of integers as int32, with a late error unless each is between 0 and most.
func (c *call) lengths(i, most int) *Tensor {
	lengths := c.toInt32(c.raw(i))
	outside := c.Or(c.Less(lengths, c.Scalar(0)), c.Greater(lengths, c.Scalar(float64(most))))
	return c.failIf(lengths, outside, c.Cast(lengths, dtype.F32), "%.0f is not between 0 and %d", most)
}

// anyRank is the most axes that a tensor has.
const anyRank = layout.MaxRank

// host returns the i'th input as an array. Only an eager operator may ask for one that is
// not in its Host list, since that waits for the device.
func (c *call) host(i int) Value { return c.download(c.value(i)) }

func (c *call) download(v Value) Value {
	v, err := v.ToHost(Context(c.Scope))
	check(err)
	return v
}

// ints returns the elements of an input of integers, or nil if it is left out.
func (c *call) ints(i int) []int {
	if !c.has(i) {
		return nil
	}
	ints, ok := c.host(i).Ints()
	if !ok {
		refuse(tensor.ErrDType, "input %d must hold integers, not %v", i, c.dtype(i))
	}
	return append([]int{}, ints...)
}

// floats returns the elements of an input, or nil if it is left out.
func (c *call) floats(i int) []float64 {
	if !c.has(i) {
		return nil
	}
	a := c.host(i).Array
	floats, err := element.Decode[float64](a.DType, a.Data)
	check(err)
	return floats
}

// int returns the one element of an input, or a default if it is left out.
func (c *call) int(i, absent int) int { return single(c, i, c.ints(i), absent) }

// float is like int.
func (c *call) float(i int, absent float64) float64 { return single(c, i, c.floats(i), absent) }

func single[T any](c *call, i int, elements []T, absent T) T {
	if !c.has(i) {
		return absent
	}
	need(len(elements) == 1, "input %d must have one element, not shape %v", i, c.value(i).Shape())
	return elements[0]
}

// checkContext ends a run whose context has ended. Loops that a model bounds call it.
func (c *call) checkContext() { check(Context(c.Scope).Err()) }
