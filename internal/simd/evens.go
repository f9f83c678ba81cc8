package simd

// Evens sets dst[i] = src[2·i], for which src needs 2·len(dst) − 1 elements.
func Evens[T Float](dst, src []T) {
	for i := range dst {
		dst[i] = src[2*i]
	}
}
