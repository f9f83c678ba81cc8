package simd

import "github.com/weftgpu/weft/dtype"

// conversions is one implementation of each conversion, for whole vectors.
type conversions struct {
	fromF16  func(dst []float32, a []dtype.Float16)
	fromBF16 func(dst []float32, a []dtype.BFloat16)
	fromE4M3 func(dst []float32, a []dtype.Float8E4M3FN)
	fromE5M2 func(dst []float32, a []dtype.Float8E5M2)
	toF16    func(dst []dtype.Float16, a []float32)
	toBF16   func(dst []dtype.BFloat16, a []float32)

	fromI8, fromI8Pairs func(dst []int32, a []int8)
	zipI8               func(dst []int32, a, b []int8)

	// These exist only in assembly. Each word of dst takes the bits of one element of each argument.
	zipU16 func(dst []float32, a, b []uint16)
	zipU8  func(dst []float32, a, b, c, d []uint8)
}

var convert = conversions{
	fromF16: widenGo[dtype.Float16], fromBF16: widenGo[dtype.BFloat16],
	fromE4M3: widenGo[dtype.Float8E4M3FN], fromE5M2: widenGo[dtype.Float8E5M2],
	toF16: toF16Go, toBF16: toBF16Go,
	fromI8: fromI8Go, fromI8Pairs: fromI8PairsGo, zipI8: zipI8Go,
}

// FromF16 widens a, exactly. Any NaN gives some NaN.
func FromF16(dst []float32, a []dtype.Float16) { vectorsThenRest(convert.fromF16, widenGo, dst, a) }

// FromBF16 widens a, exactly.
func FromBF16(dst []float32, a []dtype.BFloat16) {
	vectorsThenRest(convert.fromBF16, widenGo, dst, a)
}

// FromE4M3 widens a, exactly.
func FromE4M3(dst []float32, a []dtype.Float8E4M3FN) {
	vectorsThenRest(convert.fromE4M3, widenGo, dst, a)
}

// FromE5M2 widens a, exactly.
func FromE5M2(dst []float32, a []dtype.Float8E5M2) {
	vectorsThenRest(convert.fromE5M2, widenGo, dst, a)
}

// ToF16 narrows a to the bits that dtype.NewFloat16 gives.
func ToF16(dst []dtype.Float16, a []float32) { vectorsThenRest(convert.toF16, toF16Go, dst, a) }

// ToBF16 narrows a to the bits that dtype.NewBFloat16 gives.
func ToBF16(dst []dtype.BFloat16, a []float32) { vectorsThenRest(convert.toBF16, toBF16Go, dst, a) }

func wholeVectors(n int) int { return n &^ (Lanes[float32]() - 1) }

func vectorsThenRest[D, S any](vectors, rest func([]D, []S), dst []D, a []S) {
	a = fit(a, len(dst))
	n := wholeVectors(len(dst))
	vectors(dst[:n], a[:n])
	if n < len(dst) {
		rest(dst[n:], a[n:])
	}
}

func widenGo[S interface{ Float32() float32 }](dst []float32, a []S) {
	for i := range dst {
		dst[i] = a[i].Float32()
	}
}

func toF16Go(dst []dtype.Float16, a []float32) {
	for i := range dst {
		dst[i] = dtype.NewFloat16(float64(a[i]))
	}
}

func toBF16Go(dst []dtype.BFloat16, a []float32) {
	for i := range dst {
		dst[i] = dtype.NewBFloat16(float64(a[i]))
	}
}
