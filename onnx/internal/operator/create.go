package operator

import (
	"cmp"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/onnx/internal/wire"
	"github.com/weftgpu/weft/tensor"
)

func creationRows() map[string]row {
	return map[string]row{
		"Constant":        {build: constant},
		"ConstantOfShape": {since: 9, in: arity{1, 1}, host: []int{0}, build: constantOfShape},
		"EyeLike":         {since: 9, in: arity{1, 1}, build: eyeLike},
		"OneHot":          {since: 9, in: arity{3, 3}, host: []int{1}, build: oneHot},
		"Range":           {since: 11, in: arity{3, 3}, host: []int{0, 1, 2}, build: arange},

		"BlackmanWindow": cosineWindow(func(*node) []float64 { return []float64{0.42, -0.5, 0.08} }),
		"HannWindow":     cosineWindow(func(*node) []float64 { return []float64{0.5, -0.5} }),
		"HammingWindow": cosineWindow(func(n *node) []float64 {
			if n.opset < 29 {
				return []float64{25.0 / 46, -21.0 / 46}
			}
			return []float64{n.float("alpha", 0.54), -n.float("beta", 0.46)}
		}),
	}
}

func constant(n *node) function {
	stored := func(t wire.ElementType, v Value) *wire.Tensor {
		return &wire.Tensor{Type: t, Shape: v.Array.Shape, Data: v.Array.Data}
	}
	float32s := func(floats []float64, shape ...int) Value {
		return arrayOf(mapped(floats, func(v float64) float32 { return float32(v) }), shape...)
	}
	if len(n.Attributes) != 1 {
		n.malformed("it needs one attribute, not %d", len(n.Attributes))
		return nil
	}
	switch name := n.Attributes[0].Name; name {
	case "value":
		n.kernel.Constant = n.tensor(name)
	case "value_float":
		n.kernel.Constant = stored(wire.Float, float32s([]float64{n.float(name, 0)}))
	case "value_floats":
		n.kernel.Constant = stored(wire.Float, float32s(n.floats(name), len(n.floats(name))))
	case "value_int":
		n.kernel.Constant = stored(wire.Int64, int64s([]int{n.int(name, 0)}))
	case "value_ints":
		n.kernel.Constant = stored(wire.Int64, int64s(n.ints(name), len(n.ints(name))))
	default:
		return nil
	}
	if n.kernel.Constant == nil {
		n.malformed("its value is missing")
	}
	return nil
}

func constantOfShape(n *node) function {
	value := arrayOf([]float32{0})
	switch t := n.tensor("value"); {
	case t == nil:
	case t.Type.DType() == 0:
		n.lacks("a %v value", t.Type)
	case len(t.Data) != t.Type.DType().Size():
		n.malformed("its value must be one element, in the model's own file")
	default:
		value = Value{Array: &Array{DType: t.Type.DType(), Data: t.Data}}
	}
	return func(c *call) *Tensor { return c.fill(value, c.ints(0)...) }
}

// fill returns a tensor whose elements all equal the one of an array.
func (c *call) fill(value Value, shape ...int) *Tensor {
	if number, ok := value.Number(); ok {
		return c.Full(value.DType(), number, shape...)
	}
	return c.Contiguous(c.reshape(c.upload(value)).BroadcastTo(shape...))
}

func eyeLike(n *node) function {
	dt, k := n.dtype("dtype", 0), n.int("k", 0)
	return func(c *call) *Tensor {
		x := c.ranked(0, 2, 2)
		return c.Cast(c.Tril(c.Triu(c.Ones(dtype.I32, x.Shape()...), k), k), cmp.Or(dt, x.DType()))
	}
}

