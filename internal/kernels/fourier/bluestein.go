package fourier

import (
	"math/cmplx"

	"github.com/weftgpu/weft/internal/kernels/simd"
	"github.com/weftgpu/weft/internal/kernels/unity"
)

// newBluestein returns a transform of n points that convolves them with a chirp, in two
// longer blocks. See [unity.Chirp].
func newBluestein[T simd.Float](n int, inverse bool) *blockTransform[T] {
	m, size := unity.FastLength(2*n-1), pointSize[T]()
	chirp, filter := chirpAndFilter[T](n, m, inverse)
	long, inOrder := newCooleyTukey[T](m, false), naturalOrder[T](n)
	backwards := make([]int32, n) // which makes the second transform an inverse
	for k := range backwards {
		backwards[k] = long.order[(m-k)%m]
	}
	t := &blockTransform[T]{kernels: long.kernels, n: n, order: inOrder, spare: 2*m*size + long.spare}
	t.run = func(block, spare []T) {
		signal, spectrum, rest := spare[:m*size], spare[m*size:2*m*size], spare[2*m*size:]
		t.modulate(signal, block, inOrder, chirp)
		clear(signal[n*size:])
		long.run(signal, rest)
		t.modulate(spectrum, signal, long.order, filter)
		long.run(spectrum, rest)
		t.modulate(block, spectrum, backwards, chirp)
	}
	return t
}

// chirpAndFilter returns the chirp of n points, and the spectrum of its conjugate when that is
// wrapped round m, divided by m. The spectrum is computed in float64 whatever T is.
func chirpAndFilter[T simd.Float](n, m int, inverse bool) (chirp, filter []T) {
	t, size := newCooleyTukey[float64](m, false), pointSize[float64]()
	block := make([]float64, m*size)
	for k, w := range unity.Chirp(n, inverse) {
		chirp = appendNumber(chirp, w)
		rounded[float64](cmplx.Conj(w)).putLane(block, k*size)
		rounded[float64](cmplx.Conj(w)).putLane(block, (m-k)%m*size)
	}
	t.run(block, make([]float64, t.spare))
	for _, offset := range t.order {
		z := laneAt(block, int(offset))
		filter = append(filter, T(z.re/float64(m)), T(z.im/float64(m)))
	}
	return chirp, filter
}
