package cpu

import "math"

func sines(dst, a []float32)   { shiftedSines(dst, a, 0, math.Sin) }
func cosines(dst, a []float32) { shiftedSines(dst, a, 0.5, math.Cos) }

// shiftedSines sets dst = sin(a + turn·π), within an ulp. It takes out the
// nearest multiple of π and sums a series in float64. Unlike package math it
// has no branch on the quadrant, which no processor can predict.
func shiftedSines(dst, a []float32, turn float64, general func(float64) float64) {
	const (
		limit   = 1 << 20          // below which a multiple of piHigh is exact
		piHigh  = 0x1.921fb544p1   // the first 33 bits of π
		piLow   = math.Pi - piHigh // and the rest
		rounder = 0x1.8p52         // adding it leaves a whole number in the low bits

		// Taylor's coefficients. On [-π/2, π/2] the next would add less than 10⁻⁹.
		c3, c5, c7   = -1.0 / 6, 1.0 / 120, -1.0 / 5040
		c9, c11, c13 = 1.0 / 362880, -1.0 / 39916800, 1.0 / 6227020800
	)
	for i := range dst {
		x := float64(a[i])
		if !(math.Abs(x) < limit) {
			dst[i] = float32(general(x))
			continue
		}
		rounded := x*(1/math.Pi) + turn + rounder
		n := rounded - rounder - turn
		r := x - n*piHigh - n*piLow
		s := r * r
		sine := r * (1 + s*c3 + s*s*(c5+s*c7+s*s*(c9+s*c11+s*s*c13)))
		dst[i] = float32(math.Float64frombits(math.Float64bits(sine) ^ math.Float64bits(rounded)<<63))
	}
}