func oneHot(n *node) function {
	axis, wraps := n.int("axis", -1), n.opset >= 11
	return func(c *call) *Tensor {
		depth, values := int(c.float(1, 0)), c.in(2)
		need(0 < depth && depth <= maxExtent, "the depth is %d", depth)
		need(values.Len() == 2, "the values must be two, not of shape %v", values.Shape())
		// A label that is out of range matches no class. By way of a float, one beyond int32 stays so.
		labels := c.in(0)
		labels = c.Where(c.Less(c.Abs(c.Cast(labels, dtype.F32)), c.Scalar(2*maxExtent)), c.Cast(labels, dtype.I32), c.Scalar(float64(depth)))
		if wraps {
			labels = c.Where(c.Less(labels, c.Scalar(0)), c.plus(labels, float64(depth)), labels)
		}
		rank := valid(labels).Rank() + 1
		axis := axisOf(axis, rank)
		isHot := c.Equal(labels.Unsqueeze(axis), c.positions(alongAxis(depth, axis, rank)...))
		values = c.reshape(values, 2)
		return c.Where(isHot, values.Select(0, 1), values.Select(0, 0))
	}
}

func arange(n *node) function {
	stash := n.stashType()
	return func(c *call) *Tensor {
		dt := c.dtype(0)
		if !dt.IsFloat() {
			return c.as(c.integerRange(c.int(0, 0), c.int(1, 0), c.int(2, 0)), dt)
		}
		start, limit, delta := c.float(0, 0), c.float(1, 0), c.float(2, 0)
		count := max(math.Ceil((limit-start)/delta), 0)
		if delta == 0 || !(count <= math.MaxInt32) {
			refuse(tensor.ErrArgument, "there is no range from %v to %v by %v", start, limit, delta)
		}
		steps := c.Cast(c.positions(int(count)), ir.Wide(dt))
		return c.as(c.stashed(steps, stash, func(steps *Tensor) *Tensor { return c.plus(c.times(steps, delta), start) }), dt)
	}
}

// integerRange returns int32s if they hold the range, so that it works on every device.
func (c *call) integerRange(start, limit, delta int) *Tensor {
	if delta == 0 {
		refuse(tensor.ErrArgument, "the step is 0")
	}
	var count uint // unsigned, since a distance may not fit an int
	switch {
	case delta > 0 && limit > start:
		count = (uint(limit-start)-1)/uint(delta) + 1
	case delta < 0 && limit < start:
		count = (uint(start-limit)-1)/uint(-delta) + 1
	}
	need(count <= math.MaxInt32, "a range of %d elements is too long", count)
	steps := c.positions(int(count))
	if fits := func(n int) bool { return element.Holds(dtype.I32, float64(n)) }; fits(start) && fits(limit) && fits(delta) {
		return c.plus(c.times(steps, float64(delta)), float64(start))
	}
	return c.Add(c.Mul(c.Cast(steps, dtype.I64), c.upload(int64s([]int{delta}))), c.upload(int64s([]int{start})))
}

// cosineWindow returns the row of a window that is a sum of cosines, with given coefficients.
func cosineWindow(coefficientsOf func(*node) []float64) row {
	return row{since: 17, in: arity{1, 1}, host: []int{0}, build: func(n *node) function {
		coefficients, periodic, dt := coefficientsOf(n), n.flagOn("periodic"), n.dtype("output_datatype", dtype.F32)
		return func(c *call) *Tensor {
			const longest = 1 << 24
			size := c.int(0, 0)
			need(0 <= size && size <= longest, "the size %d is not between 0 and %d", size, longest)
			period := float64(size)
			if !periodic {
				period--
			}
			window := make([]float64, size)
			for i := range window {
				for k, coefficient := range coefficients {
					window[i] += coefficient * math.Cos(2*math.Pi*float64(k*i)/period)
				}
			}
			return c.uploadFloats(window, dt, size)
		}
	}}
}

// uploadFloats returns values as a tensor of any dtype. It asks the device for f64 only if that is the one.
func (c *call) uploadFloats(values []float64, dt dtype.DType, shape ...int) *Tensor {
	if dt == dtype.F64 {
		return c.upload(arrayOf(values, shape...))
	}
	return c.as(c.upload(arrayOf(mapped(values, func(v float64) float32 { return float32(v) }), shape...)), dt)
}
