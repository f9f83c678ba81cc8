package simd

import "unsafe"

// transposeWidth is how many columns are moved from top to bottom before the
// next. Their rows of dst fill a piece at a time, so must stay in L1 meanwhile
// even if all fall into a few of its sets; wider makes fewer calls.
const transposeWidth = 32

// Transpose sets dst[j·dstStride + i] = src[i·srcStride + j] for i < rows and
// j < cols. The strides are not negative, the slices do not overlap, and T holds
// no pointers. Elements of 1, 2, 4 and 8 bytes move in vectors.
func Transpose[T any](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	dst, src = fit(dst, (cols-1)*dstStride+rows), fit(src, (rows-1)*srcStride+cols)
	switch size := unsafe.Sizeof(dst[0]); {
	case size == 4 && kernels32.transpose != nil:
		kernels32.transposeAny(recast[float32](dst), dstStride, recast[float32](src), srcStride, rows, cols)
	case size == 8 && kernels64.transpose != nil:
		kernels64.transposeAny(recast[float64](dst), dstStride, recast[float64](src), srcStride, rows, cols)
	case size <= 2 && convert.zipU8 != nil && dstStride*int(size)%4 == 0 && rows*int(size) >= 32 && cols >= thinSide:
		transposeNarrow(dst, dstStride, src, srcStride, rows, cols)
	default:
		transposeGo(dst, dstStride, src, srcStride, rows, cols)
	}
}

// thinSide is the length below which a side is cut into strips, and the kernel
// loops along the other.
const thinSide = 16

func (k *kernels[T]) transposeAny(dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	lanes := Lanes[T]()
	switch half := lanes / 2; {
	case 1 < cols && cols < thinSide && rows >= max(cols, lanes) && srcStride > 0:
		for j := 0; j < cols; j += half {
			first := max(min(j, cols-half), 0)
			k.splitStrip(dst[first*dstStride:], dstStride, src[first:], srcStride, rows, min(cols, half))
		}
	case 1 < rows && rows < thinSide && cols >= max(rows, lanes) && (rows >= half || dstStride == rows):
		for i := 0; i < rows; i += half {
			first := max(min(i, rows-half), 0)
			k.joinStrip(dst[first:], dstStride, src[first*srcStride:], srcStride, min(rows, half), cols)
		}
	case rows >= lanes && cols >= half:
		k.transposeBands(dst, dstStride, src, srcStride, rows, cols)
	default:
		transposeGo(dst, dstStride, src, srcStride, rows, cols)
	}
}

// splitStrip leaves to Go the last rows, from which the kernel would read past src.
func (k *kernels[T]) splitStrip(dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	done := (rows - (Lanes[T]()/2 - cols)) &^ (Lanes[T]() - 1)
	if k.split[cols](dst, dstStride, src, srcStride, done); done < rows {
		transposeGo(dst[done:], dstStride, src[done*srcStride:], srcStride, rows-done, cols)
	}
}

// joinStrip takes fewer rows than half a vector only if dst has no gaps: what the
// kernel writes past one row of dst, the next replaces. Go does the last.
func (k *kernels[T]) joinStrip(dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	done := (cols - (Lanes[T]()/2 - rows)) &^ (Lanes[T]() - 1)
	if k.join[rows](dst, dstStride, src, srcStride, done); done < cols {
		transposeGo(dst[done*dstStride:], dstStride, src[done:], srcStride, rows, cols-done)
	}
}

// transposeBands covers ragged edges with blocks that overlap their neighbours.
func (k *kernels[T]) transposeBands(dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	height, step, band := Lanes[T](), Lanes[T]()/2, transposeWidth
	if dstStride*int(unsafe.Sizeof(dst[0]))%128 != 0 { // the rows of dst fall into all the sets
		band *= 4
	}
	for done := 0; done < cols; {
		j := min(done, cols-step)
		width := min(band, (cols-j)&^(step-1))
		for top := 0; top < rows; top += height {
			i := min(top, rows-height)
			k.transpose(dst[j*dstStride+i:], dstStride, src[i*srcStride+j:], srcStride, width)
		}
		done = j + width
	}
}

// transposeGo moves four rows at a time, which share the cost of finding a row of dst.
func transposeGo[T any](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	for left := 0; left < cols; left += transposeWidth {
		width := min(transposeWidth, cols-left)
		row := func(i int) []T { return src[i*srcStride+left:][:width] }
		i := 0
		for ; i+4 <= rows; i += 4 {
			scatterFour(dst[left*dstStride+i:], dstStride, row(i), row(i+1), row(i+2), row(i+3))
		}
		for ; i < rows; i++ {
			at := left*dstStride + i
			for _, x := range row(i) {
				dst[at] = x
				at += dstStride
			}
		}
	}
}

func scatterFour[T any](dst []T, stride int, a, b, c, d []T) {
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	_ = dst[(len(a)-1)*stride+3] // one check for the whole loop
	base, step := unsafe.Pointer(&dst[0]), stride*int(unsafe.Sizeof(dst[0]))
	for j := range a {
		to := (*[4]T)(unsafe.Add(base, j*step))
		to[0], to[1], to[2], to[3] = a[j], b[j], c[j], d[j]
	}
}

// recast views a slice as one of another type, which is no larger.
func recast[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}
