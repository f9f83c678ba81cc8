package sweep

import (
	"slices"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func statisticsRows() (t table) {
	type value = *tensor.Tensor
	t.addOverAll("Median", "np.median(a)", on(floats, long))
	t.addAlongEach("Median", "np.median(a, AXIS)", on(floats, long))
	quartiles := func(opts ops.QuantileOptions, axes ...int) call {
		return func(s *ops.Scope, x ...value) value {
			return s.Quantile(x[0], []float64{0.25, 0.5, 0.75}, opts, axes...)
		}
	}
	t.add("Quantile quartiles", "np.quantile(a, [0.25, 0.5, 0.75])", quartiles(ops.QuantileOptions{}), on(floats, flat))
	t.add("Quantile quartiles axis=0", "np.quantile(a, [0.25, 0.5, 0.75], 0)", quartiles(ops.QuantileOptions{}, 0), on(f32, long), on(f64, short))
	t.add("Quantile quartiles axis=0 ignoring NaN", "np.nanquantile(a, [0.25, 0.5, 0.75], 0)", quartiles(ops.QuantileOptions{IgnoreNaN: true}, 0), on(f64, short))

	bincount := func(s *ops.Scope, x ...value) value { return s.Bincount(x[0], ops.BincountOptions{}) }
	t.add("Bincount 1000 bins", "np.bincount(a)", bincount, on(i32, flat.in(0, side)), on(i64, flat.in(0, side)))
	t.add("Bincount 1000 bins weighted", "np.bincount(a, b)", func(s *ops.Scope, x ...value) value {
		return s.Bincount(x[0], ops.BincountOptions{Weights: x[1]})
	}, on(floats, flat.indices(side), flat))

	fewAndMany := slices.Concat(on(i32, flat), on(i64, flat), on(floats, flat))
	t.addMethod("Unique", "np.unique(a)", nil, fewAndMany)
	t.add("UniqueCounts", "np.unique_counts(a).counts", func(s *ops.Scope, x ...value) value {
		_, counts := s.UniqueCounts(x[0])
		return counts
	}, fewAndMany)
	t.add("UniqueAll", "np.unique_all(a).inverse_indices", func(s *ops.Scope, x ...value) value {
		_, _, inverse, _ := s.UniqueAll(x[0])
		return inverse
	}, fewAndMany)
	t.add("SearchSorted with the sort", "np.searchsorted(np.sort(a), b)", func(s *ops.Scope, x ...value) value {
		return s.SearchSorted(s.Sort(x[0], 0), x[1], ops.SearchOptions{})
	}, on(floats, array(16), flat), on(f32, array(side), flat), on(f32, array(million/10), flat))

	distances := func(metric ops.Metric) call {
		return func(s *ops.Scope, x ...value) value {
			return s.PairwiseDistances(x[0], x[1], ops.DistanceOptions{Metric: metric})
		}
	}
	low, high := array(side, 3), array(side/2, 128)
	t.add("PairwiseDistances", "torch.cdist(a, b)", distances(ops.Euclidean), on(floats, low, low), on(floats, high, high))
	t.add("PairwiseDistances from differences", "torch.cdist(a, b, compute_mode='donot_use_mm_for_euclid_dist')", distances(ops.Euclidean), on(floats, high, high))
	t.add("PairwiseDistances Manhattan", "torch.cdist(a, b, 1)", distances(ops.Manhattan), on(f32, low, low), on(f32, high, high))
	return t
}
