package cases

import (
	"fmt"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// metricNames are SciPy's.
var metricNames = []string{
	ops.Euclidean: "euclidean", ops.SquaredEuclidean: "sqeuclidean", ops.Manhattan: "cityblock", ops.Chebyshev: "chebyshev", ops.CosineDistance: "cosine",
}

func (c *check) distances(metric ops.Metric, a, b operand) {
	c.detail = fmt.Sprint(metricNames[metric], a.ref.Shape, b.ref.Shape)
	c.want(reference.Distances(a.ref, b.ref, metricNames[metric])).from(c.s.PairwiseDistances(a.dev, b.dev, ops.DistanceOptions{Metric: metric}))
}

func (c *check) everyDistance(a, b operand) {
	for metric := range ops.CosineDistance + 1 {
		c.distances(metric, a, b)
	}
}

func distanceCases(t *table) {
	for _, dt := range modelFloats {
		t.add(name("PairwiseDistances", dt), func(c *check) {
			for _, features := range []int{3, 37} { // for which the CPU takes differences, and a product
				c.everyDistance(c.random(anyhow, dt, 13, features), c.random(anyhow, dt, 41, features))
			}
		})
	}
	t.add("PairwiseDistances/shapes", func(c *check) {
		for _, shapes := range [][2][]int{{{2, 1, 3, 5}, {4, 6, 5}}, {{1, 1}, {1, 1}}, {{3, 1031}, {2, 1031}}, {{0, 3}, {2, 3}}, {{2, 0}, {3, 0}}} {
			c.everyDistance(c.random(anyhow, dtype.F32, shapes[0]...), c.random(anyhow, dtype.F32, shapes[1]...))
		}
	})
	t.addHeavy("PairwiseDistances/several blocks", func(c *check) {
		c.distances(ops.Euclidean, c.random(dense, dtype.F32, 2, 131, 2), c.random(dense, dtype.F32, 2, 9001, 2))
	})
	for _, dt := range floats[:2] {
		// Two clusters, far apart, leave no centre that is near all of the points.
		t.add(name("PairwiseDistances", dt, "near points far from the origin"), func(c *check) {
			x := c.input(dense, reference.Generate(dt, []int{24, 19}, func(i []int) float64 {
				spread := math.Ldexp(reference.Epsilon(dt), i[0]/2)
				return reference.Round(dt, float64(i[0]%2*2-1)*1e6*(1+spread*c.rng.Float64()))
			}))
			c.everyDistance(x, x)
		})
		t.add(name("PairwiseDistances", dt, "every magnitude"), func(c *check) {
			// In the last rows the differences would be subnormal, which a GPU may flush.
			x := c.everyMagnitude(dt)
			x = x.slice(0, 2, -30, x.ref.Dim(0)/40)
			c.distances(ops.Euclidean, x, x)
			c.distances(ops.CosineDistance, x, x)
			x = x.slice(1, 0, 3, 1)
			c.distances(ops.Euclidean, x, x)
		})
		t.add(name("PairwiseDistances", dt, "not finite"), func(c *check) {
			x := c.input(dense, reference.New(dt, []int{6, 2}, 0, 0, 1, 2, inf, 1, -inf, 1, nan, 1, 3, -1))
			c.everyDistance(x, x)
			x = c.input(dense, reference.Concat(1, x.ref, c.ordinary(dt, 6, 9)))
			c.everyDistance(x, x)
		})
	}
	t.add("PairwiseDistances/gradient at equal points", func(c *check) {
		x := c.input(dense, reference.New(dtype.F32, []int{3, 2}, 1, 1, 1, 1, 4, 5))
		for metric, slope := range [][2]float64{ops.Euclidean: {0.6, 0.8}, ops.SquaredEuclidean: {6, 8}, ops.Manhattan: {1, 1}, ops.Chebyshev: {0, 1}} {
			c.detail = metricNames[metric]
			u, v := 2*slope[0], 2*slope[1] // each pair is counted twice
			want := c.roughly(reference.New(dtype.F32, []int{3, 2}, -u, -v, -u, -v, 2*u, 2*v))
			_, grads := c.s.Grad(tensors{x.dev}, func(s *ops.Scope) *tensor.Tensor {
				return s.Sum(s.PairwiseDistances(x.dev, x.dev, ops.DistanceOptions{Metric: ops.Metric(metric)}))
			})
			want.from(grads[0])
		}
	})
}
