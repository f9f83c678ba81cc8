package cases

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
)

func matMulCases(t *table) {
	for _, dt := range numbers {
		t.add(name("MatMul", dt), func(c *check) { matMulCase(c, c.random(dense, dt, 19, 37), c.random(dense, dt, 37, 21)) })
	}
	for _, shapes := range [][2][]int{
		{{1, 1}, {1, 1}},
		{{64, 64}, {64, 64}},
		{{65, 63}, {63, 67}},
		{{131, 259}, {259, 137}},
		{{67, 1}, {1, 69}},
		{{3, 260}, {260, 132}},
		{{132, 260}, {260, 3}},
		{{5, 9001}, {9001, 7}},
		{{37}, {37}},
		{{37}, {37, 21}},
		{{19, 37}, {37}},
		{{37}, {3, 37, 5}},
		{{3, 5, 37}, {37}},
		{{4, 19, 12}, {12, 20}},
		{{19, 12}, {4, 12, 20}},
		{{2, 1, 9, 7}, {3, 7, 5}},
		{{1031, 2, 3}, {1031, 3, 2}},
		{{2, 1, 2, 1, 2, 1, 3, 4}, {1, 2, 1, 2, 1, 2, 4, 5}},
		{{0, 3}, {3, 4}},
		{{0, 2, 3}, {3, 4}},
		{{0}, {0}},
	} {
		t.add(name("MatMul", shapes[0], shapes[1]), func(c *check) {
			matMulCase(c, c.random(dense, dtype.F32, shapes[0]...), c.random(dense, dtype.F32, shapes[1]...))
		})
	}
	for _, l := range layouts[1:] {
		t.add(name("MatMul", l), func(c *check) {
			matMulCase(c, c.random(l, dtype.F32, 2, 35, 21), c.random(l, dtype.F32, 2, 21, 18))
		})
	}
	t.add("MatMul/own transpose", func(c *check) {
		x := c.random(dense, dtype.F32, 35, 20)
		matMulCase(c, x, operand{dev: x.dev.T(), ref: x.ref.T()})
	})
	t.add("MatMul/not finite", func(c *check) {
		a, b := c.sprinkled(c.ordinary(dtype.F32, 19, 37), nan, inf, 0, 0), c.sprinkled(c.ordinary(dtype.F32, 37, 21), -inf, 0, 0)
		a.Data[36], b.Data[36*21] = inf, inf // in the last place, which a kernel may load again as padding
		matMulCase(c, c.input(dense, a), c.input(dense, b))
	})
	t.add("MatMul/i8 past 24 bits", func(c *check) {
		matMulCase(c, c.input(dense, c.between(dtype.I8, -128, -120, 5, 2052)), c.input(transposed, c.between(dtype.I8, -128, -120, 2052, 6)))
	})
	vectorCases(t)
}

func matMulCase(c *check, a, b operand) {
	c.want(reference.MatMul(a.ref, b.ref)).from(c.s.MatMul(a.dev, b.dev))
}

// vectorCases have each kind of tail, and fewer rows than any tile.
func vectorCases(t *table) {
	for _, shape := range [][]int{{1, 5}, {3, 288}, {256, 257}, {517, 131}, {2003, 8}, {6, 9004}} {
		for _, l := range []layout{dense, transposed} {
			t.add(name("MatMul", "matrix by vector", shape, l), func(c *check) {
				matMulCase(c, c.random(l, dtype.F32, shape...), c.random(dense, dtype.F32, shape[1]))
			})
		}
	}
}

func linearCases(t *table) {
	linear := func(c *check, x, weight, bias operand) {
		sums := reference.MatMul(x.ref, weight.ref.T())
		c.want(reference.Epilogue{Alpha: 1, Bias: bias.ref, Activation: reference.Identity}.Of(sums)).from(c.s.Linear(x.dev, weight.dev, bias.dev))
	}
	t.add("Linear/f32", func(c *check) {
		weight, bias := c.random(dense, dtype.F32, 21, 37), c.random(dense, dtype.F32, 21)
		linear(c, c.random(dense, dtype.F32, 2, 19, 37), weight, bias)
		linear(c, c.random(dense, dtype.F32, 37), weight, operand{})
	})
	t.add("Linear/bf16 weights", func(c *check) {
		linear(c, c.random(dense, dtype.F32, 19, 37), c.random(dense, dtype.BF16, 21, 37), c.random(dense, dtype.BF16, 21))
	})
	t.add("Linear/no features", func(c *check) {
		linear(c, c.random(dense, dtype.F32, 3, 0), c.random(dense, dtype.F32, 5, 0), c.random(dense, dtype.F32, 5))
	})
}

