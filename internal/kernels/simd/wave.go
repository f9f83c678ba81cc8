package simd

import "math"

// waveReach bounds the arguments from which the kernels can take a multiple of π
// without losing accuracy.
const waveReach = 1 << 16

// Sin sets dst = sin(a), within 3 ulps.
func Sin[T Float](dst, a []T) { wave(dst, fit(a, len(dst)), of[T]().sin, math.Sin) }

// Cos sets dst = cos(a), within 3 ulps.
func Cos[T Float](dst, a []T) { wave(dst, fit(a, len(dst)), of[T]().cos, math.Cos) }

// wave gives the kernel each run of arguments within its reach, and scalar the others.
func wave[T Float](dst, a []T, kernel func(dst, a []T), scalar func(float64) float64) {
	if MaxOf(a) <= waveReach && MinOf(a) >= -waveReach {
		kernel(dst, a)
		return
	}
	start := 0
	for i, x := range a {
		if !(math.Abs(float64(x)) <= waveReach) {
			kernel(dst[start:i], a[start:i])
			dst[i], start = T(scalar(float64(x))), i+1
		}
	}
	kernel(dst[start:], a[start:])
}
