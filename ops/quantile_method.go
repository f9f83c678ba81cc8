package ops

import "math"

// A QuantileMethod says where a quantile lies among n values in order. They are NumPy's methods
// of the same names. The first five start from the rank q·(n − 1), counted from 0.
type QuantileMethod int

// The methods. The types are Hyndman and Fan's, which R's quantile also uses.
const (
	QuantileLinear   QuantileMethod = iota // interpolates between the values on either side; type 7
	QuantileLower                          // the value below
	QuantileHigher                         // the value above
	QuantileNearest                        // the nearer of the two, or else that of even rank
	QuantileMidpoint                       // their mean

	QuantileInvertedCDF             // type 1
	QuantileAveragedInvertedCDF     // type 2
	QuantileClosestObservation      // type 3
	QuantileInterpolatedInvertedCDF // type 4
	QuantileHazen                   // type 5
	QuantileWeibull                 // type 6
	QuantileMedianUnbiased          // type 8
	QuantileNormalUnbiased          // type 9
)

// rank returns where a quantile lies among n values, counted from 0. A fraction calls for
// interpolation. The conversions forbid fused multiply-adds, which would move the ties.
func (m QuantileMethod) rank(q, n float64) float64 {
	linear, count := float64(q*(n-1)), float64(q*n)
	plotting := func(alpha, beta float64) float64 { return count + (alpha + float64(q*(1-alpha-beta))) - 1 }
	switch m {
	case QuantileLower:
		return math.Floor(linear)
	case QuantileHigher:
		return math.Ceil(linear)
	case QuantileNearest:
		return math.RoundToEven(linear)
	case QuantileMidpoint:
		return (math.Floor(linear) + math.Ceil(linear)) / 2
	case QuantileInvertedCDF:
		return math.Ceil(count) - 1
	case QuantileAveragedInvertedCDF:
		return (math.Ceil(count) - 1 + math.Floor(count)) / 2
	case QuantileClosestObservation:
		return math.RoundToEven(count) - 1
	case QuantileInterpolatedInvertedCDF:
		return plotting(0, 1)
	case QuantileHazen:
		return plotting(0.5, 0.5)
	case QuantileWeibull:
		return plotting(0, 0)
	case QuantileMedianUnbiased:
		return plotting(1.0/3, 1.0/3)
	case QuantileNormalUnbiased:
		return plotting(3.0/8, 3.0/8)
	default:
		return linear
	}
}

// locateAll returns, for each q and then each count of values, the ranks on either side of the
// quantile, and the fraction of the way that it lies from the nearer. They are worked out on the
// host, in float64, so that every device takes the same values.
func (m QuantileMethod) locateAll(qs []float64, counts []int32) (near, far []int32, fractions []float64) {
	for _, q := range qs {
		for _, n := range counts {
			rank := max(min(m.rank(q, float64(n)), float64(n-1)), 0)
			from, to := math.Floor(rank), math.Ceil(rank)
			if rank-from > 0.5 {
				from, to = to, from
			}
			near, far, fractions = append(near, int32(from)), append(far, int32(to)), append(fractions, math.Abs(rank-from))
		}
	}
	return near, far, fractions
}
