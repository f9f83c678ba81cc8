//go:build cgo && (linux || darwin) && (amd64 || arm64)

// Importing purego links a test dynamically. Asking for cgo keeps that out of
// cross-compiled tests, which qemu has no libraries for.

package gemm

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/weftgpu/weft/internal/kernels/parallel"
	"github.com/weftgpu/weft/internal/testing/turns"
)

// openBLAS is the library that WEFT_OPENBLAS names, set to GOMAXPROCS threads.
type openBLAS[T Number] struct {
	gemm func(order, transA, transB, m, n, k int, alpha T, a unsafe.Pointer, lda int, b unsafe.Pointer, ldb int, beta T, c unsafe.Pointer, ldc int)
	gemv func(order, trans, m, n int, alpha T, a unsafe.Pointer, lda int, x unsafe.Pointer, incX int, beta T, y unsafe.Pointer, incY int)
}

const (
	rowMajor     = 101
	untransposed = 111
	transposed   = 112
)

var loadOpenBLAS = sync.OnceValues(func() (uintptr, error) {
	// By default its idle threads spin for so long that they would slow Weft's turn.
	// 2²² cycles still bridge the gaps between its own calls.
	if err := os.Setenv("OPENBLAS_THREAD_TIMEOUT", "22"); err != nil {
		return 0, err
	}
	return purego.Dlopen(os.Getenv("WEFT_OPENBLAS"), purego.RTLD_NOW)
})

func newOpenBLAS[T Number](b *testing.B) *openBLAS[T] {
	if os.Getenv("WEFT_OPENBLAS") == "" {
		b.Skip("set WEFT_OPENBLAS to an OpenBLAS shared library, such as the one in NumPy's wheel")
	}
	library, err := loadOpenBLAS()
	if err != nil {
		b.Fatal(err)
	}
	bind := func(f any, name string) {
		for _, symbol := range []string{name, "scipy_" + name + "64_"} {
			if address, err := purego.Dlsym(library, symbol); err == nil {
				purego.RegisterFunc(f, address)
				return
			}
		}
		b.Fatalf("the library has no %s", name)
	}
	var setThreads func(int)
	bind(&setThreads, "openblas_set_num_threads")
	setThreads(runtime.GOMAXPROCS(0))
	lib, prefix := new(openBLAS[T]), byType[T, string]("cblas_s", "cblas_d", "", "")
	bind(&lib.gemm, prefix+"gemm")
	bind(&lib.gemv, prefix+"gemv")
	return lib
}

// multiply computes a product from plain into c.
func (lib *openBLAS[T]) multiply(p *Product[T], c []T) {
	a, b, out := unsafe.Pointer(&p.A.m.Data[0]), unsafe.Pointer(&p.B.m.Data[0]), unsafe.Pointer(&c[0])
	switch transB := p.B.m.ColStride != 1; {
	case p.M == 1 && transB:
		lib.gemv(rowMajor, untransposed, p.N, p.K, 1, b, p.K, a, 1, 0, out, 1)
	case p.M == 1:
		lib.gemv(rowMajor, transposed, p.K, p.N, 1, b, p.N, a, 1, 0, out, 1)
	case transB:
		lib.gemm(rowMajor, untransposed, transposed, p.M, p.N, p.K, 1, a, p.K, b, p.K, 0, out, p.N)
	default:
		lib.gemm(rowMajor, untransposed, untransposed, p.M, p.N, p.K, 1, a, p.K, b, p.N, 0, out, p.N)
	}
}

// againstOpenBLAS reports both rates and their ratio. What it costs to call
// through purego, as timed on an empty product, is not held against OpenBLAS.
func againstOpenBLAS[T Number](b *testing.B, m, n, k int, transB bool) {
	lib, pool := newOpenBLAS[T](b), parallel.New(0)
	p := plain(m, n, k, transB, normal[T])
	theirs, empty := slices.Clone(p.C.Data), p
	empty.N = 0
	weft := func() { _ = Run(b.Context(), pool, p) }
	weft()
	lib.multiply(&p, theirs)
	for i, want := range theirs {
		if got := p.C.Data[i]; !(math.Abs(float64(got-want)) <= 1e-6*float64(k)) {
			b.Fatalf("element %d is %v, and by OpenBLAS %v", i, got, want)
		}
	}
	empty.B.m.ColStride = 2 // with N = 0, only the transposed form has valid strides
	best := turns.Best(b, weft, func() { lib.multiply(&p, theirs) }, func() { lib.multiply(&empty, theirs) })
	flop, rival := 2*float64(m*n*k), best[1]-best[2]
	b.ReportMetric(flop/best[0], "GFLOP/s")
	b.ReportMetric(flop/rival, "OpenBLAS-GFLOP/s")
	b.ReportMetric(rival/best[0], "×OpenBLAS")
}

func benchmarkShapes(b *testing.B, shapes [][3]int, f64 bool) {
	for _, s := range shapes {
		for _, form := range []string{"NN", "NT"} {
			name := fmt.Sprintf("%dx%dx%d/%s", s[0], s[1], s[2], form)
			b.Run("f32/"+name, func(b *testing.B) { againstOpenBLAS[float32](b, s[0], s[1], s[2], form == "NT") })
			if f64 {
				b.Run("f64/"+name, func(b *testing.B) { againstOpenBLAS[float64](b, s[0], s[1], s[2], form == "NT") })
			}
		}
	}
}

func BenchmarkOpenBLASGemm(b *testing.B) {
	benchmarkShapes(b, [][3]int{
		{64, 64, 64}, {128, 128, 128}, {256, 256, 256}, {512, 512, 512}, {517, 517, 517},
		{1024, 1024, 1024}, {2048, 2048, 2048}, {128, 3072, 768},
	}, true)
}

func BenchmarkOpenBLASSkinny(b *testing.B) {
	benchmarkShapes(b, [][3]int{{2, 3072, 768}, {4, 3072, 768}, {8, 3072, 768}, {16, 3072, 768}, {32, 3072, 768}, {16, 16, 100_000}}, false)
}

// BenchmarkOpenBLASMatVec names each matrix by its rows and columns.
func BenchmarkOpenBLASMatVec(b *testing.B) {
	for _, s := range [][2]int{
		{256, 257}, {288, 288}, {288, 526}, {768, 288}, {512, 512}, {517, 517},
		{32000, 288}, {288, 32000}, {2000, 3210}, {5300, 2000},
	} {
		b.Run(fmt.Sprintf("Ax/%dx%d", s[0], s[1]), func(b *testing.B) { againstOpenBLAS[float32](b, 1, s[0], s[1], true) })
		b.Run(fmt.Sprintf("xA/%dx%d", s[0], s[1]), func(b *testing.B) { againstOpenBLAS[float32](b, 1, s[1], s[0], false) })
	}
}
