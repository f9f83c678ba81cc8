package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// quantileCases cover the linear method. The stored results have the others, which differ only on the host.
func quantileCases(t *table) {
	quantiles := func(c *check, x operand, ignoreNaN bool, axes ...int) {
		c.detail = fmt.Sprint("axes ", axes, ", ignoring NaN ", ignoreNaN)
		qs := []float64{0.9, 0, 0.25, 1, 0.5, 1.0 / 3}
		wants := mapped(qs, func(q float64) expectation { return c.want(reference.Quantile(x.ref, q, ignoreNaN, axes...)) })
		got := c.s.Quantile(x.dev, qs, ops.QuantileOptions{IgnoreNaN: ignoreNaN}, axes...)
		for i, want := range wants {
			want.from(got.Select(0, i))
		}
	}
	median := func(c *check, x operand, axes ...int) {
		c.want(reference.Quantile(x.ref, 0.5, false, axes...)).from(c.s.Median(x.dev, axes...))
	}
	for _, dt := range floats {
		t.add(name("Median", dt), func(c *check) { median(c, c.random(anyhow, dt, 3, 7, 38), -1) })
	}
	for _, dt := range modelFloats {
		t.add(name("Quantile", dt), func(c *check) {
			x := c.input(anyhow, c.sprinkled(c.varied(dt, nil, 3, 7, 37), nan, nan, nan, nan))
			quantiles(c, x, false, -1)
			quantiles(c, x, true, -1)
		})
	}
	t.add("Quantile/axes", func(c *check) {
		x := c.random(anyhow, dtype.F32, 4, 5, 6)
		for _, axes := range [][]int{nil, {0}, {1}, {2, 0}} {
			quantiles(c, x, false, axes...)
			median(c, x, axes...)
		}
	})
	for _, shape := range [][]int{{}, {1}, {3, 0}, {0, 3}, {70001}} {
		t.add(name("Median", shape), func(c *check) {
			x, axes := c.random(dense, dtype.F32, shape...), []int{-1}[:min(len(shape), 1)]
			median(c, x, axes...)
			quantiles(c, x, true, axes...)
		})
	}
	t.add("Quantile/extremes", func(c *check) {
		const most = math.MaxFloat32
		x := c.input(dense, reference.New(dtype.F32, []int{7, 2}, -most, most, most, most, 1, inf, inf, inf, -inf, inf, nan, nan, 2, nan))
		quantiles(c, x, false, 1)
		quantiles(c, x, true, 1)
	})
}

func bincountCases(t *table) {
	for _, dt := range bits {
		t.add(name("Bincount", dt), func(c *check) {
			c.everywhere = true
			_, hi := reference.Range(dt)
			x := c.input(anyhow, c.between(dt, 0, min(hi+1, 100), 301))
			c.want(reference.Bincount(x.ref, nil, 0)).from(c.s.Bincount(x.dev, ops.BincountOptions{}))
			c.want(reference.Bincount(x.ref, nil, 50)).from(c.s.Bincount(x.dev, ops.BincountOptions{MinLength: 50}))
			c.want(reference.Bincount(x.ref, nil, 111)).from(c.s.Bincount(x.dev, ops.BincountOptions{Length: 111}))
		})
	}
	weighted := func(c *check, x, weights operand) {
		c.want(reference.Bincount(x.ref, weights.ref, 0)).from(c.s.Bincount(x.dev, ops.BincountOptions{Weights: weights.dev}))
	}
	for _, dt := range []dtype.DType{dtype.F32, dtype.F64, dtype.F16, dtype.I8, dtype.Bool} {
		t.add(name("Bincount", "weights", dt), func(c *check) {
			weighted(c, c.input(anyhow, c.between(dtype.I32, 0, 40, 301)), c.random(anyhow, dt, 301))
		})
	}
	t.add("Bincount/long sums", func(c *check) {
		weighted(c, c.input(dense, c.between(dtype.I32, 0, 2, 70001)), c.input(dense, reference.New(dtype.F32, []int{70001}, float64(float32(0.1)))))
	})
	t.add("Bincount/empty", func(c *check) {
		x := c.random(dense, dtype.I32, 0)
		weighted(c, x, c.random(dense, dtype.F32, 0))
		c.want(reference.Bincount(x.ref, nil, 3)).from(c.s.Bincount(x.dev, ops.BincountOptions{MinLength: 3}))
	})
	t.add("Bincount/out of range", func(c *check) {
		c.everywhere = true
		for _, n := range []int{1, 5000} { // few enough to be checked on the host, and too many
			for _, bad := range []int64{-1, 1 << 31, 1<<32 + 1, -1 << 32} {
				c.detail = fmt.Sprint(bad, " among ", n)
				x := ops.FromSlice(c.s, append(make([]int64, n), bad))
				c.refuses(c.s.Bincount(x, ops.BincountOptions{}), tensor.ErrIndex)
				c.refuses(c.s.Bincount(x, ops.BincountOptions{Length: 4}), tensor.ErrIndex)
			}
			c.refuses(c.s.Bincount(c.s.Full(dtype.I32, 4, n), ops.BincountOptions{Length: 4}), tensor.ErrIndex)
		}
	})
}

func uniqueAll(c *check, in tensors) tensors {
	values, indices, inverse, counts := c.s.UniqueAll(in[0])
	return tensors{values, indices, inverse, counts}
}

func uniqueCounts(c *check, in tensors) tensors {
	values, counts := c.s.UniqueCounts(in[0])
	return tensors{values, counts}
}

