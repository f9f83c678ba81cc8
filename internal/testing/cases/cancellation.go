package cases

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Shader compilers simplify floats as if they were real numbers. Each case in
// this file is an identity of the reals that floats do not keep.

// An identity is an expression of two vectors that a compiler may simplify.
type identity struct {
	name       string
	x, y, want []float64
	f          func(s *ops.Scope, x, y *tensor.Tensor) *tensor.Tensor
}

func falseIdentities() []identity {
	type (
		S = *ops.Scope
		T = *tensor.Tensor
	)
	const justAboveOne = 1 + 0x1p-12 // its square needs one more bit than f32 has
	special, large := []float64{nan, inf, 0, 1}, []float64{1, 1, 1, 1e8}
	return []identity{
		{"x-x", special, large, []float64{nan, nan, 0, 0}, func(s S, x, _ T) T { return s.Sub(x, x) }},
		{"((y+x)-y)-x", special, large, []float64{nan, nan, 0, -1}, func(s S, x, y T) T { return s.Sub(s.Sub(s.Add(y, x), y), x) }},
		{"x+(-x)", special, large, []float64{nan, nan, 0, 0}, func(s S, x, _ T) T { return s.Add(x, s.Neg(x)) }},
		{"(x+y)-(y+x)", special, large, []float64{nan, nan, 0, 0}, func(s S, x, y T) T { return s.Sub(s.Add(x, y), s.Add(y, x)) }},
		{"x÷x", special, large, []float64{nan, nan, nan, 1}, func(s S, x, _ T) T { return s.Div(x, x) }},
		{"floor(x÷x)", special, large, []float64{nan, nan, nan, 1}, func(s S, x, _ T) T { return s.FloorDiv(x, x) }},
		{"x*0", special, large, []float64{nan, nan, 0, 0}, func(s S, x, _ T) T { return s.Mul(x, s.Scalar(0)) }},
		{"x*(y<y)", special, large, []float64{nan, nan, 0, 0}, func(s S, x, y T) T { return s.Mul(x, s.Cast(s.Less(y, y), x.DType())) }},
		{"x*(y>x)", special, large, []float64{nan, nan, 0, 1}, func(s S, x, y T) T { return s.Mul(x, s.Cast(s.Greater(y, x), x.DType())) }},
		{"x==x", special, large, []float64{0, 1, 1, 1}, func(s S, x, _ T) T { return s.Cast(s.Equal(x, x), x.DType()) }},
		{
			"(x*y)÷y", []float64{1, 1, 0x1p100, 3}, []float64{0, inf, 0x1p100, 2}, []float64{nan, nan, inf, 3},
			func(s S, x, y T) T { return s.Div(s.Mul(x, y), y) },
		},
		{
			"x*x+x*y", []float64{inf, 0x1p100, 0, 2}, []float64{-1, -0x1p100, 1, 3}, []float64{nan, nan, 0, 10},
			func(s S, x, y T) T { return s.Add(s.Mul(x, x), s.Mul(x, y)) },
		},
		{
			"x*x-y", []float64{justAboveOne, 0x1p64, 0, 2}, []float64{1 + 0x1p-11, 0x1p127, 1, 3}, []float64{0, inf, -1, 1},
			func(s S, x, y T) T { return s.Sub(s.Mul(x, x), y) },
		},
	}
}

// compiled runs f on x and y as a compiled program.
func (c *check) compiled(f func(s *ops.Scope, x, y *tensor.Tensor) *tensor.Tensor, x, y *tensor.Tensor) *tensor.Tensor {
	program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{f(s, in[0], in[1])}
	})
	defer program.Close()
	return program.Run(c.s, x, y)[0]
}

func cancellationHazards(t *table) {
	const f32 = dtype.F32
	four, all := []int{4}, falseIdentities()
	difference, roundTrip := all[0], all[1]
	for _, id := range all {
		t.add("Compile/keeps "+id.name, func(c *check) {
			c.equals(c.compiled(id.f, c.literal(f32, id.x...), c.literal(f32, id.y...)), f32, four, id.want...)
		})
	}
	for _, dt := range []dtype.DType{f32, dtype.F64, dtype.F16, dtype.BF16} {
		t.add("Sub/a tensor from itself/"+dt.String(), func(c *check) {
			x := c.literal(dt, difference.x...)
			c.equals(c.s.Sub(x, x), dt, four, difference.want...)
		})
	}
	t.add("Var/a mean that f32 cannot hold", func(c *check) {
		x := c.literal(f32, 1e7, 1e7+1, 1e7+1)
		want := func(v float64) expectation { return c.roughly(reference.New(f32, nil, v)) }
		want(2.0 / 9).from(c.s.Var(x))
		want(1.0 / 3).from(c.s.SampleVar(x))
		want(math.Sqrt2 / 3).from(c.s.Std(x))
		want(1 / math.Sqrt(3)).from(c.s.SampleStd(x))
		_, grads := c.s.Grad(tensors{x}, func(s *ops.Scope) *tensor.Tensor { return s.Var(x) })
		c.roughly(reference.Vector(f32, -4.0/9, 2.0/9, 2.0/9)).from(grads[0])
	})
	t.add("Compile/keeps the terms of an epilogue", func(c *check) {
		afterProduct := func(s *ops.Scope, x, y *tensor.Tensor) *tensor.Tensor {
			return roundTrip.f(s, x, s.MatMul(y.BroadcastTo(4, 2), s.Full(f32, 0.5, 2, 1)))
		}
		x, y := c.literal(f32, roundTrip.x...).View(4, 1), c.literal(f32, roundTrip.y...).View(4, 1)
		c.equals(c.compiled(afterProduct, x, y), f32, []int{4, 1}, roundTrip.want...)
	})
	t.add("Compile/keeps the terms of a sum", func(c *check) {
		const n = 1000
		sum := func(s *ops.Scope, x, y *tensor.Tensor) *tensor.Tensor { return s.Sum(s.Sub(s.Add(y, x), y)) }
		x, y := c.literal(f32, slices.Repeat([]float64{9}, n)...), c.literal(f32, slices.Repeat([]float64{1e8}, n)...)
		c.equals(c.compiled(sum, x, y), f32, nil, 8*n) // neighbours of 1e8 are 8 apart
	})
}
