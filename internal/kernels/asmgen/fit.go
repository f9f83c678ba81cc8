package main

import "math"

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
