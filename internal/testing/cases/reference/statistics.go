package reference

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
)

// ascending orders numbers as NumPy sorts them, with NaN last.
func ascending(a, b float64) int { return cmp.Compare(-b, -a) }

// Quantile is numpy.quantile or nanquantile of one q, by the linear method. Its bound is that of
// the interpolation's three steps.
func Quantile(x *Array, q float64, ignoreNaN bool, axes ...int) *Array {
	return reduce(x, x.DType, axes, func(line []float64) (float64, float64) {
		numbers := slices.DeleteFunc(slices.Sorted(slices.Values(line)), math.IsNaN)
		if len(numbers) == 0 || !ignoreNaN && len(numbers) < len(line) {
			return math.NaN(), 0
		}
		rank, fraction := math.Modf(q * float64(len(numbers)-1))
		below := numbers[int(rank)]
		if fraction == 0 {
			return below, 0
		}
		lower, upper := below*(1-fraction), numbers[int(rank)+1]*fraction
		return lower + upper, 4*Epsilon(x.DType)*math.Abs(lower) + 4*Epsilon(x.DType)*math.Abs(upper)
	})
}

// Bincount is numpy.bincount. The weights may be nil.
func Bincount(x, weights *Array, minLength int) *Array {
	if weights == nil {
		weights = New(dtype.I32, x.Shape, 1)
	}
	bins := make([][]float64, max(minLength, int(slices.Max(append([]float64{-1}, x.Data...)))+1))
	for i, v := range x.Data {
		bins[int(v)] = append(bins[int(v)], weights.Data[i])
	}
	return Approximate(accumulator(weights.DType), []int{len(bins)}, func(index []int) (float64, float64) {
		return total(weights.DType, bins[index[0]])
	})
}

// Unique is numpy.unique with all of its results.
func Unique(x *Array) (values, first, inverse, counts *Array) {
	distinct := slices.Clone(x.Data)
	slices.SortStableFunc(distinct, ascending)
	distinct = slices.CompactFunc(distinct, func(a, b float64) bool { return ascending(a, b) == 0 })
	shape := []int{len(distinct)}
	first, inverse, counts = New(dtype.I32, shape, 0), New(dtype.I32, x.Shape, 0), New(dtype.I32, shape, 0)
	for i, v := range slices.Backward(x.Data) {
		place, _ := slices.BinarySearchFunc(distinct, v, ascending)
		first.Data[place], inverse.Data[i] = float64(i), float64(place)
		counts.Data[place]++
	}
	return &Array{DType: x.DType, Shape: shape, Data: distinct}, first, inverse, counts
}

// SearchSorted is torch.searchsorted, with NumPy's order of NaN. It counts the entries that go first.
func SearchSorted(sorted, values *Array, right bool) *Array {
	shape, n := values.Shape, sorted.Dim(-1)
	if len(sorted.Shape) > 1 {
		shape = broadcast(with(sorted.Shape, -1, 1), shape)
	}
	return Generate(dtype.I32, shape, func(index []int) (count float64) {
		row := sorted.Data
		if len(sorted.Shape) > 1 && n > 0 {
			row = row[sorted.position(with(index, -1, 0)):][:n]
		}
		value := values.At(index...)
		for _, entry := range row {
			order := ascending(entry, value)
			count += truth(order < 0 || right && order == 0)
		}
		return count
	})
}

// Distances is scipy.spatial.distance.cdist, batched, for a metric of SciPy's name. Each bound is that
// of the same reduction of the rounded differences, and so is relative to the distance itself.
func Distances(a, b *Array, metric string) *Array {
	eps, n := Epsilon(a.DType), a.Dim(-1)
	a, b = a.Unsqueeze(-2), b.Unsqueeze(-3)
	shape := broadcast(a.Shape, b.Shape)
	return Approximate(a.DType, shape[:len(shape)-1], func(index []int) (float64, float64) {
		point := func(x *Array) []float64 {
			p := make([]float64, n)
			for i := range p {
				p[i] = x.At(append(slices.Clip(index), i)...)
			}
			if metric == "cosine" {
				p, _ = rescaled(p)
				for i, divisor := 0, length(p); i < n; i++ {
					p[i] /= divisor
				}
			}
			return p
		}
		gaps, peak := point(a), 0.0
		for i, v := range point(b) {
			gaps[i] = math.Abs(gaps[i] - v)
			peak = max(peak, gaps[i])
		}
		scaled, exponent := rescaled(gaps)
		d := math.Ldexp(length(scaled), exponent)
		switch metric {
		case "sqeuclidean":
			return d * d, (11 + log2(n)) * eps * d * d
		case "cityblock":
			sum, _ := total(dtype.F64, gaps)
			return sum, (9 + log2(n)) * eps * sum
		case "chebyshev":
			return peak, eps * peak
		case "cosine":
			if n == 0 {
				return math.NaN(), 0
			}
			drift := 2 * (lengthError(n) + 3) * eps // of the two unit vectors
			return d * d / 2, (11+log2(n))*eps*d*d/2 + drift*(d+drift)
		default:
			return d, (lengthError(n) + 1) * eps * d
		}
	})
}
