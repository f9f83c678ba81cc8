package simd

import "unsafe"

// Float is the set of types that the element-wise kernels compute in.
type Float interface{ float32 | float64 }

// kernels is one implementation of each function over T. A kernel may assume
// that its slices are equally long.
type kernels[T Float] struct {
	add, sub, mul, div, min, max func(dst, a, b []T)

	addScalar, mulScalar, divScalar, scalarDiv func(dst, a []T, s T)

	addScaled func(dst, a, b []T, s T)
	mulAdd    func(dst, a, b, c []T)
	normalize func(dst, a []T, s, t T)
	fill      func(dst []T, s T)

	neg, abs, sqrt, relu, exp, log, tanh, erf, sigmoid, silu, gelu, geluSlope, geluTanh func(dst, a []T)

	sin, cos func(dst, a []T) // for |a| ≤ waveReach

	sum, maxOf, minOf func(a []T) T
	squaredDistance   func(a []T, s T) T
	expSum            func(dst, a []T, s T) T

	// These have no portable twin: without them, their callers' scalar loops do it all.
	transpose func(dst []T, dstStride int, src []T, srcStride, cols int) // Lanes rows, by a multiple of half that
	evens     func(dst, src []T)                                         // whole vectors

	// These transpose as many columns, or rows, as their index, by a multiple of Lanes.
	// Each touches half a vector of every short row, however short it is.
	split, join [5]func(dst []T, dstStride int, src []T, srcStride, n int)

	quickMax, quickMin func(a []T) T              // of a vector or more; see extreme
	search             func(a []T, s, blocks T) T // see skip

	locateMax, locateMin       func(a []T, blocks T) T // see NarrowToExtreme
	locateIntMax, locateIntMin func(a []T, blocks T) T // the same for the bits of int32 values

	rowSums, rowSquares func(dst, a []T, cols, tail int) // see sumRows
}

// The kernels in use.
var (
	kernels32 = portable[float32]()
	kernels64 = portable[float64]()
)

//go:generate go run -C ../asmgen .

func init() {
	if Accelerated() {
		useAssembly()
	}
	if Wide() {
		useAVX512()
	}
}

// Accelerated reports whether this program can run the generated assembly.
func Accelerated() bool { return instructionSet != "portable" }

// Wide reports whether some kernels use AVX-512. A vector, as contracts and [Lanes]
// count it, is still 32 bytes.
func Wide() bool { return instructionSet == "avx512" }

// InstructionSet names the kernels in use: "avx512", "avx2", "neon", "simd128-fma", "simd128" or "portable".
func InstructionSet() string { return instructionSet }

// Lanes returns how many elements of T the kernels take as one vector of 32 bytes.
func Lanes[T any]() int {
	var element T
	return 32 / int(unsafe.Sizeof(element))
}

func of[T Float]() *kernels[T] {
	if unsafe.Sizeof(T(0)) == 4 {
		return (*kernels[T])(unsafe.Pointer(&kernels32))
	}
	return (*kernels[T])(unsafe.Pointer(&kernels64))
}

// fit cuts s to n elements. Unlike s[:n], it panics if s is shorter.
func fit[T any](s []T, n int) []T { return s[:n:len(s)] }
