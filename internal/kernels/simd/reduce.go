package simd

import "github.com/weftgpu/weft/internal/core/intmath"

// sumBlock is how many elements a kernel adds up, spread over its lanes, before
// the sums are combined pairwise. Larger saves calls; smaller is more accurate.
const sumBlock = 2048

// Sum returns Σ a. Like the other sums here it adds blocks pairwise, so its
// error grows with the logarithm of the length.
func Sum[T Float](a []T) T {
	if h := half(len(a)); h > 0 {
		return Sum(a[:h]) + Sum(a[h:])
	}
	return of[T]().sum(a)
}

// SquaredDistance returns Σ (a − center)². A center of 0 gives the squared norm.
func SquaredDistance[T Float](a []T, center T) T {
	if h := half(len(a)); h > 0 {
		return SquaredDistance(a[:h], center) + SquaredDistance(a[h:], center)
	}
	return of[T]().squaredDistance(a, center)
}

// RowSums sets each element of dst to the sum of one row of a.
func RowSums[T Float](dst, a []T, cols int) {
	if !sumRows(of[T]().rowSums, dst, a, cols) {
		for i := range dst {
			dst[i] = Sum(a[i*cols:][:cols])
		}
	}
}

// RowSquares is RowSums for the squares of the elements.
func RowSquares[T Float](dst, a []T, cols int) {
	if !sumRows(of[T]().rowSquares, dst, a, cols) {
		for i := range dst {
			dst[i] = SquaredDistance(a[i*cols:][:cols], 0)
		}
	}
}

// sumRows runs a kernel that takes all rows in one call, if it suits their length.
func sumRows[T Float](kernel func(dst, a []T, cols, tail int), dst, a []T, cols int) bool {
	const maxVectors = 16 // which the kernel adds one after another
	if kernel == nil || cols < Lanes[T]() || cols > maxVectors*Lanes[T]() {
		return false
	}
	kernel(dst, fit(a, len(dst)*cols), cols, cols%Lanes[T]())
	return true
}

// ExpSum sets dst = exp(a − shift) and returns Σ dst: the heart of a softmax.
func ExpSum[T Float](dst, a []T, shift T) T {
	if h := half(len(dst)); h > 0 {
		return ExpSum(dst[:h], a, shift) + ExpSum(dst[h:], a[h:], shift)
	}
	return of[T]().expSum(dst, fit(a, len(dst)), shift)
}

// MaxOf returns the largest element: NaN if there is one, −Inf if a is empty.
func MaxOf[T Float](a []T) T { return extreme(of[T]().quickMax, of[T]().maxOf, a) }

// MinOf returns the smallest element: NaN if there is one, +Inf if a is empty.
func MinOf[T Float](a []T) T { return extreme(of[T]().quickMin, of[T]().minOf, a) }

// half returns where to split a sum of n terms, or 0 if it is one block.
func half(n int) int { return intmath.CeilDiv(n, sumBlock) / 2 * sumBlock }
