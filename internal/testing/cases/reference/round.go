package reference

import (
	"math"

	"github.com/weftgpu/weft/dtype"
)

// A format describes a float by its values, not by its bits.
type format struct {
	digits      int // binary, with the leading one
	minExponent int // of the smallest normal value
	largest     float64
}

func formatOf(dt dtype.DType) format {
	switch dt {
	case dtype.F32:
		return format{24, -126, math.MaxFloat32}
	case dtype.F16:
		return format{11, -14, 65504}
	case dtype.BF16:
		return format{8, -126, 0x1.fep127}
	case dtype.F8E4M3FN:
		return format{4, -6, 448}
	case dtype.F8E5M2:
		return format{3, -14, 57344}
	default:
		return format{53, -1022, math.MaxFloat64}
	}
}

// Epsilon is the unit of the error bounds for results of type dt. Every float
// but f64 is computed in f32, whose values just above 1 are this far apart.
// For f64 it is twice that gap, since the reference errs as much as a device.
func Epsilon(dt dtype.DType) float64 {
	if dt == dtype.F64 {
		return 0x1p-51
	}
	return 0x1p-23
}

func smallestNormal(dt dtype.DType) float64 {
	if dt == dtype.F64 {
		return 0x1p-1022
	}
	return 0x1p-126
}

// Range returns the lowest and highest finite values of dt. For i64 it stops
// short, where the product of two values is still exact in a float64.
func Range(dt dtype.DType) (lo, hi float64) {
	switch dt {
	case dtype.Bool:
		return 0, 1
	case dtype.I8:
		return math.MinInt8, math.MaxInt8
	case dtype.U8:
		return 0, math.MaxUint8
	case dtype.I32:
		return math.MinInt32, math.MaxInt32
	case dtype.U32:
		return 0, math.MaxUint32
	case dtype.I64:
		return -1 << 26, 1 << 26
	default:
		return -formatOf(dt).largest, formatOf(dt).largest
	}
}

// Round returns the value that stands for v in dt. Floats round to nearest
// even, and integers truncate and wrap.
func Round(dt dtype.DType, v float64) float64 {
	switch {
	case dt == dtype.Bool:
		return truth(v != 0)
	case dt == dtype.I64:
		return math.Trunc(v) + 0 // adding 0 turns -0 into 0
	case dt.IsInteger():
		return wrapInteger(dt, int64(v))
	case dt == dtype.F64 || v == 0 || math.IsNaN(v):
		return v
	}
	f := formatOf(dt)
	_, exponent := math.Frexp(v)
	step := max(exponent-1, f.minExponent) - (f.digits - 1)
	v = math.Ldexp(math.RoundToEven(math.Ldexp(v, -step)), step)
	switch {
	case math.Abs(v) <= f.largest:
		return v
	case dt == dtype.F8E4M3FN:
		return math.NaN()
	default:
		return math.Copysign(math.Inf(1), v)
	}
}

func wrapInteger(dt dtype.DType, v int64) float64 {
	switch dt {
	case dtype.Bool:
		return float64(v & 1)
	case dtype.I8:
		return float64(int8(v))
	case dtype.U8:
		return float64(uint8(v))
	case dtype.I32:
		return float64(int32(v))
	case dtype.U32:
		return float64(uint32(v))
	default:
		return float64(v)
	}
}

// Cast converts an array. A float becomes an integer by truncation, saturating
// at the integer's limits, with NaN as 0.
func Cast(x *Array, dt dtype.DType) *Array {
	lo, hi := Range(dt)
	if dt == dtype.I64 {
		lo, hi = math.MinInt64, math.MaxInt64
	}
	return Generate(dt, x.Shape, func(index []int) float64 {
		v := x.At(index...)
		if x.DType.IsFloat() && dt.IsInteger() {
			if math.IsNaN(v) {
				return 0
			}
			v = min(max(v, lo), hi)
		}
		return Round(dt, v)
	})
}

// Decode returns the value of a bit pattern of a float of 8 or 16 bits.
func Decode(dt dtype.DType, bits int) float64 {
	f, signBit := formatOf(dt), 1<<(8*dt.Size()-1)
	one := 1 << (f.digits - 1)
	exponent, fraction := bits%signBit/one, bits%one
	significand := fraction
	if exponent > 0 {
		significand += one
	}
	v := math.Ldexp(float64(significand), max(exponent, 1)-1+f.minExponent-(f.digits-1))
	if v > f.largest {
		if v = math.Inf(1); fraction != 0 {
			v = math.NaN()
		}
	}
	if bits >= signBit {
		return -v
	}
	return v
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
