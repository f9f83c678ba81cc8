package cpu

import (
	"unsafe"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

// elements returns the n values that start at p.
func elements[T any](p unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(p), n) }

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// A grid is rows and columns of elements in memory. Its position and strides
// count elements.
type grid struct {
	base                 unsafe.Pointer
	size                 int // of an element, in bytes
	position             int
	rowStride, colStride int
}

// gridOf returns the grid that fills s, with rows that start stride apart.
func gridOf[T any](s []T, stride int) grid {
	return denseGrid(unsafe.Pointer(unsafe.SliceData(s)), sizeOf[T](), stride)
}

func denseGrid(base unsafe.Pointer, size, cols int) grid {
	return grid{base: base, size: size, rowStride: cols, colStride: 1}
}

// at returns the address of an element, which must exist.
func (g *grid) at(row, col int) unsafe.Pointer {
	return unsafe.Add(g.base, (g.position+row*g.rowStride+col*g.colStride)*g.size)
}

// from returns the part of g that starts at an element.
func (g *grid) from(row, col int) grid {
	part := *g
	part.position += row*g.rowStride + col*g.colStride
	return part
}

func (g *grid) transposed() grid {
	return grid{g.base, g.size, g.position, g.colStride, g.rowStride}
}

// isDense reports whether the first rows and columns are one unbroken run.
func (g *grid) isDense(rows, cols int) bool {
	return (cols == 1 || g.colStride == 1) && (rows == 1 || g.rowStride == cols)
}

// span returns the memory from the first element of g to its last. No stride is negative.
func span[T any](g *grid, rows, cols int) []T {
	return elements[T](g.at(0, 0), (rows-1)*g.rowStride+(cols-1)*g.colStride+1)
}

// copyGrid moves the bits of rows×cols elements between grids that are apart.
func copyGrid(dst, src *grid, rows, cols int) {
	switch dst.size {
	case 1:
		copyElements[uint8](dst, src, rows, cols)
	case 2:
		copyElements[uint16](dst, src, rows, cols)
	case 4:
		copyElements[uint32](dst, src, rows, cols)
	default:
		copyElements[uint64](dst, src, rows, cols)
	}
}

// stage moves g to dense memory, with its contents if they are wanted.
func stage(g *grid, memory unsafe.Pointer, rows, cols int, contents bool) {
	dense := denseGrid(memory, g.size, cols)
	if contents {
		copyGrid(&dense, g, rows, cols)
	}
	*g = dense
}

const (
	// minRun is the fewest elements worth a call to a vector routine.
	minRun = 8

	// minShuffle is the same for one that has to rearrange them.
	minShuffle = 24
)

func copyElements[T any](dst, src *grid, rows, cols int) {
	switch {
	case dst.isDense(rows, cols) && src.isDense(rows, cols):
		copy(elements[T](dst.at(0, 0), rows*cols), elements[T](src.at(0, 0), rows*cols))
	case rows > cols && (cols < minRun/2 || dst.colStride != 1), dst.colStride != 1 && dst.rowStride == 1 && rows >= minRun:
		d, s := dst.transposed(), src.transposed()
		copyRows[T](&d, &s, cols, rows)
	default:
		copyRows[T](dst, src, rows, cols)
	}
}

func copyRows[T any](dst, src *grid, rows, cols int) {
	switch {
	case dst.colStride != 1 || cols < minRun/2:
		copyStrided[T](dst, src, rows, cols)
	case src.colStride == 1 && dst.rowStride >= 0 && src.rowStride >= 0:
		simd.CopyRows(span[T](dst, rows, cols), dst.rowStride, span[T](src, rows, cols), src.rowStride, rows, cols)
	case src.colStride == 1:
		for r := range rows {
			copy(elements[T](dst.at(r, 0), cols), elements[T](src.at(r, 0), cols))
		}
	case src.colStride == 0 && src.rowStride == 0 && dst.rowStride == cols:
		fill(elements[T](dst.at(0, 0), rows*cols), *(*T)(src.at(0, 0)))
	case src.colStride == 0 && cols >= minRun:
		for r := range rows {
			fill(elements[T](dst.at(r, 0), cols), *(*T)(src.at(r, 0)))
		}
	case src.rowStride == 1 && src.colStride > 1 && dst.rowStride > 0 && min(rows, cols) >= minRun:
		simd.Transpose(span[T](dst, rows, cols), dst.rowStride, span[T](src, rows, cols), src.colStride, cols, rows)
	case src.colStride == 2 && sizeOf[T]() == 4 && cols >= minShuffle:
		for r := range rows {
			simd.Evens(elements[float32](dst.at(r, 0), cols), elements[float32](src.at(r, 0), 2*cols-1))
		}
	default:
		copyStrided[T](dst, src, rows, cols)
	}
}

func copyStrided[T any](dst, src *grid, rows, cols int) {
	dstStep, srcStep := dst.colStride*sizeOf[T](), src.colStride*sizeOf[T]()
	for r := range rows {
		to, from := dst.at(r, 0), src.at(r, 0)
		for n, d, s := cols, 0, 0; n > 0; n, d, s = n-1, d+dstStep, s+srcStep {
			*(*T)(unsafe.Add(to, d)) = *(*T)(unsafe.Add(from, s))
		}
	}
}

func fill[T any](dst []T, v T) {
	p := unsafe.Pointer(unsafe.SliceData(dst))
	if sizeOf[T]() == 4 {
		simd.Fill(elements[float32](p, len(dst)), *(*float32)(unsafe.Pointer(&v)))
		return
	}
	const run = 16 // set one by one, then doubled
	for i := range dst[:min(run, len(dst))] {
		dst[i] = v
	}
	for done := run; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}
