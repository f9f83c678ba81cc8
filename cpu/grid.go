package cpu

import (
	"math"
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

	// maxShortRow is the most bytes that two moves cover.
	maxShortRow = 32

	// minLongRow is the number of bytes from which rows are best copied one by one.
	minLongRow = 2048
)

// copyElements makes the rows run the way that dst does, or else the longer way.
func copyElements[T any](dst, src *grid, rows, cols int) {
	switch {
	case dst.isDense(rows, cols) && src.isDense(rows, cols):
		copy(elements[T](dst.at(0, 0), rows*cols), elements[T](src.at(0, 0), rows*cols))
	case cols == 1, rows > 1 && dst.colStride != 1 && (dst.rowStride == 1 || rows > cols):
		d, s := dst.transposed(), src.transposed()
		copyRows[T](&d, &s, cols, rows)
	default:
		copyRows[T](dst, src, rows, cols)
	}
}

func copyRows[T any](dst, src *grid, rows, cols int) {
	switch {
	case dst.colStride != 1:
		copyStrided[T](dst, src, rows, cols)
	case src.colStride == 1 && cols*sizeOf[T]() <= maxShortRow:
		copyShortRows(dst, src, rows, cols*sizeOf[T]())
	case src.colStride == 1 && dst.rowStride >= 0 && src.rowStride >= 0 && cols*sizeOf[T]() < minLongRow:
		simd.CopyRows(span[T](dst, rows, cols), dst.rowStride, span[T](src, rows, cols), src.rowStride, rows, cols)
	case src.colStride == 1:
		for r := range rows {
			copy(elements[T](dst.at(r, 0), cols), elements[T](src.at(r, 0), cols))
		}
	case src.colStride == 0 && src.rowStride == 0 && dst.rowStride == cols:
		fill(elements[T](dst.at(0, 0), rows*cols), *(*T)(src.at(0, 0)))
	case src.colStride == 0 && cols >= minShuffle:
		for r := range rows {
			fill(elements[T](dst.at(r, 0), cols), *(*T)(src.at(r, 0)))
		}
	case src.rowStride == 1 && src.colStride >= 0 && dst.rowStride > 0 && rows > 1 && max(rows, cols) >= minRun:
		simd.Transpose(span[T](dst, rows, cols), dst.rowStride, span[T](src, rows, cols), src.colStride, cols, rows)
	case src.colStride == 0 && cols*sizeOf[T]() >= 2*sizeOf[uint64]():
		fillShortRows(dst, src, rows, cols)
	case src.colStride == 2 && sizeOf[T]() == 4 && cols >= minShuffle:
		for r := range rows {
			simd.Evens(elements[float32](dst.at(r, 0), cols), elements[float32](src.at(r, 0), 2*cols-1))
		}
	case cols < minRun && rows > cols:
		d, s := dst.transposed(), src.transposed()
		copyStrided[T](&d, &s, cols, rows)
	default:
		copyStrided[T](dst, src, rows, cols)
	}
}

// copyShortRows moves rows of so many contiguous bytes, each as one or two words.
func copyShortRows(dst, src *grid, rows, bytes int) {
	switch {
	case bytes >= 16:
		copyWords[[16]byte](dst, src, rows, bytes)
	case bytes >= 8:
		copyWords[[8]byte](dst, src, rows, bytes)
	case bytes >= 4:
		copyWords[[4]byte](dst, src, rows, bytes)
	case bytes >= 2:
		copyWords[[2]byte](dst, src, rows, bytes)
	default:
		copyWords[byte](dst, src, rows, bytes)
	}
}

// copyWords moves the first word of each row and then the last, which may overlap it.
func copyWords[W any](dst, src *grid, rows, bytes int) {
	to, from, dstStep, srcStep := dst.at(0, 0), src.at(0, 0), dst.rowStride*dst.size, src.rowStride*src.size
	copySpaced[W](to, from, dstStep, srcStep, rows)
	if last := bytes - sizeOf[W](); last > 0 {
		copySpaced[W](unsafe.Add(to, last), unsafe.Add(from, last), dstStep, srcStep, rows)
	}
}

// fillShortRows repeats each row's one value a word at a time. The last word may overlap.
func fillShortRows(dst, src *grid, rows, cols int) {
	const wordBytes = 8
	to, from, dstStep, srcStep := dst.at(0, 0), src.at(0, 0), dst.rowStride*dst.size, src.rowStride*src.size
	last := cols*dst.size - wordBytes
	for r := range rows {
		row, word := unsafe.Add(to, r*dstStep), repeated(unsafe.Add(from, r*srcStep), dst.size)
		for at := 0; at < last; at += wordBytes {
			*(*uint64)(unsafe.Add(row, at)) = word
		}
		*(*uint64)(unsafe.Add(row, last)) = word
	}
}

// repeated returns a word full of copies of an element of some size.
func repeated(p unsafe.Pointer, size int) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(p)) * 0x0101010101010101
	case 2:
		return uint64(*(*uint16)(p)) * 0x0001000100010001
	case 4:
		return uint64(*(*uint32)(p)) * 0x0000000100000001
	default:
		return *(*uint64)(p)
	}
}

func copyStrided[T any](dst, src *grid, rows, cols int) {
	for r := range rows {
		copySpaced[T](dst.at(r, 0), src.at(r, 0), dst.colStride*sizeOf[T](), src.colStride*sizeOf[T](), cols)
	}
}

// copySpaced moves n values that lie so many bytes apart.
func copySpaced[T any](dst, src unsafe.Pointer, dstStep, srcStep, n int) {
	d, s := 0, 0
	for ; n >= 4; n, d, s = n-4, d+4*dstStep, s+4*srcStep {
		to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
		*(*T)(to) = *(*T)(from)
		*(*T)(unsafe.Add(to, dstStep)) = *(*T)(unsafe.Add(from, srcStep))
		*(*T)(unsafe.Add(to, 2*dstStep)) = *(*T)(unsafe.Add(from, 2*srcStep))
		*(*T)(unsafe.Add(to, 3*dstStep)) = *(*T)(unsafe.Add(from, 3*srcStep))
	}
	for ; n > 0; n, d, s = n-1, d+dstStep, s+srcStep {
		*(*T)(unsafe.Add(dst, d)) = *(*T)(unsafe.Add(src, s))
	}
}

// fill works in words of 4 or 8 bytes.
func fill[T any](dst []T, v T) {
	p := unsafe.Pointer(unsafe.SliceData(dst))
	if sizeOf[T]() == 8 {
		simd.Fill(elements[float64](p, len(dst)), *(*float64)(unsafe.Pointer(&v)))
		return
	}
	perWord := 4 / sizeOf[T]()
	head := min(int(-uintptr(p)%4)/sizeOf[T](), len(dst))
	words := (len(dst) - head) / perWord
	if words > 0 {
		word := uint32(repeated(unsafe.Pointer(&v), sizeOf[T]()))
		simd.Fill(elements[float32](unsafe.Pointer(&dst[head]), words), math.Float32frombits(word))
	}
	for i := range head {
		dst[i] = v
	}
	for i := head + words*perWord; i < len(dst); i++ {
		dst[i] = v
	}
}
