package unity

import "iter"

// Chirp yields e^(−πik²/n) for each k below n, or with inverse its conjugate.
//
// Since jk = (j² + k² − (k−j)²)/2, a transform of any length n is a product with the chirp, a
// convolution with its conjugate, and another product. That is Bluestein's algorithm, and the
// convolution may be a circular one of any length from 2n−1 on.
func Chirp(n int, inverse bool) iter.Seq2[int, complex128] {
	return func(yield func(int, complex128) bool) {
		roots := NewRoots(2*n, inverse)
		square := 0 // k² modulo 2n, which keeps the angle exact
		for k := 0; k < n && yield(k, roots.At(square)); k++ {
			if square += 2*k + 1; square >= 2*n {
				square -= 2 * n
			}
		}
	}
}

// FastLength returns the least number from n on that has no prime factor above 5. Ten
// times n must fit an int.
func FastLength(n int) int {
	best := 2 * max(n, 1)
	for fives := 1; fives < best; fives *= 5 {
		for odd := fives; odd < best; odd *= 3 {
			length := odd
			for length < n {
				length *= 2
			}
			best = min(best, length)
		}
	}
	return best
}
