package element

import (
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
)

// Encode converts values to elements of dtype d, which must be valid. The
// result may share the memory of values.
func Encode[T dtype.Convertible](d dtype.DType, values []T) ([]byte, error) {
	from, to := formatOfGo[T](), formatOf(d)
	if from.same(to) {
		return memory(values), nil
	}
	data := make([]byte, len(values)*to.size)
	return data, convert(data, to, memory(values), from)
}

// Decode converts elements of dtype d to Go values.
func Decode[T dtype.Convertible](d dtype.DType, data []byte) ([]T, error) {
	values := make([]T, len(data)/d.Size())
	to := formatOfGo[T]()
	to.name = fmt.Sprintf("%T", *new(T))
	return values, convert(memory(values), to, data, formatOf(d))
}

func memory[T dtype.Convertible](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(*new(T))))
}

// convert fails at the first element that does not fit. A float format rounds
// a value, but a finite one must stay finite. The others must hold it exactly.
func convert(dst []byte, to format, src []byte, from format) error {
	if from.same(to) {
		copy(dst, src)
		return nil
	}
	for i := range len(src) / from.size {
		in, out := src[i*from.size:], dst[i*to.size:]
		if from.float != 0 {
			if v := Get(from.float, in); !to.putFloat(out, v) {
				return fmt.Errorf("%s cannot hold the value %v of element %d", to.name, v, i)
			}
		} else if n := from.integer(in); !to.putInteger(out, n) {
			return fmt.Errorf("%s cannot hold the value %v of element %d", to.name, n, i)
		}
	}
	return nil
}

// A format says how a number is stored, in a tensor or in a Go slice.
type format struct {
	name     string
	size     int         // in bytes
	float    dtype.DType // 0 for integers and bools
	signed   bool
	greatest uint64 // for integers and bools
}

func (f format) same(other format) bool {
	other.name = f.name
	return f == other
}

func integerFormat(size int, signed bool) format {
	f := format{size: size, signed: signed, greatest: math.MaxUint64 >> (64 - 8*size)}
	if signed {
		f.greatest >>= 1
	}
	return f
}

func formatOf(d dtype.DType) format {
	f := integerFormat(d.Size(), d != dtype.U8 && d != dtype.U32)
	if d.IsFloat() {
		f = format{size: d.Size(), float: d}
	} else if d == dtype.Bool {
		f = format{size: 1, greatest: 1}
	}
	f.name = d.String()
	return f
}

func formatOfGo[T dtype.Convertible]() format {
	var zero T
	switch any(zero).(type) {
	case float32:
		return formatOf(dtype.F32)
	case float64:
		return formatOf(dtype.F64)
	case dtype.Float16:
		return formatOf(dtype.F16)
	case dtype.BFloat16:
		return formatOf(dtype.BF16)
	case dtype.Float8E4M3FN:
		return formatOf(dtype.F8E4M3FN)
	case dtype.Float8E5M2:
		return formatOf(dtype.F8E5M2)
	case bool:
		return formatOf(dtype.Bool)
	case int, int8, int16, int32, int64:
		return integerFormat(int(unsafe.Sizeof(zero)), true)
	default:
		return integerFormat(int(unsafe.Sizeof(zero)), false)
	}
}

// An integer is any value of int64 or of uint64.
type integer struct {
	negative  bool
	magnitude uint64
}

func (n integer) String() string {
	if n.negative {
		return fmt.Sprint("-", n.magnitude)
	}
	return fmt.Sprint(n.magnitude)
}

// integer returns the first element of b.
func (f *format) integer(b []byte) integer {
	var word uint64
	for i := range f.size {
		word |= uint64(b[i]) << (8 * i)
	}
	if f.signed && word > f.greatest {
		return integer{negative: true, magnitude: 2*(f.greatest+1) - word}
	}
	return integer{magnitude: word}
}

// putFloat sets the first element of b to v, and reports whether v fits.
func (f *format) putFloat(b []byte, v float64) bool {
	if f.float == 0 {
		size := math.Abs(v)
		return size < 0x1p64 && size == math.Trunc(size) && f.putInteger(b, integer{v < 0, uint64(size)})
	}
	Put(f.float, b, v)
	stored := Get(f.float, b)
	return math.IsNaN(stored) == math.IsNaN(v) && math.IsInf(stored, 0) == math.IsInf(v, 0)
}

// putInteger sets the first element of b to n, and reports whether n fits.
func (f *format) putInteger(b []byte, n integer) bool {
	if f.float != 0 {
		return f.putFloat(b, n.toFloat(f.float))
	}
	word, fits := n.magnitude, n.magnitude <= f.greatest
	if n.negative {
		word, fits = -n.magnitude, f.signed && n.magnitude <= f.greatest+1
	}
	for i := range f.size {
		b[i] = byte(word >> (8 * i))
	}
	return fits
}

// toFloat returns a float64 that rounds to the same value of d as n does. On the
// way to a narrower type it rounds to odd, which avoids double rounding.
func (n integer) toFloat(d dtype.DType) float64 {
	m := n.magnitude
	if extra := bits.Len64(m) - 53; extra > 0 && d != dtype.F64 && m&(1<<extra-1) != 0 {
		m = (m>>extra | 1) << extra
	}
	if n.negative {
		return -float64(m)
	}
	return float64(m)
}
