package cpu

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

func scalarPower[T simd.Float](dst, a, b []T) {
	for i := range dst {
		if b[i] == 2 { // by far the commonest power
			dst[i] = a[i] * a[i]
		} else {
			dst[i] = T(math.Pow(float64(a[i]), float64(b[i])))
		}
	}
}

// integerPowers squares as often for each element as the greatest power needs, and
// has no branch on a power's bits.
func integerPowers[T integer](dst, a, b []T) {
	var all T
	for _, power := range b {
		all |= max(power, 1)
	}
	rounds, define := bits.Len64(uint64(all)), ir.Pow.Row().Int
	for i, power := range b {
		if power < 0 {
			dst[i] = T(define(int64(a[i]), int64(power)))
			continue
		}
		base, result := a[i], T(1)
		for range rounds {
			result *= (base-1)&-(power&1) + 1
			base, power = base*base, power>>1
		}
		dst[i] = result
	}
}

// fixedPowerLoop returns a loop for Pow where all the elements have one power. It
// leaves all but the commonest powers to the general loop.
func fixedPowerLoop(general loop, d dtype.DType) loop {
	switch d {
	case dtype.F32:
		return fixedPower[float32](general)
	case dtype.F64:
		return fixedPower[float64](general)
	case dtype.I64:
		return fixedIntegerPower[int64](general)
	default:
		return fixedIntegerPower[uint32](general)
	}
}

func fixedPower[T simd.Float](general loop) loop {
	return func(dst, a, b, _ unsafe.Pointer, n int) {
		switch out, x, power := elements[T](dst, n), elements[T](a, n), *(*T)(b); {
		case power == 2:
			simd.Mul(out, x, x)
		case power == -1:
			simd.ScalarDiv(out, x, 1)
		case power != 0.5:
			general(dst, a, b, nil, n)
		case simd.MinOf(x) > T(math.Inf(-1)): // this power is the square root but at −Inf and −0
			simd.Sqrt(out, x)
			simd.Abs(out, out)
		default:
			scalarPower(out, x, elements[T](b, n))
		}
	}
}

func fixedIntegerPower[T integer](general loop) loop {
	multiply, _ := functionLoop(ir.Mul, dtype.Of[T]())
	return func(dst, a, b, _ unsafe.Pointer, n int) {
		if *(*T)(b) == 2 {
			multiply(dst, a, a, nil, n)
		} else {
			general(dst, a, b, nil, n)
		}
	}
}
