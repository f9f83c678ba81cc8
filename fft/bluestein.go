package fft

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/kernels/unity"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// FastLength returns the least length from n on that has no prime factor above 5. Those
// are the quickest on every device, so it is the length to pad a convolution to. It returns n
// itself if that is more than any transform takes.
func FastLength(n int) int {
	if n > maxLength {
		return n
	}
	return unity.FastLength(n)
}

// bluestein does a complex transform of any length as a convolution with a chirp, and that by
// transforms of a fast length. See [unity.Chirp].
func (t transform) bluestein(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	m := unity.FastLength(2*t.n - 1)
	upload := chirpOn[float32]
	if x.DType() == dtype.F64 {
		upload = chirpOn[float64]
	}
	chirp, filter := upload(s, t, m)
	forward, inverse := transform{n: m, scale: 1}, transform{n: m, inverse: true, scale: t.scale / float64(m)}
	spectrum := forward.apply(s, resized(s, product(s, x, chirp), 1, m))
	if hasFailed(spectrum) { // with an error that speaks of m points
		return fail(fmt.Errorf("a length of %d has a large prime factor, and so needs a longer transform: %w", t.n, engine.Cause(spectrum.Err())))
	}
	return product(s, inverse.apply(s, product(s, spectrum, forward.apply(s, filter))).Narrow(1, 0, t.n), chirp)
}

// chirpOn returns the chirp of a transform as a line, and its conjugate for the lags from
// −n to n, wrapped round a line of m points.
func chirpOn[T float32 | float64](s *ops.Scope, t transform, m int) (chirp, filter *tensor.Tensor) {
	chirps, lags := make([]T, 2*t.n), make([]T, 2*m)
	for k, w := range unity.Chirp(t.n, t.inverse) {
		re, im, mirror := T(real(w)), T(imag(w)), (m-k)%m
		chirps[2*k], chirps[2*k+1] = re, im
		lags[2*k], lags[2*k+1], lags[2*mirror], lags[2*mirror+1] = re, -im, re, -im
	}
	return ops.FromSlice(s, chirps, 1, t.n, 1, 2), ops.FromSlice(s, lags, 1, m, 1, 2)
}
