package cases

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// indexShapes are those of indices into the first axes of an array [5, 9, 12].
var indexShapes = [][][]int{{{4, 1}, {7}}, {{6}}, {{3, 1, 1}, {2, 1}, {5}}, {{}, {}}, {{2, 0}, {1}}, {{3001}, {3001}, {3001}}}

// eachIndexing runs a body with indices of each of indexShapes, and of mixed dtypes.
func (c *check) eachIndexing(body func(refs []*reference.Array, indices tensors)) {
	for _, shapes := range indexShapes {
		c.detail = fmt.Sprint("indices ", shapes)
		var indices []operand
		for axis, shape := range shapes {
			indices = append(indices, c.indices([]dtype.DType{dtype.I64, dtype.I32, dtype.U8}[axis], []int{5, 9, 12}[axis], shape...))
		}
		body(unzip(indices))
	}
}

func indexAxesCases(t *table) {
	for _, dt := range eachSize {
		t.add(name("Index", dt), func(c *check) {
			c.everywhere = true
			x := c.edgy(anyhow, dt, 5, 9, 12)
			c.eachIndexing(func(refs []*reference.Array, indices tensors) {
				c.want(reference.Index(x.ref, refs...)).from(c.s.Index(x.dev, indices...))
			})
		})
		t.add(name("IndexPut", dt), func(c *check) {
			c.everywhere = true
			x, values := c.random(anyhow, dt, 5, 9, 12), c.varied(dt, edges(dt), 5, 9, 12)
			c.eachIndexing(func(refs []*reference.Array, indices tensors) {
				src := c.input(anyhow, reference.Index(values, refs...)) // so that it does not matter which of equal indices wins
				c.want(reference.IndexInto(reference.Scatter, x.ref, src.ref, refs...)).from(c.s.IndexPut(x.dev, src.dev, indices...))
			})
		})
	}
	for _, dt := range []dtype.DType{dtype.F32, dtype.F16, dtype.I32} {
		t.add(name("IndexAdd", dt), func(c *check) {
			c.everywhere = true
			x := c.random(anyhow, dt, 5, 9, 12)
			c.eachIndexing(func(refs []*reference.Array, indices tensors) {
				shape := reference.Index(x.ref, refs...).Shape
				src := c.random(anyhow, dt, shape[min(len(shape), 1):]...)
				c.want(reference.IndexInto(reference.ScatterAdd, x.ref, src.ref, refs...)).from(c.s.IndexAdd(x.dev, src.dev, indices...))
			})
		})
	}
	t.add("Index/out of range", func(c *check) { // though each would be inside the flattened axes
		c.everywhere = true
		x, one := c.random(dense, dtype.F32, 4, 3).dev, c.s.Scalar(1)
		for _, at := range [][2]int64{{0, 3}, {1, -4}, {4, -3}, {1<<32 + 1, 0}, {0, 1 << 32}} {
			c.detail = fmt.Sprint(at)
			i, j := ops.FromSlice(c.s, at[:1]), ops.FromSlice(c.s, at[1:])
			c.refuses(c.s.Index(x, i, j), tensor.ErrIndex)
			c.refuses(c.s.IndexPut(x, one, i, j), tensor.ErrIndex)
			c.refuses(c.s.IndexAdd(x, one, i, j), tensor.ErrIndex)
		}
	})
}

func maskCases(t *table) {
	nonZero := func(c *check, x operand) { c.want(reference.NonZero(x.ref)).from(c.s.NonZero(x.dev)) }
	for _, dt := range allDTypes {
		t.add(name("NonZero", dt), func(c *check) {
			c.everywhere = true
			values := c.varied(dt, edges(dt), 3, 7, 11)
			nonZero(c, c.input(anyhow, c.sprinkled(values, make([]float64, 100)...)))
		})
	}
	for _, shape := range [][]int{{}, {1}, {3, 0}, {70001}, {2, 1, 3, 1, 2, 1, 3, 2}} {
		t.add(name("NonZero", shape), func(c *check) {
			nonZero(c, c.random(dense, dtype.Bool, shape...))
			nonZero(c, c.input(dense, reference.New(dtype.Bool, shape, 0)))
			nonZero(c, c.input(dense, reference.New(dtype.Bool, shape, 1)))
		})
	}
	for _, dt := range eachSize {
		t.add(name("MaskSelect", dt), func(c *check) {
			c.everywhere = true
			x := c.edgy(anyhow, dt, 5, 9, 12)
			for rank := range 4 {
				shape := x.ref.Shape[:rank]
				for _, mask := range []operand{c.random(anyhow, dtype.Bool, shape...), c.input(dense, reference.New(dtype.Bool, shape, 0))} {
					c.want(reference.MaskSelect(x.ref, mask.ref)).from(c.s.MaskSelect(x.dev, mask.dev))
				}
			}
		})
	}
}