func matVecsCases(t *table) {
	for _, m := range []struct {
		vector, matrix dtype.DType
		layout         layout
		k              int
		rows           []int
	}{
		{dtype.F32, dtype.F32, dense, 288, []int{288, 96, 96}},
		{dtype.F32, dtype.F32, dense, 257, []int{3, 517}},
		{dtype.F32, dtype.F32, dense, 9001, []int{1}},
		{dtype.F32, dtype.F32, dense, 5, []int{1, 2, 0, 4, 5}},
		{dtype.F32, dtype.F32, dense, 0, []int{2, 3}},
		{dtype.F32, dtype.F32, transposed, 68, []int{36, 20, 7}},
		{dtype.F32, dtype.F32, reversed, 67, []int{35, 21}},
		{dtype.F64, dtype.F64, dense, 67, []int{35, 21}},
		{dtype.F32, dtype.F16, dense, 132, []int{35, 21, 8}},
		{dtype.BF16, dtype.BF16, offset, 67, []int{35, 21}},
	} {
		t.add(name("MatVecs", m.vector, m.matrix, m.layout, fmt.Sprint("K=", m.k)), func(c *check) {
			x := c.random(m.layout, m.vector, m.k)
			refs, matrices := unzip(mapped(m.rows, func(n int) operand { return c.random(m.layout, m.matrix, n, m.k) }))
			wants := mapped(refs, func(w *reference.Array) expectation { return c.want(reference.MatMul(x.ref, w.T())) })
			c.matchAll(wants, c.s.MatVecs(x.dev, matrices...))
		})
	}
	for _, k := range []int{132, 1031} {
		t.add(name("MatVecsPlan", "every algorithm", fmt.Sprint("K=", k)), func(c *check) { matVecsPlanCase(c, k, 35, 1, 8) })
	}
}

func matVecsPlanCase(c *check, k int, rows ...int) {
	x := c.random(dense, dtype.F32, k)
	refs, matrices := unzip(mapped(rows, func(n int) operand { return c.random(dense, dtype.F32, n, k) }))
	ys := mapped(refs, func(w *reference.Array) operand {
		y := c.output(offset, dtype.F32, w.Dim(0))
		y.becomes(reference.MatMul(w, x.ref))
		return y
	})
	_, results := unzip(ys)
	if p, err := ops.NewMatVecsPlan(results, x.dev, matrices, ops.PlanOptions{}); c.ok(err) {
		c.eachAlgorithm(p, ys...)
	}
}

func einsumCases(t *table) {
	for _, e := range []struct {
		spec, explicit string
		shapes         [][]int
	}{
		{spec: "ij,jk->ik", shapes: [][]int{{5, 7}, {7, 3}}},
		{spec: "bhqd,bhkd->bhqk", shapes: [][]int{{2, 3, 5, 4}, {2, 3, 6, 4}}},
		{spec: "abc,cbd->da", shapes: [][]int{{2, 3, 4}, {4, 3, 5}}},
		{spec: "i,j->ij", shapes: [][]int{{5}, {7}}},
		{spec: "ij,ij->", shapes: [][]int{{5, 7}, {5, 7}}},
		{spec: "ij,k->i", shapes: [][]int{{5, 7}, {3}}},
		{spec: "ij,ij->ij", shapes: [][]int{{5, 1}, {5, 7}}},
		{spec: "ijk->kj", shapes: [][]int{{2, 3, 4}}},
		{spec: "iji->ij", shapes: [][]int{{4, 3, 4}}},
		{spec: "bi,ij,bj->b", shapes: [][]int{{3, 4}, {4, 5}, {3, 5}}},
		{spec: "ii", explicit: "ii->", shapes: [][]int{{6, 6}}},
		{spec: "kj,ji", explicit: "kj,ji->ik", shapes: [][]int{{5, 7}, {7, 3}}},
		{spec: "...ij,...j->...i", explicit: "abij,bj->abi", shapes: [][]int{{2, 3, 4, 5}, {3, 5}}},
	} {
		t.add(name("Einsum", e.spec), func(c *check) {
			refs, tensors := unzip(mapped(e.shapes, func(shape []int) operand { return c.random(dense, dtype.F32, shape...) }))
			spec := e.spec
			if e.explicit != "" {
				spec = e.explicit
			}
			c.want(reference.Einsum(spec, refs...)).from(c.s.Einsum(e.spec, tensors...))
		})
	}
}
