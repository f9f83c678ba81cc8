package cases

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// indices returns random positions on an axis of size n, negative ones too if dt has them.
func (c *check) indices(dt dtype.DType, n int, shape ...int) operand {
	lowest, _ := reference.Range(dt)
	return c.input(anyhow, c.between(dt, max(lowest, -float64(n)), float64(n), shape...))
}

// distinctIndices is like indices, but none repeats along the axis.
func (c *check) distinctIndices(n, axis int, shape ...int) operand {
	full := append([]int(nil), shape...)
	full[axis] = n
	order := reference.ArgSort(c.between(dtype.F64, 0, 1, full...), axis, false).Narrow(axis, 0, shape[axis])
	for i := range order.Data {
		order.Data[i] -= float64(n * c.rng.IntN(2))
	}
	return c.input(anyhow, order)
}

func gatherCases(t *table) {
	for _, dt := range eachSize {
		for axis, shape := range [][]int{{7, 9, 12}, {5, 4, 12}, {5, 9, 31}} {
			t.add(name("Gather", dt, fmt.Sprint("axis ", axis)), func(c *check) {
				c.everywhere = true
				x := c.edgy(anyhow, dt, 5, 9, 12)
				index := c.indices(dtype.I32, x.ref.Dim(axis), shape...)
				c.want(reference.Gather(x.ref, axis, index.ref)).from(c.s.Gather(x.dev, axis, index.dev))
			})
			t.add(name("IndexSelect", dt, fmt.Sprint("axis ", axis)), func(c *check) {
				c.everywhere = true
				selectCase(c, c.edgy(anyhow, dt, 5, 9, 12), axis, dtype.I32, 2, 7)
			})
		}
	}
	for _, dt := range integers {
		t.add(name("IndexSelect", fmt.Sprint(dt, " indices")), func(c *check) {
			c.everywhere = true
			selectCase(c, c.random(dense, dtype.F32, 101, 8), 0, dt, 33)
		})
	}
	t.add("IndexSelect/embedding", func(c *check) { selectCase(c, c.random(bare, dtype.F32, 1009, 96), 0, dtype.I32, 3, 41) })
	t.add("IndexSelect/long axis", func(c *check) { selectCase(c, c.random(reversed, dtype.F16, 70001), 0, dtype.I32, 2003) })
	t.add("IndexSelect/scalar", func(c *check) { selectCase(c, c.random(dense, dtype.F32, 4, 5), -1, dtype.I32) })
	t.add("IndexSelect/empty", func(c *check) { selectCase(c, c.random(dense, dtype.F32, 4, 5), 0, dtype.I32, 0) })
	t.add("Gather/out of range", outOfRangeCase)
}

func selectCase(c *check, x operand, axis int, dt dtype.DType, shape ...int) {
	index := c.indices(dt, x.ref.Dim(axis), shape...)
	c.want(reference.IndexSelect(x.ref, axis, index.ref)).from(c.s.IndexSelect(x.dev, axis, index.dev))
}

// outOfRangeCase includes indices that would be in range if cut to an i32.
func outOfRangeCase(c *check) {
	c.everywhere = true
	x, src := c.random(dense, dtype.F32, 5), c.random(dense, dtype.F32, 2)
	for _, index := range []*tensor.Tensor{
		ops.FromSlice(c.s, []int32{0, 5}),
		ops.FromSlice(c.s, []int32{-6, 0}),
		ops.FromSlice(c.s, []uint32{0, 1<<32 - 1}),
		ops.FromSlice(c.s, []int64{1<<32 + 1, 0}),
	} {
		c.detail = fmt.Sprint(index.DType(), " indices")
		c.refuses(c.s.Gather(x.dev, 0, index), tensor.ErrIndex)
		c.refuses(c.s.Neg(c.s.IndexSelect(x.dev, 0, index)), tensor.ErrIndex)
		c.refuses(c.s.Scatter(x.dev, 0, index, src.dev), tensor.ErrIndex)
		c.refuses(c.s.ScatterAdd(x.dev, 0, index, src.dev), tensor.ErrIndex)
	}
}

