package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/tensor"
)

// A chooser returns a number in [lo, hi]. The table draws from a case's seed,
// and the tests also draw from rapid, which shrinks what fails.
type chooser func(lo, hi int) int

// A property holds for any shapes and any chains of views.
type property struct {
	name string
	body func(*check, chooser)
}

var properties = []property{
	{"Contiguous", copyProperty},
	{"Sub", broadcastProperty},
	{"AddAssign", assignProperty},
	{"Sum", sumProperty},
	{"MatMul", matMulProperty},
	{"Conv2D", convProperty},
}

func propertyCases(t *table) {
	const seeds = 12
	for _, p := range properties {
		for seed := range seeds {
			t.add(name(p.name, "random views", seed), func(c *check) {
				p.body(c, func(lo, hi int) int { return lo + c.rng.IntN(hi-lo+1) })
			})
		}
	}
}

func oneOf[T any](choose chooser, options ...T) T { return options[choose(0, len(options)-1)] }

// shape favours the sizes at which kernels change their ways.
func (choose chooser) shape(maxRank int) []int {
	shape, room := make([]int, choose(0, maxRank)), 4000
	for i := range shape {
		shape[i] = min(oneOf(choose, 1, 2, 3, 4, 5, 7, 8, 12, 33, 64), room)
		room /= shape[i]
	}
	return shape
}

// A view is one call of a view method.
type view struct {
	method string
	args   []int
}

func apply[T viewable[T]](x T, v view) T {
	switch v.method {
	case "Transpose":
		return x.Transpose(v.args[0], v.args[1])
	case "Permute":
		return x.Permute(v.args...)
	case "Narrow":
		return x.Narrow(v.args[0], v.args[1], v.args[2])
	case "Slice":
		return x.Slice(v.args[0], v.args[1], v.args[2], v.args[3])
	case "Select":
		return x.Select(v.args[0], v.args[1])
	case "Squeeze":
		return x.Squeeze(v.args...)
	case "Unsqueeze":
		return x.Unsqueeze(v.args...)
	default:
		return x.BroadcastTo(v.args...)
	}
}

// view returns a view that a tensor of the given shape can take.
func (choose chooser) view(shape []int, writable bool) view {
	rank := len(shape)
	if rank == 0 {
		return view{"Unsqueeze", []int{0}}
	}
	axis := choose(-rank, rank-1)
	at := (axis + rank) % rank
	n := shape[at]
	switch kind := choose(0, 8); {
	case kind == 0:
		return view{"Transpose", []int{axis, choose(-rank, rank-1)}}
	case kind == 1:
		return view{"Permute", choose.permutation(rank)}
	case kind == 2:
		start := choose(0, n/2)
		return view{"Narrow", []int{axis, start, n - start - choose(0, n/4)}}
	case kind == 3 && n > 0:
		return view{"Select", []int{axis, choose(-n, n-1)}}
	case kind == 4 && n == 1:
		return view{"Squeeze", []int{axis}}
	case kind == 5 && rank < 8:
		return view{"Unsqueeze", []int{choose(-rank-1, rank)}}
	case kind == 6 && !writable && rank < 8:
		return view{"BroadcastTo", mapped(slices.Concat([]int{1}, shape), func(size int) int { return choose.stretched(size) })}
	}
	start, stop := oneOf(choose, math.MinInt, 0, 1, 1-n), oneOf(choose, math.MaxInt, n, n+3, -1)
	step := oneOf(choose, 1, 2, 3, -1, -2)
	if step < 0 {
		start, stop = stop, start
	}
	return view{"Slice", []int{axis, start, stop, step}}
}

func (choose chooser) stretched(size int) int {
	if size == 1 {
		return choose(1, 3)
	}
	return size
}

func (choose chooser) permutation(n int) []int {
	var order []int
	for i := range n {
		order = slices.Insert(order, choose(0, i), i)
	}
	return order
}

// viewed takes an operand through a random chain of views.
func (c *check) viewed(choose chooser, x operand, writable bool) operand {
	for range choose(1, 5) {
		v := choose.view(x.ref.Shape, writable)
		x.dev, x.ref, x.positions = apply[*tensor.Tensor](x.dev, v), apply(x.ref, v), apply(x.positions, v)
		x.buffer.description += fmt.Sprintf(" .%s%v", v.method, v.args)
	}
	return x
}

func (c *check) anyView(choose chooser, dt dtype.DType) operand {
	return c.viewed(choose, c.random(dense, dt, choose.shape(5)...), false)
}

// partner returns an input that broadcasts to the given shape.
func (c *check) partner(choose chooser, dt dtype.DType, shape []int) operand {
	shape = mapped(shape[choose(0, len(shape)):], func(size int) int { return oneOf(choose, size, size, 1) })
	return c.random(oneOf(choose, layouts...), dt, shape...)
}

func (choose chooser) dtype() dtype.DType {
	return oneOf(choose, dtype.F32, dtype.I32, dtype.F16, dtype.I8)
}

func copyProperty(c *check, choose chooser) {
	x := c.anyView(choose, choose.dtype())
	c.want(x.ref).from(x.dev)
	c.want(x.ref.View(len(x.ref.Data))).from(c.s.Reshape(x.dev, len(x.ref.Data)))
}

func broadcastProperty(c *check, choose chooser) {
	a := c.anyView(choose, choose.dtype())
	b := c.partner(choose, a.ref.DType, a.ref.Shape)
	c.want(reference.Sub.Of(a.ref, b.ref)).from(c.s.Sub(a.dev, b.dev))
}

func assignProperty(c *check, choose chooser) {
	dst := c.viewed(choose, c.destination(dense, c.ordinary(choose.dtype(), choose.shape(5)...)), true)
	src := c.partner(choose, dst.ref.DType, dst.ref.Shape)
	c.ok(c.s.AddAssign(dst.dev, src.dev))
	dst.becomes(reference.Add.Of(dst.ref, src.ref))
}

func sumProperty(c *check, choose chooser) {
	x := c.anyView(choose, choose.dtype())
	rank := len(x.ref.Shape)
	axes := choose.permutation(rank)[:choose(0, rank)]
	c.detail = fmt.Sprint("axes ", axes)
	c.want(reference.Sum(x.ref, axes...)).from(c.s.Sum(x.dev, axes...))
}

func matMulProperty(c *check, choose chooser) {
	a := c.anyView(choose, dtype.F32)
	if len(a.ref.Shape) == 0 {
		a.dev, a.ref = a.dev.Unsqueeze(0), a.ref.Unsqueeze(0)
	}
	batch := a.ref.Shape[:max(len(a.ref.Shape)-2, 0)]
	shape := slices.Concat(batch[choose(0, len(batch)):], []int{a.ref.Dim(-1), choose(1, 40)})
	matMulCase(c, a, c.random(oneOf(choose, layouts...), dtype.F32, shape...))
}

func convProperty(c *check, choose chooser) {
	v := conv{layout: oneOf(choose, layouts...), batch: choose(1, 2), groups: choose(1, 3)}
	v.inputs, v.outputs = v.groups*oneOf(choose, 1, 3, 4), v.groups*oneOf(choose, 1, 2, 5)
	for axis := range 2 {
		v.Stride[axis], v.Dilation[axis], v.taps[axis] = choose(1, 3), choose(1, 2), choose(1, 3)
		v.Padding[axis], v.image[axis] = [2]int{choose(0, 2), choose(0, 2)}, choose(5, 14)
	}
	c.detail = fmt.Sprintf("%+v", v.Window)
	v.call(c)
}
