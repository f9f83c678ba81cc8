package vector

import (
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A Loop applies one function to n elements. It ignores the arguments that the
// function lacks. The result may be the very memory of an argument of the same size.
type Loop func(dst, a, b, c unsafe.Pointer, n int)

type (
	function struct {
		ir.Func
		dtype dtype.DType
	}
	cast struct{ from, to dtype.DType }
)

// The kernels, which useAssembly fills in.
var (
	functions = table[function]{}
	folds32   = map[function]func(a unsafe.Pointer, n int) uint32{} // these return the result's bits
	folds64   = map[function]func(a unsafe.Pointer, n int) uint64{}
	folds8    = map[function]func(a unsafe.Pointer, n int) uint32{} // see byteFold
	casts     = table[cast]{}
	clamps    = table[dtype.DType]{}
	selects   = table[int]{} // by the size of an element
)

func init() {
	if simd.Accelerated() {
		useAssembly()
	}
	if simd.Wide() {
		useAVX512()
	}
}

// Function returns the loop for a row of ir's table on a dtype, or nil. Predicates
// give 0 or 1, and any byte but 0 is a true argument.
func Function(f ir.Func, d dtype.DType) Loop {
	switch k := functions[function{f, d}]; {
	case k == nil || !k.partial:
		return k.anyLength()
	case d == dtype.F32:
		return completed[float32](k.anyLength(), f.Row().Float)
	default:
		return completed[float64](k.anyLength(), f.Row().Float)
	}
}

// Fold returns a function that combines a slice's elements by f, in any order, or nil.
func Fold[T dtype.Element](f ir.Func) func(a []T) T {
	key := function{f, dtype.Of[T]()}
	switch key.dtype {
	case dtype.I8:
		return any(byteFold[int8](f, folds8[key])).(func([]T) T)
	case dtype.U8:
		return any(byteFold[uint8](f, folds8[key])).(func([]T) T)
	}
	if key == (function{ir.Mul, dtype.F32}) {
		product, _ := any(wideProduct()).(func([]T) T)
		return product
	}
	if key.dtype.Size() == 4 {
		return typedFold[T](folds32[key])
	}
	return typedFold[T](folds64[key])
}

// byteFold completes a kernel for the minimum or maximum of a vector or more,
// which returns four candidates. The slice must not be empty.
func byteFold[T int8 | uint8](f ir.Func, fold func(a unsafe.Pointer, n int) uint32) func(a []T) T {
	if fold == nil {
		return nil
	}
	return func(a []T) T {
		if len(a) >= simd.Lanes[T]() {
			bits := fold(unsafe.Pointer(&a[0]), len(a))
			if f == ir.Max {
				return max(T(bits), T(bits>>8), T(bits>>16), T(bits>>24))
			}
			return min(T(bits), T(bits>>8), T(bits>>16), T(bits>>24))
		}
		if f == ir.Max {
			return slices.Max(a)
		}
		return slices.Min(a)
	}
}

func typedFold[T, Bits any](fold func(a unsafe.Pointer, n int) Bits) func(a []T) T {
	if fold == nil {
		return nil
	}
	return func(a []T) T {
		bits := fold(unsafe.Pointer(unsafe.SliceData(a)), len(a))
		return *(*T)(unsafe.Pointer(&bits))
	}
}

// Cast returns the loop for ir.Cast between two dtypes, or nil.
func Cast(from, to dtype.DType) Loop { return casts[cast{from, to}].anyLength() }

// Where returns the loop for ir.Where on elements of so many bytes, or nil.
func Where(size int) Loop { return selects[size].anyLength() }

// Clamp returns the loop for Min(Max(a, b), c) on a dtype, or nil.
func Clamp(d dtype.DType) Loop { return clamps[d].anyLength() }