func scatterCases(t *table) {
	for _, dt := range eachSize {
		for axis, shape := range [][]int{{3, 9, 12}, {5, 4, 12}, {5, 9, 12}} {
			t.add(name("Scatter", dt, fmt.Sprint("axis ", axis)), func(c *check) {
				c.everywhere = true
				x, src := c.random(anyhow, dt, 5, 9, 12), c.edgy(anyhow, dt, shape...)
				index := c.distinctIndices(x.ref.Dim(axis), axis, shape...)
				c.want(reference.Scatter(x.ref, axis, index.ref, src.ref)).from(c.s.Scatter(x.dev, axis, index.dev, src.dev))
			})
		}
		t.add(name("IndexAssign", dt), func(c *check) {
			c.everywhere = true
			cache, src := c.destination(anyhow, c.ordinary(dt, 3, 301, 13)), c.edgy(anyhow, dt, 3, 5, 13)
			index := c.distinctIndices(301, 0, 5)
			c.ok(c.s.IndexAssign(cache.dev, 1, index.dev, src.dev))
			cache.becomes(reference.Scatter(cache.ref, 1, index.ref.View(5, 1).BroadcastTo(3, 5, 13), src.ref))
		})
	}
	for _, dt := range []dtype.DType{dtype.F16, dtype.BF16} {
		for _, shape := range [][]int{{3, 5, 13}, {3, 1, 64}} {
			t.add(name("IndexAssign", dt, "from f32", shape), func(c *check) {
				c.everywhere = true
				cache, src := c.destination(anyhow, c.ordinary(dt, 3, 31, shape[2])), c.edgy(anyhow, dtype.F32, shape...)
				index := c.distinctIndices(31, 0, shape[1])
				c.ok(c.s.IndexAssign(cache.dev, 1, index.dev, src.dev))
				cache.becomes(reference.Scatter(cache.ref, 1, index.ref.View(shape[1], 1).BroadcastTo(shape...), reference.Cast(src.ref, dt)))
			})
		}
	}
	for _, dt := range numbers {
		t.add(name("ScatterAdd", dt), func(c *check) { scatterAddCase(c, dt, 1, []int{3, 5, 12}, []int{3, 17, 12}) })
	}
	t.add("ScatterAdd/few bins", func(c *check) { scatterAddCase(c, dtype.F32, 0, []int{3}, []int{9001}) })
	t.add("ScatterAdd/many bins", func(c *check) { scatterAddCase(c, dtype.I32, 0, []int{50021}, []int{70001}) })
	t.add("ScatterAdd/empty", func(c *check) { scatterAddCase(c, dtype.F32, 0, []int{3}, []int{0}) })
	t.add("Scatter/one winner", oneWinnerCase)
}

func scatterAddCase(c *check, dt dtype.DType, axis int, shape, srcShape []int) {
	x, src, index := c.random(anyhow, dt, shape...), c.random(anyhow, dt, srcShape...), c.indices(dtype.I32, shape[axis], srcShape...)
	c.want(reference.ScatterAdd(x.ref, axis, index.ref, src.ref)).from(c.s.ScatterAdd(x.dev, axis, index.dev, src.dev))
}

// oneWinnerCase races writes of two words each, which must not end up mixed.
func oneWinnerCase(c *check) {
	c.everywhere = true
	const n, bothWords = 4096, 1<<32 + 1
	src := make([]int64, n)
	for i := range src {
		src[i] = int64(i+1) * bothWords
	}
	out := c.s.Scatter(ops.FromSlice(c.s, []int64{0}), 0, c.s.Zeros(dtype.I32, n), ops.FromSlice(c.s, src))
	if got, err := tensor.Read[int64](c.ctx, out); c.ok(err) {
		c.require(got[0] > 0 && got[0]%bothWords == 0, "got %#x, which is none of the values written", got[0])
	}
}

func sortCases(t *table) {
	for _, op := range []struct {
		name   string
		body   func(c *check, x operand, axis int)
		dtypes []dtype.DType
	}{
		{"ArgSort", argSortCase, allDTypes},
		{"Sort", sortCase, []dtype.DType{dtype.F32, dtype.F16, dtype.I32}},
		{"ArgSortDescending", argSortDescendingCase, []dtype.DType{dtype.F32, dtype.U8}},
		{"SortDescending", sortDescendingCase, []dtype.DType{dtype.F32, dtype.F16, dtype.I32}},
		{"TopK", topKCase, []dtype.DType{dtype.F32, dtype.F64, dtype.BF16, dtype.I32, dtype.U8}},
	} {
		for _, dt := range op.dtypes {
			t.add(name(op.name, dt), func(c *check) { op.body(c, c.edgy(anyhow, dt, 3, 2, 75), -1) })
		}
		// A hundred distinct values leave many equals, whose order has to be kept.
		for _, shape := range [][]int{{1, 5}, {7, 300}, {256, 2}, {1025, 2}, {20011, 1}, {4, 0}} {
			t.add(name(op.name, shape), func(c *check) {
				op.body(c, c.input(transposed, reference.Cast(c.between(dtype.I32, -50, 50, shape...), dtype.F32)), 0)
			})
		}
	}
}

func argSortCase(c *check, x operand, axis int) {
	c.want(reference.ArgSort(x.ref, axis, false)).from(c.s.ArgSort(x.dev, axis))
}

func sortCase(c *check, x operand, axis int) {
	c.want(reference.Gather(x.ref, axis, reference.ArgSort(x.ref, axis, false))).from(c.s.Sort(x.dev, axis))
}

func argSortDescendingCase(c *check, x operand, axis int) {
	c.want(reference.ArgSort(x.ref, axis, true)).from(c.s.ArgSortDescending(x.dev, axis))
}

func sortDescendingCase(c *check, x operand, axis int) {
	c.want(reference.Gather(x.ref, axis, reference.ArgSort(x.ref, axis, true))).from(c.s.SortDescending(x.dev, axis))
}

func topKCase(c *check, x operand, axis int) {
	n, order := x.ref.Dim(axis), reference.ArgSort(x.ref, axis, true)
	for _, k := range []int{1, min(5, n), n / 2, n} {
		c.detail = fmt.Sprint("k = ", k)
		best := order.Narrow(axis, 0, k)
		wantValues, wantIndices := c.want(reference.Gather(x.ref, axis, best)), c.want(best)
		values, indices := c.s.TopK(x.dev, k, axis)
		wantIndices.from(indices)
		wantValues.from(values)
	}
}
