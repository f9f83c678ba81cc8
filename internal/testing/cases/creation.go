package cases

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func creationCases(t *table) {
	for _, dt := range allDTypes {
		t.add(name("Zeros", dt), func(c *check) {
			for _, shape := range [][]int{{}, {0, 3}, {7, 131}} {
				c.want(reference.New(dt, shape, 0)).from(c.s.Zeros(dt, shape...))
			}
		})
		t.add(name("Ones", dt), func(c *check) { c.want(reference.New(dt, []int{7, 131}, 1)).from(c.s.Ones(dt, 7, 131)) })
		t.add(name("Full", dt), func(c *check) {
			for _, v := range edges(dt) {
				c.want(reference.New(dt, []int{7, 5}, v)).from(c.s.Full(dt, v, 7, 5))
			}
		})
	}
	for _, dt := range eachSize {
		like := func(op string, v float64, call func(*ops.Scope, *tensor.Tensor) *tensor.Tensor) {
			t.add(name(op, dt), func(c *check) {
				c.want(reference.New(dt, []int{7, 131}, v)).from(call(c.s, c.random(broadcast, dt, 7, 131).dev))
			})
		}
		like("ZerosLike", 0, (*ops.Scope).ZerosLike)
		like("OnesLike", 1, (*ops.Scope).OnesLike)
		like("FullLike", 7, func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.FullLike(x, 7) })
		t.add(name("Eye", dt), func(c *check) {
			for _, shape := range [][]int{{5, 9}, {67, 3}, {0, 2}} {
				c.want(reference.Band(reference.New(dt, shape, 1), 0, 0)).from(c.s.Eye(dt, shape[0], shape[1]))
			}
		})
	}
	for _, dt := range numbers {
		t.add(name("Arange", dt), func(c *check) { c.want(progression(dt, 100, -3, 33)).from(c.s.Arange(dt, 100, 1, -3)) })
	}
	for _, dt := range floats {
		t.add(name("Linspace", dt), func(c *check) { c.want(progression(dt, -3, 0x1p-7, 1025)).from(c.s.Linspace(dt, -3, 5, 1025)) })
	}
	t.add("Eye/large", func(c *check) {
		for _, shape := range [][]int{{64, 64}, {70, 131}, {131, 70}} {
			for _, dt := range []dtype.DType{dtype.F32, dtype.Bool} {
				c.want(reference.Band(reference.New(dt, shape, 1), 0, 0)).from(c.s.Eye(dt, shape[0], shape[1]))
			}
		}
	})
	t.add("Arange/long", func(c *check) {
		for _, dt := range []dtype.DType{dtype.F32, dtype.I32, dtype.U32} {
			c.want(progression(dt, 6000, -3, 2000)).from(c.s.Arange(dt, 6000, 1, -3))
		}
		for _, dt := range []dtype.DType{dtype.F32, dtype.BF16} {
			c.want(progression(dt, -50001, 37, 2000)).from(c.s.Arange(dt, -50001, -50001+37*2000, 37))
		}
		c.want(progression(dtype.U32, 1<<31-5, 1<<20, 1500)).from(c.s.Arange(dtype.U32, 1<<31-5, 1<<31-5+1500<<20, 1<<20))
		c.want(progression(dtype.I32, -1<<31, 1<<21, 2048)).from(c.s.Arange(dtype.I32, -1<<31, 1<<31, 1<<21))
	})
	t.add("Arange/past 24 bits", func(c *check) {
		c.want(progression(dtype.I32, 1<<30+1, 7, 1000)).from(c.s.Arange(dtype.I32, 1<<30+1, 1<<30+7001, 7))
	})
}

func progression(dt dtype.DType, start, step float64, n int) *reference.Array {
	return reference.Generate(dt, []int{n}, func(i []int) float64 { return start + float64(i[0])*step })
}

// randomCases pin the streams, which are the same on every device.
func randomCases(t *table) {
	const seed = 0xfeed_0123_8000_4567
	for _, dt := range floats {
		t.add(name("Uniform", dt), func(c *check) { c.want(reference.Uniform(dt, seed, 7, 1031)).from(c.s.Uniform(dt, seed, 7, 1031)) })
		t.add(name("Normal", dt), func(c *check) { c.want(reference.Normal(dt, seed, 7, 1031)).from(c.s.Normal(dt, seed, 7, 1031)) })
	}
	for _, o := range []struct {
		name string
		op   func(*ops.Scope, dtype.DType, *tensor.Tensor, ...int) *tensor.Tensor
		ref  func(dtype.DType, uint64, ...int) *reference.Array
	}{
		{"UniformFrom", (*ops.Scope).UniformFrom, reference.Uniform},
		{"NormalFrom", (*ops.Scope).NormalFrom, reference.Normal},
	} {
		draw := func(c *check, seed *tensor.Tensor, value int64) {
			c.everywhere = true
			c.want(o.ref(dtype.F32, uint64(value), 3, 43)).from(o.op(c.s, dtype.F32, seed, 3, 43))
		}
		t.add(name(o.name, "i64 seed"), func(c *check) {
			const value = seed - 1<<64 // with more bits than a float64 holds
			draw(c, ops.FromSlice(c.s, []int64{0, value}).Narrow(0, 1, 1), value)
		})
		t.add(name(o.name, "narrower seeds"), func(c *check) {
			draw(c, ops.FromSlice(c.s, []int32{-7}, 1, 1), -7)
			draw(c, ops.FromSlice(c.s, []uint32{1<<32 - 7}), 1<<32-7)
			draw(c, ops.FromSlice(c.s, []int8{1, -7}).Select(0, 1), -7)
		})
		t.add(name(o.name, "Scalar seed"), func(c *check) { draw(c, c.s.Scalar(1<<50+1), 1<<50+1) })
		t.add(name(o.name, "bad seeds"), func(c *check) {
			for seed, cause := range map[*tensor.Tensor]error{
				c.s.Ones(dtype.I32, 2): tensor.ErrShape,
				c.s.Ones(dtype.I32, 0): tensor.ErrShape,
				c.s.Ones(dtype.F32):    tensor.ErrDType,
				c.s.Ones(dtype.Bool):   tensor.ErrDType,
				c.s.Scalar(0.5):        tensor.ErrDType,
			} {
				c.refuses(o.op(c.s, dtype.F32, seed, 2), cause)
			}
		})
	}
}
