package simd

import (
	"slices"
	"unsafe"
)

// searchBlock is how many vectors the search kernel tells apart from the next so many.
const searchBlock = 4

// maxSearch is the most elements that it takes: it counts its blocks in floats.
const maxSearch = 1 << 24

// Index returns the position of the first element that equals v, or −1.
func Index[T Float | int8 | uint8 | int32 | uint32 | int64](a []T, v T) int {
	var skipped int
	switch unsafe.Sizeof(v) {
	case 4:
		skipped = kernels32.skip(recast[float32](a), *(*float32)(unsafe.Pointer(&v)))
	case 8:
		skipped = kernels64.skip(recast[float64](a), *(*float64)(unsafe.Pointer(&v)))
	}
	if i := slices.Index(a[skipped:], v); i >= 0 {
		return skipped + i
	}
	return -1
}

// skip returns a number of leading elements that all differ from v in more than the sign bit.
func (k *kernels[T]) skip(a []T, v T) int {
	size := searchBlock * Lanes[T]()
	blocks := min(len(a), maxSearch) / size
	if k.search == nil || blocks == 0 {
		return 0
	}
	return (blocks - int(k.search(a[:blocks*size], v, T(blocks)))) * size
}

// extreme tries a quick kernel first, whose answer stands unless it is NaN or zero.
func extreme[T Float](quick, exact func([]T) T, a []T) T {
	if quick != nil && len(a) >= Lanes[T]() {
		if v := quick(a); v < 0 || v > 0 {
			return v
		}
	}
	return exact(a)
}
