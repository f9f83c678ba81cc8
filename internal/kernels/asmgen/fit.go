package main

import (
	"math"
	"math/big"
)

// fit returns the coefficients, lowest first, of the polynomial of a degree that
// meets f at the Chebyshev nodes of [lo, hi]. Its error is near the least possible.
func fit(lo, hi float64, degree int, f func(float64) float64) []float64 {
	n := degree + 1
	x, c := make([]float64, n), make([]float64, n)
	for i := range n {
		x[i] = (lo+hi)/2 + (hi-lo)/2*math.Cos(math.Pi*(float64(i)+0.5)/float64(n))
		c[i] = f(x[i])
	}
	for order := 1; order < n; order++ { // Newton's divided differences
		for i := n - 1; i >= order; i-- {
			c[i] = (c[i] - c[i-1]) / (x[i] - x[i-order])
		}
	}
	for node := n - 2; node >= 0; node-- { // multiplied out
		for i := node; i < n-1; i++ {
			c[i] -= x[node] * c[i+1]
		}
	}
	return c
}

// fitPrecision is the bits in which fitPrecisely works.
const fitPrecision = 256

func precise(v float64) *big.Float { return big.NewFloat(v).SetPrec(fitPrecision) }

// fitPrecisely is fit for a polynomial that must reach the precision of float64.
func fitPrecisely(lo, hi float64, degree int, f func(x *big.Float) *big.Float) []float64 {
	n := degree + 1
	x, c := make([]*big.Float, n), make([]*big.Float, n)
	for i := range n {
		// Rounding the nodes keeps the result from depending on the machine's cosine.
		x[i] = precise(lo + (hi-lo)*math.Round((1+math.Cos(math.Pi*(float64(i)+0.5)/float64(n)))*0x1p19)*0x1p-20)
		c[i] = f(x[i])
	}
	for order := 1; order < n; order++ {
		for i := n - 1; i >= order; i-- {
			c[i].Quo(c[i].Sub(c[i], c[i-1]), precise(0).Sub(x[i], x[i-order]))
		}
	}
	for node := n - 2; node >= 0; node-- {
		for i := node; i < n-1; i++ {
			c[i].Sub(c[i], precise(0).Mul(x[node], c[i+1]))
		}
	}
	rounded := make([]float64, n)
	for i := range c {
		rounded[i], _ = c[i].Float64()
	}
	return rounded
}

// fitSeries fits P on [0, hi], where 1 + z·P(z) is the power series in which
// term k+1 is term k times z and a ratio.
func fitSeries(hi float64, degree int, ratio func(k int) (num, den int)) []float64 {
	return fitPrecisely(0, hi, degree, func(z *big.Float) *big.Float {
		total, term := precise(0), precise(0).Quo(precise(1), z)
		for k := 0; term.MantExp(nil) > -80; k++ {
			num, den := ratio(k)
			term.Mul(term, z).Mul(term, precise(float64(num))).Quo(term, precise(float64(den)))
			total.Add(total, term)
		}
		return total
	})
}
