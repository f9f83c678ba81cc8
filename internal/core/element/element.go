// Package element reads and writes tensor elements in host memory.
//
// Devices, files and every platform that Weft supports are little-endian, so a
// Go slice has the same bytes as the buffer it fills.
package element

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
)

// Bytes returns the memory of s.
func Bytes[T dtype.Element](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*dtype.Of[T]().Size())
}

// Get returns the first element of b. It is exact, but for I64 values past 2⁵³.
func Get(d dtype.DType, b []byte) float64 {
	switch d {
	case dtype.F32:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	case dtype.F64:
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	case dtype.F16:
		return float64(dtype.Float16(binary.LittleEndian.Uint16(b)).Float32())
	case dtype.BF16:
		return float64(dtype.BFloat16(binary.LittleEndian.Uint16(b)).Float32())
	case dtype.F8E4M3FN:
		return float64(dtype.Float8E4M3FN(b[0]).Float32())
	case dtype.F8E5M2:
		return float64(dtype.Float8E5M2(b[0]).Float32())
	default:
		return float64(Int(d, b))
	}
}

// Int returns the first element of b, which is of an integer type or Bool.
func Int(d dtype.DType, b []byte) int64 {
	switch d {
	case dtype.I8:
		return int64(int8(b[0]))
	case dtype.I32:
		return int64(int32(binary.LittleEndian.Uint32(b)))
	case dtype.U32:
		return int64(binary.LittleEndian.Uint32(b))
	case dtype.I64:
		return int64(binary.LittleEndian.Uint64(b))
	default:
		return int64(b[0])
	}
}

// Put sets the first element of b to v, which d must hold. Floats are rounded.
func Put(d dtype.DType, b []byte, v float64) {
	var bits uint64
	switch d {
	case dtype.F32:
		bits = uint64(math.Float32bits(float32(v)))
	case dtype.F64:
		bits = math.Float64bits(v)
	case dtype.F16:
		bits = uint64(dtype.NewFloat16(v))
	case dtype.BF16:
		bits = uint64(dtype.NewBFloat16(v))
	case dtype.F8E4M3FN:
		bits = uint64(dtype.NewFloat8E4M3FN(v))
	case dtype.F8E5M2:
		bits = uint64(dtype.NewFloat8E5M2(v))
	default:
		bits = uint64(int64(v))
	}
	for i := range d.Size() {
		b[i] = byte(bits >> (8 * i))
	}
}

// Round returns the value that d stores for v, which d must hold.
func Round(d dtype.DType, v float64) float64 {
	var b [8]byte
	Put(d, b[:], v)
	return Get(d, b[:])
}

// Holds reports whether d can store v. A float type stores anything, rounded;
// the others store whole numbers in their range.
func Holds(d dtype.DType, v float64) bool {
	switch {
	case d.IsFloat():
		return true
	case d == dtype.Bool:
		return v == 0 || v == 1
	default:
		return d.IsInteger() && v >= -0x1p63 && v < 0x1p63 && Round(d, v) == v
	}
}
