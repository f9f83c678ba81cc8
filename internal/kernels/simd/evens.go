package simd

// Evens sets dst[i] = src[2·i], for which src needs 2·len(dst) − 1 elements.
func Evens[T Float](dst, src []T) {
	done := 0
	if vectors := of[T]().evens; vectors != nil {
		done = min(len(dst), len(src)/2) &^ (Lanes[T]() - 1)
		vectors(dst[:done], src)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = src[2*i]
	}
}
