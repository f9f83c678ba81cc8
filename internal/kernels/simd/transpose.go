package simd

import "unsafe"

// transposeWidth is how many columns are moved from top to bottom before the
// next. Their rows of dst fill a piece at a time, so must stay in L1 meanwhile
// even if all fall into a few of its sets; wider makes fewer calls.
const transposeWidth = 32

// Transpose sets dst[j·dstStride + i] = src[i·srcStride + j] for i < rows and
// j < cols. The strides are not negative, the slices do not overlap, and T holds
// no pointers. Elements of 4 and 8 bytes move in vectors.
func Transpose[T any](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	dst, src = fit(dst, (cols-1)*dstStride+rows), fit(src, (rows-1)*srcStride+cols)
	switch size := unsafe.Sizeof(dst[0]); {
	case size == 4 && kernels32.transposes(rows, cols):
		kernels32.transposeBands(recast[float32](dst), dstStride, recast[float32](src), srcStride, rows, cols)
	case size == 8 && kernels64.transposes(rows, cols):
		kernels64.transposeBands(recast[float64](dst), dstStride, recast[float64](src), srcStride, rows, cols)
	default:
		transposeGo(dst, dstStride, src, srcStride, rows, cols)
	}
}

func (k *kernels[T]) transposes(rows, cols int) bool {
	return k.transpose != nil && rows >= Lanes[T]() && cols >= Lanes[T]()/2
}

// transposeBands covers ragged edges with blocks that overlap their neighbours.
func (k *kernels[T]) transposeBands(dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	height, step := Lanes[T](), Lanes[T]()/2
	for done := 0; done < cols; {
		j := min(done, cols-step)
		width := min(transposeWidth, (cols-j)&^(step-1))
		for top := 0; top < rows; top += height {
			i := min(top, rows-height)
			k.transpose(dst[j*dstStride+i:], dstStride, src[i*srcStride+j:], srcStride, width)
		}
		done = j + width
	}
}

func transposeGo[T any](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	for left := 0; left < cols; left += transposeWidth {
		width := min(transposeWidth, cols-left)
		for i := range rows {
			at := left*dstStride + i
			for _, x := range src[i*srcStride+left:][:width] {
				dst[at] = x
				at += dstStride
			}
		}
	}
}

// recast views a slice as one of another type, which is no larger.
func recast[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}
