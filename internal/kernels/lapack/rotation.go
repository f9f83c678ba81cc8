package lapack

import (
	"math"
	"sync"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// givens returns the rotation that takes (f, g) to (r, 0): c·f + s·g = r.
func givens(f, g float64) (c, s, r float64) {
	squares := f*f + g*g
	if squares < 0x1p-900 {
		return tinyGivens(f, g)
	}
	r = math.Sqrt(squares)
	return f / r, g / r, r
}

func tinyGivens(f, g float64) (c, s, r float64) {
	if g == 0 {
		return 1, 0, f
	}
	f, g = f*0x1p600, g*0x1p600
	r = math.Sqrt(f*f + g*g)
	return f / r, g / r, r * 0x1p-600
}

// stripLines is the width of a strip in cache lines: four vectors, which stay in registers.
const stripLines = 2

// A rotateKernel applies count rotations to a strip. The first takes the rows x at start and
// y at start+step to c·x + s·y and c·y − s·x, and each one after it starts at the last one's
// y. Rotations holds c, s and −s for each. It checks no bounds.
type rotateKernel[T float] func(strip []T, start, step int, rotations []T, count int)

var (
	rotate32 rotateKernel[float32] = rotatePortable[float32]
	rotate64 rotateKernel[float64] = rotatePortable[float64]

	// chooseKernels is no init function, which would link the WebAssembly modules
	// into programs that never call it.
	chooseKernels sync.Once
)

func rotateKernelOf[T float]() rotateKernel[T] {
	chooseKernels.Do(func() {
		if simd.Accelerated() {
			useAssembly()
		}
	})
	return byType[T, any](rotate32, rotate64).(rotateKernel[T])
}

func rotatePortable[T float](strip []T, start, step int, rotations []T, count int) {
	width := stripLines * lineElements[T]()
	for k := range count {
		c, s := rotations[3*k], rotations[3*k+1]
		x, y := strip[start:][:width], strip[start+step:][:width]
		for j := range x {
			x[j], y[j] = c*x[j]+s*y[j], c*y[j]-s*x[j]
		}
		start += step
	}
}

// A basis is the rows of an orthogonal matrix, which an iteration rotates. The columns are
// stored in narrow strips, and rotations are queued. So each strip takes thousands of
// them while it is in one thread's cache.
type basis[T float] struct {
	n      int // 0 if the vectors are not wanted
	strips []T
	rotate rotateKernel[T]

	sweeps    []sweep
	rotations []T
}

// A sweep is some rotations of neighbouring rows, from one row on, downwards or upwards.
type sweep struct{ first, direction, count int }

// queuedRotations is how many rotations fit in L2 beside a strip.
const queuedRotations = 8 << 10

func stripWidth[T float]() int { return stripLines * lineElements[T]() }

// strip returns strip i, with its padding.
func (b *basis[T]) strip(i int) []T { return b.strips[i*b.n*stripWidth[T]():][:b.n*stripWidth[T]()] }

// load makes b the transpose of the product of h, after as many rows and columns of the
// identity as make n.
func (b *basis[T]) load(w *worker[T], h reflectors[T], n int) {
	width := stripWidth[T]()
	b.n, b.rotate, b.strips = n, rotateKernelOf[T](), w.take(intmath.RoundUp(n, width)*n)
	defer w.release(w.top)
	q, skipped := w.columnMajor(n, n), n-len(h.tau)
	q.setIdentity()
	w.expand(q.corner(skipped, skipped), h)
	clear(b.strip((n - 1) / width))
	for j := 0; j < n; j += width {
		cols := min(width, n-j)
		w.copy(dense(b.strip(j/width), n, width).block(0, 0, n, cols), q.transposed().block(0, j, n, cols))
	}
}

// reset forgets the vectors, and all that was queued for them.
func (b *basis[T]) reset() { *b = basis[T]{sweeps: b.sweeps[:0], rotations: b.rotations[:0]} }

// begin starts a sweep, whose rotations are to be added.
func (b *basis[T]) begin(w *worker[T], s sweep) {
	if b.n == 0 {
		return
	}
	if len(b.rotations) >= 3*queuedRotations {
		b.flush(w)
	}
	b.sweeps = append(b.sweeps, s)
}

func (b *basis[T]) add(c, s float64) {
	if b.n > 0 {
		b.rotations = append(b.rotations, T(c), T(s), T(-s))
	}
}

// flush applies the queued rotations.
func (b *basis[T]) flush(w *worker[T]) {
	if strips := intmath.CeilDiv(b.n, stripWidth[T]()); strips == 1 {
		b.rotateStrips(0, 1)
	} else {
		w.pool.For(strips, 1, b.rotateStrips)
	}
	b.sweeps, b.rotations = b.sweeps[:0], b.rotations[:0]
}

func (b *basis[T]) rotateStrips(from, to int) {
	width := stripWidth[T]()
	for i := from; i < to; i++ {
		strip, rotations := b.strip(i), b.rotations
		for _, s := range b.sweeps {
			b.rotate(strip, s.first*width, s.direction*width, rotations[:3*s.count], s.count)
			rotations = rotations[3*s.count:]
		}
	}
}

// store copies b's rows to those of a row-major dst, in the given order.
func (b *basis[T]) store(w *worker[T], dst matrix[T], order []int) {
	b.flush(w)
	width := stripWidth[T]()
	for j := 0; j < b.n; j += width {
		strip := b.strip(j / width)
		for i, from := range order {
			copy(dst.row(i)[j:], strip[from*width:][:width])
		}
	}
}

// storeColumns is store for the columns of dst.
func (b *basis[T]) storeColumns(w *worker[T], dst matrix[T], order []int) {
	defer w.release(w.top)
	rows := w.matrix(b.n, b.n)
	b.store(w, rows, order)
	w.copy(dst, rows.transposed())
}
