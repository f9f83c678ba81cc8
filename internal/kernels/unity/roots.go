// Package unity computes roots of unity, which are the factors of a Fourier transform.
package unity

import (
	"math"
	"math/bits"
	"math/cmplx"
)

// Root returns e^(−2πik/n) for k ≥ 0, or with inverse its conjugate. It reduces the angle in
// integers, so the result is exact at the quarter turns, and within a unit or so elsewhere.
func Root(k, n int, inverse bool) complex128 {
	if inverse {
		return cmplx.Conj(Root(k, n, false))
	}
	quarters := (8*int64(k) + int64(n)) / (2 * int64(n))
	sin, cos := sincosOfQuarters(float64(4*int64(k)-quarters*int64(n)), float64(n))
	return [4]complex128{complex(cos, -sin), complex(-sin, -cos), complex(-cos, sin), complex(sin, cos)}[quarters%4]
}

// sincosOfQuarters returns the sine and the cosine of a/b quarter turns. It corrects for the
// rounding of the angle, since the same error in a factor that every point meets would add up.
func sincosOfQuarters(a, b float64) (sin, cos float64) {
	const quarter, quarterRest = math.Pi / 2, 6.123233995736766e-17 // the rest is what a float64 lacks of it
	share := a / b
	angle := float64(share * quarter)
	rest := math.FMA(share, quarter, -angle) + share*quarterRest + math.FMA(-share, b, a)/b*quarter
	sin, cos = math.Sincos(angle)
	return sin + cos*rest, cos - sin*rest
}

// Roots gives each power of a root of unity as a product of two from small tables, in a
// tenth of the time of a sine and a cosine.
type Roots struct {
	coarse, fine []complex128
	shift        uint
}

// NewRoots returns the powers of e^(−2πi/n), or with inverse of its conjugate.
func NewRoots(n int, inverse bool) *Roots {
	shift := uint(bits.Len(uint(n))) / 2
	table := func(length, step int) []complex128 {
		powers := make([]complex128, length)
		for i := range powers {
			powers[i] = Root(i*step, n, inverse)
		}
		return powers
	}
	return &Roots{coarse: table(n>>shift+1, 1<<shift), fine: table(1<<shift, 1), shift: shift}
}

// At returns the k'th power, for 0 ≤ k ≤ n.
func (r *Roots) At(k int) complex128 { return r.coarse[k>>r.shift] * r.fine[k&(1<<r.shift-1)] }
