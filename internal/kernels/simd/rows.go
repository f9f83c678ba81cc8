package simd

import "unsafe"

// copyBand is how many rows copyRows takes. Memory serves that many short streams
// much faster side by side than one after another.
const copyBand = 8

// copyRows exists only in assembly. Its rows are at least one vector long.
var copyRows func(dst []float32, dstStride int, src []float32, srcStride, cols int)

// CopyRows sets dst[i·dstStride + j] = src[i·srcStride + j] for i < rows and
// j < cols. The strides are not negative, the rows do not overlap, and T holds no
// pointers.
func CopyRows[T any](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	dst, src = fit(dst, (rows-1)*dstStride+cols), fit(src, (rows-1)*srcStride+cols)
	i := 0
	if size := int(unsafe.Sizeof(dst[0])); copyRows != nil && size%4 == 0 && cols >= Lanes[T]() {
		for words := size / 4; i+copyBand <= rows; i += copyBand {
			copyRows(recast[float32](dst[i*dstStride:]), dstStride*words, recast[float32](src[i*srcStride:]), srcStride*words, cols*words)
		}
	}
	for ; i < rows; i++ {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:])
	}
}
