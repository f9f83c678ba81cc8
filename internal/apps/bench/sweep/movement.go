package sweep

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// creationRows read no more of their first operand than its dtype and shape.
func creationRows() (t table) {
	type maker func(s *ops.Scope, d dtype.DType) *tensor.Tensor
	add := func(op, formula string, dtypes []dtype.DType, f maker) {
		t.add(op, formula, func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor { return f(s, x[0].DType()) }, on(dtypes, flat))
	}
	add("Zeros", "np.zeros(a.size, a.dtype)", f32, func(s *ops.Scope, d dtype.DType) *tensor.Tensor { return s.Zeros(d, million) })
	add("Ones", "np.ones(a.size, a.dtype)", f32, func(s *ops.Scope, d dtype.DType) *tensor.Tensor { return s.Ones(d, million) })
	add("Full", "np.full(a.size, 7, a.dtype)", slices.Concat(floats, u8), func(s *ops.Scope, d dtype.DType) *tensor.Tensor {
		return s.Full(d, 7, million)
	})
	add("Eye", "np.eye(1000, dtype=a.dtype)", f32, func(s *ops.Scope, d dtype.DType) *tensor.Tensor { return s.Eye(d, side, side) })
	add("Arange", "np.arange(a.size, dtype=a.dtype)", signed, func(s *ops.Scope, d dtype.DType) *tensor.Tensor {
		return s.Arange(d, 0, million, 1)
	})
	add("Linspace", "np.linspace(0, 1, a.size, dtype=a.dtype)", floats, func(s *ops.Scope, d dtype.DType) *tensor.Tensor {
		return s.Linspace(d, 0, 1, million)
	})
	t.addMethod("ZerosLike", "np.zeros_like(a)", nil, on(f32, long))
	t.addMethod("OnesLike", "np.ones_like(a)", nil, on(f32, long))
	t.add("FullLike", "np.full_like(a, 7)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor { return s.FullLike(x[0], 7) }, on(f32, long))

	addRandom := func(op, formula string, from distribution, dtypes []dtype.DType, f maker) {
		add(op, formula, dtypes, f)
		for i := range dtypes {
			t[len(t)-1-i].random = &from
		}
	}
	const uniformFormula, normalFormula = "rng.random(a.size, a.dtype)", "rng.standard_normal(a.size, a.dtype)"
	uniform, normal := distribution{mean: 0.5, deviation: 1 / math.Sqrt(12)}, distribution{mean: 0, deviation: 1}
	addRandom("Uniform", uniformFormula, uniform, floats, func(s *ops.Scope, d dtype.DType) *tensor.Tensor { return s.Uniform(d, 1, million) })
	addRandom("Normal", normalFormula, normal, floats, func(s *ops.Scope, d dtype.DType) *tensor.Tensor { return s.Normal(d, 1, million) })
	addRandom("UniformFrom", uniformFormula, uniform, f32, func(s *ops.Scope, d dtype.DType) *tensor.Tensor {
		return s.UniformFrom(d, s.Ones(dtype.I32), million)
	})
	addRandom("NormalFrom", normalFormula, normal, f32, func(s *ops.Scope, d dtype.DType) *tensor.Tensor {
		return s.NormalFrom(d, s.Ones(dtype.I32), million)
	})
	return t
}

// rearrangingRows all move their elements. Where either library could answer
// with a view, the operand is transposed, or the formula copies.
func rearrangingRows() (t table) {
	turned := long.transposed()
	t.addMethod("Contiguous", "np.ascontiguousarray(a)", nil,
		on(slices.Concat(floats, f16, u8), turned), on(f32, short.transposed()), on(f32, array(4, million/4).transposed()))
	t.addMethod("Reshape", "a.reshape(-1, 4)", []int{-1, 4}, on(f32, turned))
	t.addMethod("Flatten", "a.flatten()", []int{0, -1}, on(f32, turned))
	for _, axis := range []int{0, -1} {
		t.addAlong(axis, "Flip", "np.flip(a, AXIS).copy()", on(f32, long), on(f32, short))
		t.addAlong(axis, "Concat", "np.concatenate((a, b), AXIS)", on(f32, long, long), on(f32, short, short))
		t.addAlong(axis, "Stack", "np.stack((a, b), AXIS)", on(f32, long, long))
	}
	t.add("Split axis=-1", "[x.copy() for x in np.split(a, 2, -1)][1]", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		half := x[0].Dim(-1) / 2
		return s.Split(x[0], -1, half, half)[1]
	}, on(f32, long), on(f32, short))
	t.add("Pad", "np.pad(a, 1)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.Pad(x[0], 0, [2]int{1, 1}, [2]int{1, 1})
	}, on(f32, long), on(f32, short))
	for mode, name := range []string{ops.PadEdge: "edge", ops.PadReflect: "reflect", ops.PadWrap: "wrap"} {
		t.add("PadWith "+name, "np.pad(a, 2, '"+name+"')", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
			return s.PadWith(x[0], ops.PadMode(mode), [2]int{2, 2}, [2]int{2, 2})
		}, on(f32, long))
	}
	t.addMethod("Roll axis=-1", "np.roll(a, 3, -1)", []int{-1, 3}, on(f32, long), on(f32, short))
	t.add("Diagonal", "a.diagonal(0, 1, 2).copy()", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.Diagonal(x[0], 0, 1, 2)
	}, on(f32, array(10000, 10, 10)))
	t.add("Bitcast", "np.ascontiguousarray(a).view(np.int32)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.Bitcast(x[0], dtype.I32)
	}, on(u8, turned))
	t.addMethod("Repeat counts=2,2", "np.tile(a, (2, 2))", []int{2, 2}, on(f32, array(side/2, side/2)), on(f32, array(million/16, 4)))
	t.addMethod("RepeatInterleave axis=0", "np.repeat(a, 4, 0)", []int{0, 4}, on(f32, array(side/2, side/2)))
	t.addMethod("RepeatInterleave axis=-1", "np.repeat(a, 4, -1)", []int{-1, 4}, on(f32, array(side/2, side/2)))
	t.addMethod("Tril", "np.tril(a)", []int{0}, on(f32, long))
	t.addMethod("Triu", "np.triu(a)", []int{0}, on(f32, long))
	return t
}

