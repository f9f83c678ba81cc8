package cpu

import (
	"math"
	"sync"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

func powerLoop[T simd.Float]() loop {
	if sizeOf[T]() == 4 && simd.Accelerated() {
		return binary(vectorPower)
	}
	return binary(scalarPower[T])
}

func scalarPower[T simd.Float](dst, a, b []T) {
	for i := range dst {
		if b[i] == 2 { // by far the commonest power
			dst[i] = a[i] * a[i]
		} else {
			dst[i] = T(math.Pow(float64(a[i]), float64(b[i])))
		}
	}
}

type powerBlock [256]float64

var powerBlocks = sync.Pool{New: func() any { return new(powerBlock) }}

// vectorPower takes exp(b·ln|a|) in float64, whose spare bits absorb the error
// of the logarithm. What is special about pow lies where that is not a finite,
// positive number, or the base is negative and the power is not whole.
func vectorPower(dst, a, b []float32) {
	if b[0] == 2 && simd.MinOf(b) == 2 && simd.MaxOf(b) == 2 {
		simd.Mul(dst, a, a)
		return
	}
	block, _ := powerBlocks.Get().(*powerBlock)
	defer powerBlocks.Put(block)
	for from := 0; from < len(dst); from += len(block) {
		wide := block[:min(len(block), len(dst)-from)]
		dst, a, b := dst[from:][:len(wide)], a[from:][:len(wide)], b[from:][:len(wide)]
		convert(wide, a)
		simd.Abs(wide, wide)
		simd.Log(wide, wide)
		for i := range wide {
			wide[i] *= float64(b[i])
		}
		simd.Exp(wide, wide)
		for i, v := range wide {
			// Out of range, whole is some other number. Only float64 tells the largest from 2³¹.
			switch whole := int32(b[i]); {
			case !(v > 0 && v <= math.MaxFloat64) || a[i] < 0 && float64(whole) != float64(b[i]):
				dst[i] = float32(math.Pow(float64(a[i]), float64(b[i])))
			default: // an odd power keeps the base's sign
				dst[i] = math.Float32frombits(math.Float32bits(float32(v)) | math.Float32bits(a[i])&(uint32(whole)<<31))
			}
		}
	}
}
