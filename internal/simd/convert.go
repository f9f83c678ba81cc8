package simd

import "github.com/weftgpu/weft/dtype"

// conversions is one implementation of each conversion.
type conversions struct {
	fromF16  func(dst []float32, a []dtype.Float16)
	fromBF16 func(dst []float32, a []dtype.BFloat16)
	toF16    func(dst []dtype.Float16, a []float32)
	toBF16   func(dst []dtype.BFloat16, a []float32)
}

var convert = conversions{fromF16Go, fromBF16Go, toF16Go, toBF16Go}

// FromF16 widens a, exactly. Any NaN gives some NaN.
func FromF16(dst []float32, a []dtype.Float16) { convert.fromF16(dst, fit(a, len(dst))) }

// FromBF16 widens a, exactly.
func FromBF16(dst []float32, a []dtype.BFloat16) { convert.fromBF16(dst, fit(a, len(dst))) }

// ToF16 narrows a to the bits that dtype.NewFloat16 gives.
func ToF16(dst []dtype.Float16, a []float32) { convert.toF16(dst, fit(a, len(dst))) }

// ToBF16 narrows a to the bits that dtype.NewBFloat16 gives.
func ToBF16(dst []dtype.BFloat16, a []float32) { convert.toBF16(dst, fit(a, len(dst))) }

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