func uniqueCases(t *table) {
	for _, u := range []struct {
		name    string
		call    storedCall
		results []int // which of the reference's
	}{
		{"Unique", func(c *check, in tensors) tensors { return tensors{c.s.Unique(in[0])} }, []int{0}},
		{"UniqueCounts", uniqueCounts, []int{0, 3}},
		{"UniqueAll", uniqueAll, []int{0, 1, 2, 3}},
	} {
		unique := func(c *check, x operand) {
			values, first, inverse, counts := reference.Unique(x.ref)
			all := []*reference.Array{values, first, inverse, counts}
			c.matchAll(mapped(u.results, func(i int) expectation { return c.want(all[i]) }), u.call(c, tensors{x.dev}))
		}
		for _, dt := range allDTypes {
			t.add(name(u.name, dt), func(c *check) {
				unique(c, c.input(anyhow, c.sprinkled(c.varied(dt, edges(dt), 3, 7, 11), slices.Repeat(edges(dt), 3)...)))
				if lo, hi := reference.Range(dt); dt.IsInteger() { // few enough values for the CPU to count
					unique(c, c.input(anyhow, c.between(dt, lo, lo+200, 3, 77)))
					unique(c, c.input(anyhow, c.between(dt, hi-9, hi+1, 3, 77)))
				}
			})
		}
		for _, shape := range [][]int{{}, {1}, {3, 0}, {70001}} {
			t.add(name(u.name, shape), func(c *check) {
				unique(c, c.input(dense, c.between(dtype.I32, -9000, 9000, shape...)))
				unique(c, c.input(dense, reference.New(dtype.I32, shape, 7)))
			})
		}
	}
}

func searchSortedCases(t *table) {
	search := func(c *check, table *reference.Array, values operand) {
		sorted := c.input(anyhow, reference.Gather(table, -1, reference.ArgSort(table, -1, false)))
		for _, right := range []bool{false, true} {
			c.detail = fmt.Sprint(table.Shape, values.ref.Shape, " right ", right)
			c.want(reference.SearchSorted(sorted.ref, values.ref, right)).from(c.s.SearchSorted(sorted.dev, values.dev, ops.SearchOptions{Right: right}))
		}
	}
	for _, dt := range allDTypes {
		t.add(name("SearchSorted", dt), func(c *check) {
			search(c, c.varied(dt, slices.Repeat(edges(dt), 2), 77), c.edgy(anyhow, dt, 5, 13))
		})
	}
	t.add("SearchSorted/every length", func(c *check) {
		values := c.input(dense, counting(dtype.I32, 40))
		for n := range 18 {
			search(c, c.between(dtype.I32, 1, 38, n), values)
		}
	})
	t.add("SearchSorted/shapes", func(c *check) {
		for _, shapes := range [][2][]int{{{9}, {}}, {{9}, {2, 0}}, {{20011}, {301}}, {{3, 9}, {3, 5}}, {{3, 1, 9}, {2, 5}}, {{3, 9}, {4}}, {{2, 0}, {2, 3}}} {
			search(c, c.ordinary(dtype.F32, shapes[0]...), c.random(anyhow, dtype.F32, shapes[1]...))
		}
	})
	t.add("SearchSorted/Scalar", func(c *check) {
		sorted := c.input(dense, counting(dtype.F16, 9))
		c.want(reference.New(dtype.I32, nil, 3)).from(c.s.SearchSorted(sorted.dev, c.s.Scalar(2.5), ops.SearchOptions{}))
	})
}

// storedStatisticsCalls are Weft's side of the entries in stored/tables.py.
func storedStatisticsCalls() map[string]storedCall {
	methods := func(c *check, in tensors) (results tensors) {
		for m := range ops.QuantileNormalUnbiased + 1 {
			results = append(results, c.s.Quantile(in[0], []float64{0, 0.05, 0.25, 0.3, 0.5, 0.625, 0.7, 0.75, 1}, ops.QuantileOptions{Method: m, IgnoreNaN: true}, 1))
		}
		return results
	}
	calls := map[string]storedCall{
		"Median": func(c *check, in tensors) tensors {
			return tensors{c.s.Median(in[0], -1), c.s.Median(in[0], 0, 1, ops.KeepDims)}
		},
		"Quantile/methods": methods,
		"Quantile": func(c *check, in tensors) tensors {
			return tensors{c.s.Quantile(in[0], []float64{0.8, 0.1}, ops.QuantileOptions{}, 1, ops.KeepDims)}
		},
		"Bincount": func(c *check, in tensors) tensors {
			return tensors{c.s.Bincount(in[0], ops.BincountOptions{MinLength: 3}), c.s.Bincount(in[0], ops.BincountOptions{MinLength: 8})}
		},
		"Bincount/weights": func(c *check, in tensors) tensors {
			return tensors{c.s.Bincount(in[0], ops.BincountOptions{Weights: in[1], Length: 6})}
		},
		"Unique":       func(c *check, in tensors) tensors { return tensors{c.s.Unique(in[0])} },
		"UniqueCounts": uniqueCounts,
		"UniqueAll":    uniqueAll,
		"SearchSorted": func(c *check, in tensors) tensors {
			return tensors{c.s.SearchSorted(in[0], in[1], ops.SearchOptions{}), c.s.SearchSorted(in[0], in[1], ops.SearchOptions{Right: true})}
		},
	}
	for metric, name := range metricNames {
		calls["PairwiseDistances/"+name] = func(c *check, in tensors) tensors {
			return tensors{c.s.PairwiseDistances(in[0], in[1], ops.DistanceOptions{Metric: ops.Metric(metric)})}
		}
	}
	return calls
}
