// Package intmath has the integer arithmetic that sizing tensors, tiles and buffers needs.
package intmath

// CeilDiv returns a/b rounded up, for a ≥ 0 and b > 0.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// RoundUp returns the least multiple of step that is not below n, for n ≥ 0
// and step > 0.
func RoundUp(n, step int) int { return CeilDiv(n, step) * step }

// Product multiplies some sizes, which gives the number of elements of a shape.
func Product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}
