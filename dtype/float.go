package dtype

import (
	"math"
	"strconv"
)

// Float16 holds the bits of an IEEE 754 half: 5 of exponent, 10 of fraction.
type Float16 uint16

// BFloat16 holds the upper half of a float32: 8 bits of exponent, 7 of fraction.
type BFloat16 uint16

// Float8E4M3FN holds 4 bits of exponent and 3 of fraction. It has no
// infinities, and its largest value is 448.
type Float8E4M3FN uint8

// Float8E5M2 holds 5 bits of exponent and 2 of fraction. Its largest finite
// value is 57344.
type Float8E5M2 uint8

// NewFloat16 rounds v to the nearest Float16.
func NewFloat16(v float64) Float16 { return Float16(half.encode(v)) }

// NewBFloat16 rounds v to the nearest BFloat16.
func NewBFloat16(v float64) BFloat16 { return BFloat16(brain.encode(v)) }

// NewFloat8E4M3FN rounds v to the nearest Float8E4M3FN.
func NewFloat8E4M3FN(v float64) Float8E4M3FN { return Float8E4M3FN(e4m3.encode(v)) }

// NewFloat8E5M2 rounds v to the nearest Float8E5M2.
func NewFloat8E5M2(v float64) Float8E5M2 { return Float8E5M2(e5m2.encode(v)) }

// Float32 returns the exact value of f.
func (f Float16) Float32() float32 { return half.decode(uint32(f)) }

// Float32 returns the exact value of f.
func (f BFloat16) Float32() float32 { return math.Float32frombits(uint32(f) << 16) }

// Float32 returns the exact value of f.
func (f Float8E4M3FN) Float32() float32 { return e4m3.decode(uint32(f)) }

// Float32 returns the exact value of f.
func (f Float8E5M2) Float32() float32 { return e5m2.decode(uint32(f)) }

// String returns the value of f in decimal.
func (f Float16) String() string { return decimal(f.Float32()) }

// String returns the value of f in decimal.
func (f BFloat16) String() string { return decimal(f.Float32()) }

// String returns the value of f in decimal.
func (f Float8E4M3FN) String() string { return decimal(f.Float32()) }

// String returns the value of f in decimal.
func (f Float8E5M2) String() string { return decimal(f.Float32()) }

func decimal(v float32) string { return strconv.FormatFloat(float64(v), 'g', -1, 32) }

// A format describes a binary float narrower than float32.
type format struct {
	exponent, fraction int    // widths in bits
	overflow           uint32 // the first pattern past the largest finite value
	nan                uint32 // the quiet NaN; equal to overflow where there is no infinity
}

var (
	half  = format{exponent: 5, fraction: 10, overflow: 0x7c00, nan: 0x7e00}
	brain = format{exponent: 8, fraction: 7, overflow: 0x7f80, nan: 0x7fc0}
	e4m3  = format{exponent: 4, fraction: 3, overflow: 0x7f, nan: 0x7f}
	e5m2  = format{exponent: 5, fraction: 2, overflow: 0x7c, nan: 0x7e}
)

func (f *format) bias() int { return 1<<(f.exponent-1) - 1 }

// encode starts from a float64, so that no caller has to round twice.
func (f *format) encode(v float64) uint32 {
	bits := math.Float64bits(v)
	sign := uint32(bits>>63) << (f.exponent + f.fraction)
	if math.IsNaN(v) {
		return sign | f.nan
	}
	exponent := int(bits>>52&0x7ff) - 1023 + f.bias()
	drop := 52 - f.fraction
	if exponent < 1 { // subnormal: the significand slides right instead
		drop = min(drop+1-exponent, 63)
		exponent = 1
	}
	significand := bits&(1<<52-1) | 1<<52
	rounded := (significand + 1<<(drop-1) - 1 + significand>>drop&1) >> drop
	// The leading one, and any carry from rounding, add into the exponent.
	magnitude := uint64(exponent-1)<<f.fraction + rounded
	return sign | uint32(min(magnitude, uint64(f.overflow)))
}

func (f *format) decode(bits uint32) float32 {
	width := f.exponent + f.fraction
	sign, magnitude := bits>>width<<31, bits&(1<<width-1)
	var wide uint32
	switch {
	case magnitude == f.overflow && f.overflow != f.nan:
		wide = 0x7f800000
	case magnitude >= f.overflow:
		wide = 0x7fc00000
	case magnitude>>f.fraction == 0:
		step := math.Float32frombits(uint32(128-f.bias()-f.fraction) << 23)
		wide = math.Float32bits(float32(magnitude) * step)
	default:
		wide = magnitude<<(23-f.fraction) + uint32(127-f.bias())<<23
	}
	return math.Float32frombits(sign | wide)
}