func indexingRows() (t table) {
	lines, shortRows := array(side), array(million/4)
	t.addAlong(0, "IndexSelect", "np.take(a, b, AXIS)", on(slices.Concat(floats, u8), flat, flat.indices(million)),
		on(f32, array(256), flat.indices(256)), on(f32, long, lines.indices(side)), on(f32, short, shortRows.indices(million/4)))
	t.addAlong(-1, "IndexSelect", "np.take(a, b, AXIS)", on(f32, long, lines.indices(side)), on(f32, short, array(4).indices(4)))
	for _, axis := range []int{0, -1} {
		t.addAlong(axis, "Gather", "np.take_along_axis(a, b, AXIS)", on(f32, long, long.indices(side)))
		t.addAlong(axis, "ScatterAdd", "torch.scatter_add(a, AXIS, b, c)", on(f32, long, long.indices(side), long))
	}
	t.addAlong(-1, "Gather", "np.take_along_axis(a, b, AXIS)", on(f32, short, array(million/4, 1).indices(4)))
	t.addAlong(-1, "Scatter", "scatter(a, b, c)", on(f32, long, long.permutation(side), long), on(f32, flat, flat.permutation(million), flat))
	t.addAlong(0, "ScatterAdd", "scatter_add(a, b, c)", on(slices.Concat(floats, i32), lines, flat.indices(side), flat))
	t.add("IndexAssign axis=0", "assign(a, b, c)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		_ = s.IndexAssign(x[0], 0, x[1], x[2]) // the destination carries any error
		return x[0]
	}, on(f32, flat, flat.permutation(million), flat), on(f32, long, lines.permutation(side), long),
		on(f32, short, shortRows.permutation(million/4), short))

	anywhere := flat.indices(side)
	t.add("Index", "a[b, c]", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.Index(x[0], x[1:]...)
	}, on(f32, long, anywhere, anywhere))
	t.add("IndexPut", "torch.index_put(a, (c, d), b)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.IndexPut(x[0], x[1], x[2:]...)
	}, on(f32, long, long, array(side, 1).permutation(side), long.permutation(side)))
	t.add("IndexAdd", "torch.index_put(a, (c, d), b, accumulate=True)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.IndexAdd(x[0], x[1], x[2:]...)
	}, on(f32, long, flat, anywhere, anywhere))
	t.addMethod("NonZero", "np.argwhere(a)", nil, on(bools, flat), on(bools, long))
	t.addMethod("MaskSelect", "a[b]", nil, on(f32, long, long.as(dtype.Bool)), on(f32, long, lines.as(dtype.Bool)))
	return t
}
