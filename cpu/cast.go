package cpu

import (
	"math"
	"math/bits"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
	"github.com/weftgpu/weft/internal/kernels/vector"
)

// widenLoop converts a narrow dtype to its wide one, which is exact.
func widenLoop(from dtype.DType) loop {
	if l := vector.Cast(from, ir.Wide(from)); l != nil {
		return l
	}
	switch from {
	case dtype.F16:
		return unary(simd.FromF16)
	case dtype.BF16:
		return unary(simd.FromBF16)
	case dtype.F8E4M3FN:
		return unary(simd.FromE4M3)
	case dtype.F8E5M2:
		return unary(simd.FromE5M2)
	case dtype.I8:
		return unary(simd.FromI8)
	case dtype.U8:
		return unary(convert[uint8, uint32])
	default:
		return unary(func(dst []uint32, a []uint8) {
			for i := range dst {
				dst[i] = uint32(truth(a[i]))
			}
		})
	}
}

// castLoops returns the steps that convert a wide dtype to any other, as
// ir.Cast does. The rarer pairs go by way of F64 or I64, which hold every value
// that matters, so that there is not a loop for each.
func castLoops(from, to dtype.DType) []loop {
	if l := vector.Cast(from, to); l != nil {
		return []loop{l}
	}
	if first, second := vector.Cast(from, dtype.F64), vector.Cast(dtype.F64, to); first != nil && from.IsInteger() && from != dtype.I64 {
		return []loop{first, second}
	}
	return plainCastLoops(from, to)
}

// plainCastLoops is castLoops without package vector.
func plainCastLoops(from, to dtype.DType) []loop {
	switch {
	case from == dtype.F32 && to == dtype.F16:
		return []loop{unary(simd.ToF16)}
	case from == dtype.F32 && to == dtype.BF16:
		return []loop{unary(simd.ToBF16)}
	case from == dtype.F32 && to == dtype.I32:
		return []loop{saturate[float32, int32](math.MinInt32, math.MaxInt32)}
	case from == dtype.I32 && to == dtype.F32:
		return []loop{unary(convert[int32, float32])}
	case from == dtype.U32 && to == dtype.F32:
		return []loop{unary(convert[uint32, float32])}
	case from.IsInteger() && to.IsInteger():
		return wrapLoops(from, to)
	case from == dtype.F64:
		return []loop{fromFloat64(to)}
	case to == dtype.F64:
		return []loop{toFloat64(from)}
	case from == dtype.I64:
		return []loop{unary(roundToOdd), fromFloat64(to)}
	default:
		return []loop{toFloat64(from), fromFloat64(to)}
	}
}

func wrapLoops(from, to dtype.DType) []loop {
	switch {
	case to.Size() == 1 && from == dtype.I64:
		return []loop{unary(convert[int64, uint8])}
	case to.Size() == 1:
		return []loop{unary(convert[uint32, uint8])}
	case from == dtype.I64:
		return []loop{unary(convert[int64, uint32])}
	case to.Size() == 4:
		return nil // the same bits
	case from == dtype.I32:
		return []loop{unary(convert[int32, int64])}
	default:
		return []loop{unary(convert[uint32, int64])}
	}
}

func toFloat64(from dtype.DType) loop {
	switch from {
	case dtype.F32:
		return unary(convert[float32, float64])
	case dtype.I32:
		return unary(convert[int32, float64])
	case dtype.U32:
		return unary(convert[uint32, float64])
	default:
		return unary(convert[int64, float64])
	}
}

func fromFloat64(to dtype.DType) loop {
	switch to {
	case dtype.F32:
		return unary(convert[float64, float32])
	case dtype.F16:
		return encode(dtype.NewFloat16)
	case dtype.BF16:
		return encode(dtype.NewBFloat16)
	case dtype.F8E4M3FN:
		return encode(dtype.NewFloat8E4M3FN)
	case dtype.F8E5M2:
		return encode(dtype.NewFloat8E5M2)
	case dtype.I8:
		return saturate[float64, int8](math.MinInt8, math.MaxInt8)
	case dtype.U8:
		return saturate[float64, uint8](0, math.MaxUint8)
	case dtype.I32:
		return saturate[float64, int32](math.MinInt32, math.MaxInt32)
	case dtype.U32:
		return saturate[float64, uint32](0, math.MaxUint32)
	case dtype.I64:
		return saturate[float64, int64](math.MinInt64, math.MaxInt64)
	default:
		return unary(func(dst []bool, a []float64) {
			for i := range dst {
				dst[i] = a[i] != 0
			}
		})
	}
}

func convert[T, R number | int8 | uint8](dst []R, a []T) {
	for i := range dst {
		dst[i] = R(a[i])
	}
}

func encode[R any](round func(float64) R) loop {
	return unary(func(dst []R, a []float64) {
		for i := range dst {
			dst[i] = round(a[i])
		}
	})
}

// saturate truncates floats to integers. Go leaves the conversion of one outside
// the range to the processor.
func saturate[T simd.Float, R integer | int8 | uint8](lowest, highest R) loop {
	below, above := float64(lowest), float64(highest)
	return unary(func(dst []R, a []T) {
		for i := range dst {
			switch v := float64(a[i]); {
			case v > below && v < above:
				dst[i] = R(v)
			case v >= above:
				dst[i] = highest
			case v <= below:
				dst[i] = lowest
			default:
				dst[i] = 0
			}
		}
	})
}

// roundToOdd converts to float64 with the last bit set if any were lost, so
// that rounding to a shorter float gives what rounding the integer would.
func roundToOdd(dst []float64, a []int64) {
	for i, v := range a {
		magnitude := uint64(max(v, -v))
		if lost := bits.Len64(magnitude) - 53; lost > 0 {
			mask := uint64(1)<<lost - 1
			magnitude = (magnitude | (magnitude&mask + mask)) &^ mask
		}
		dst[i] = math.Copysign(float64(magnitude), float64(v))
	}
}
