package simd

import "github.com/weftgpu/weft/dtype"

// conversions is one implementation of each conversion, for whole vectors.
type conversions struct {
	fromF16  func(dst []float32, a []dtype.Float16)
	fromBF16 func(dst []float32, a []dtype.BFloat16)
	toF16    func(dst []dtype.Float16, a []float32)
	toBF16   func(dst []dtype.BFloat16, a []float32)
}

var convert = conversions{fromF16Go, fromBF16Go, toF16Go, toBF16Go}

// FromF16 widens a, exactly. Any NaN gives some NaN.
func FromF16(dst []float32, a []dtype.Float16) { vectorsThenRest(convert.fromF16, fromF16Go, dst, a) }

// FromBF16 widens a, exactly.
func FromBF16(dst []float32, a []dtype.BFloat16) {
	vectorsThenRest(convert.fromBF16, fromBF16Go, dst, a)
}

// ToF16 narrows a to the bits that dtype.NewFloat16 gives.
func ToF16(dst []dtype.Float16, a []float32) { vectorsThenRest(convert.toF16, toF16Go, dst, a) }

// ToBF16 narrows a to the bits that dtype.NewBFloat16 gives.
func ToBF16(dst []dtype.BFloat16, a []float32) { vectorsThenRest(convert.toBF16, toBF16Go, dst, a) }

func vectorsThenRest[D, S any](vectors, rest func([]D, []S), dst []D, a []S) {
	a = fit(a, len(dst))
	n := len(dst) &^ (Lanes[float32]() - 1)
	vectors(dst[:n], a[:n])
	if n < len(dst) {
		rest(dst[n:], a[n:])
	}
}

func fromF16Go(dst []float32, a []dtype.Float16) {
	for i := range dst {
		dst[i] = a[i].Float32()
	}
}

func fromBF16Go(dst []float32, a []dtype.BFloat16) {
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
