package gemm

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// stripRows is the most rows that a strip kernel takes.
const stripRows = 6

// A stripKernel sets, or with add adds to, the m×n matrix c the product
// alpha·a·b. Here 1 ≤ m ≤ stripRows and n, k ≥ 1. It reads each row of b up to a
// whole number of vectors, and checks no bounds. R says where those rows are: a
// stride, or a table of k offsets.
type stripKernel[T Number, R int | []int32] func(m, n, k int, a []T, lda int, b []T, rows R, c []T, ldc int, alpha T, add bool)

// A panelKernel is a stripKernel for a [Gathered] a and [Panels] b, whose panels are
// ldb apart. Rows has stripRows valid entries, whatever m is.
//
// It also prefetches a stream of the caller's, from the address ahead on. For every 4
// steps of a run that moves on by 2·tileLines·pace bytes, and after each panel by skip.
type panelKernel[T Number] func(m, n, k int, a []T, rows, runs []int, b []T, ldb int, c []T, ldc int, alpha T, add bool, ahead uintptr, pace, skip int)

// The heights of the vector kernels' bands.
const (
	dotBand     = 4
	combineBand = 8
)

// vectorKernels multiply a matrix w, whose rows are ld apart and at least one
// vector long, with a vector. They check no bounds.
//
// In assembly they take so many single rows, and then so many bands, whose rows lie
// that many rows apart, which is jump elements. Each row of a band thus follows on
// from the last band's, as one long stream that the processor can prefetch.
type vectorKernels[T Number, S any] struct {
	dots    func(y []T, w []S, ld int, x []T, singles, bands, jump int) // y = w·x
	combine func(y []T, w []S, ld int, x []T, singles, bands, jump int) // y += x·w

	// These exist only with AVX-512, and take rows of two vectors or more.
	wideDots, wideCombine func(y []T, w []S, ld int, x []T, singles, bands, jump int)
}

type kernels[T Number] struct {
	strip    stripKernel[T, int]
	indirect stripKernel[T, []int32] // only in assembly
	panels   panelKernel[T]          // likewise
	vectorKernels[T, T]

	// These too are only in assembly, and check no bounds. The first is indirect for one
	// row and a multiple of the lanes. The second fills whole panels that are ldd apart.
	indirectRow func(n int, a, b []T, offsets []int32, c []T, add bool)
	packPanels  func(dst []T, ldd int, src []T, lds, rows, panels int)

	// These take a multiple of the lanes, and check no bounds. See winograd.go.
	winogradInput  func(v []T, ldv int, x []T, down, across, n int)
	winogradOutput func(y []T, down, across int, m []T, ldm, n int)
}

// The kernels in use.
var (
	kernelsF32 = portable[float32]()
	kernelsF64 = portable[float64]()
	kernelsI32 = portable[int32]()
	kernelsI64 = portable[int64]()

	kernelsI8   = portableBytes(func(b int8) int32 { return int32(b) })
	kernelsE4M3 = portableBytes(dtype.Float8E4M3FN.Float32)
	kernelsE5M2 = portableBytes(dtype.Float8E5M2.Float32)

	// These exist only in assembly. Without them, operands are widened first.
	kernelsF16   vectorKernels[float32, dtype.Float16]
	kernelsBF16  vectorKernels[float32, dtype.BFloat16]
	stripOfPairs stripKernel[int32, int] // see pairs.go

	// These are for [BytePanels], and do not exist under WebAssembly either.
	panelsOfPairs, panelsOfQuads panelKernel[int32]
)

func init() {
	if simd.Accelerated() {
		useAssembly()
	}
	if simd.Wide() {
		useAVX512()
	}
}

func kernelsOf[T Number]() *kernels[T] {
	return byType[T, *kernels[T]](&kernelsF32, &kernelsF64, &kernelsI32, &kernelsI64)
}

// byType returns the argument that goes with T.
func byType[T Number, R any](f32, f64, i32, i64 any) R {
	switch any(T(0)).(type) {
	case float32:
		return f32.(R)
	case float64:
		return f64.(R)
	case int32:
		return i32.(R)
	default:
		return i64.(R)
	}
}
