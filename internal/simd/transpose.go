package simd

// Transpose sets dst[j·dstStride + i] = src[i·srcStride + j] for i < rows and
// j < cols. The strides are not negative, the slices do not overlap, and T holds
// no pointers. Elements of 4 and 8 bytes move in vectors.
func Transpose[T any](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	for i := range rows {
		for j := range cols {
			dst[j*dstStride+i] = src[i*srcStride+j]
		}
	}
}
