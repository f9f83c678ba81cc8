package fourier

import (
	"sync"
	"unsafe"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

// maxUnrolled is the largest radix that has a kernel of its own.
const maxUnrolled = 5

// kernels work on blocks. A point of a block is a vector of real parts and then one of
// imaginary parts, with a lane for each line. Elsewhere a complex number is its two parts
// side by side, unless a table is said to be a block. Strides count elements of T, and an
// order holds the offsets of points in a block. No kernel checks bounds.
type kernels[T simd.Float] struct {
	// These move all the lanes of a block, and exist only in assembly. Rows are lines whose
	// points are adjacent, and of which they take a multiple of rowGrain. Columns are lines
	// that are adjacent to each other. loadRows is a transposition, of so many scalars a row.
	loadRows                func(block []T, lanes int, src []T, stride, scalars int)
	loadColumns             func(block, src []T, stride, n int)
	storeRows, storeColumns func(dst []T, stride int, block []T, order []int32, scale T)

	// butterflies[r] takes so many groups of r·span points. In each it transforms the r points
	// from j on that are span apart, and multiplies all but the first by the j'th r−1 twiddles.
	butterflies [maxUnrolled + 1]func(block []T, groups, span int, twiddles []T)

	// oddButterflies is the same for a radix of 2·half + 1, with the twiddles in the order
	// 1, r−1, 2, r−2 and so on. Roots has cos and sin of 2πkq/r for k and q from 1 to half.
	// It overwrites r−1 points of folded.
	oddButterflies func(block []T, groups, span int, twiddles []T, half int, roots, folded []T)

	// twiddle multiplies n points by those of the block byLane, and by the numbers in byPoint.
	twiddle func(block, byLane, byPoint []T, n int)

	// modulate sets the points of the block dst to those of an order, each times a factor.
	modulate func(dst, block []T, order []int32, factors []T)

	// untangle applies [untangle] to the first n points of an order and their mirror images in it.
	untangle func(block []T, order []int32, twiddles []T, n int)

	// untangleLine does so for the first n numbers of one line, the first of which has its mirror
	// image at src[mirror]. The twiddles are the lanes of a block in turn, times re + i·im. The
	// assembly takes a multiple of the lanes.
	untangleLine func(dst, src []T, mirror int, twiddles []T, re, im T, n int)
}

// rowGrain returns how many points fill half a vector.
func rowGrain[T simd.Float]() int { return simd.Lanes[T]() / 4 }

// The kernels in use. They are set on first use, since an init function would link them
// into every program that has a CPU device.
var (
	kernels32  kernels[float32]
	kernels64  kernels[float64]
	kernelsSet sync.Once
)

func kernelsOf[T simd.Float]() *kernels[T] {
	kernelsSet.Do(func() {
		kernels32, kernels64 = portable[float32](), portable[float64]()
		if simd.Accelerated() {
			useAssembly()
		}
	})
	if unsafe.Sizeof(T(0)) == 4 {
		return (*kernels[T])(unsafe.Pointer(&kernels32))
	}
	return (*kernels[T])(unsafe.Pointer(&kernels64))
}
