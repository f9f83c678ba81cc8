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

// turnedSine returns sin(x + quarters·π/2) for x within waveReach. Package math loses
// bits near the roots, so this takes off the multiples of π/2 itself, in parts so
// short that their products are exact without FMA.
func turnedSine(x float64, quarters int) float64 {
	const high, middle, low = 0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69
	if n := math.RoundToEven(x * (2 / math.Pi)); n != 0 {
		x = x - n*high - n*middle - n*low - n*(math.Pi/2-high-middle-low)
		quarters += int(n)
	}
	sign := float64(1 - quarters&2)
	if quarters&1 != 0 {
		return sign * math.Cos(x)
	}
	return sign * math.Sin(x)
}
