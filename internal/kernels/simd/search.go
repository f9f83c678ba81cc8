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
	if k.search == nil || blocks < 2 {
		return 0
	}
	return (blocks - int(k.search(a[:blocks*size], v, T(blocks)))) * size
}

// NarrowToExtreme returns a range of a whose first NaN, or else whose first largest
// or least element, is that of all a. The range is short unless no kernel serves.
func NarrowToExtreme[T Float | int8 | uint8 | int32 | uint32 | int64](a []T, largest bool) (from, to int) {
	switch any(T(0)).(type) {
	case float32:
		return locate(kernels32.locateMax, kernels32.locateMin, recast[float32](a), largest)
	case float64:
		return locate(kernels64.locateMax, kernels64.locateMin, recast[float64](a), largest)
	case int32:
		return locate(kernels32.locateIntMax, kernels32.locateIntMin, recast[float32](a), largest)
	default:
		return 0, len(a)
	}
}

func locate[T Float](ofMax, kernel func(a []T, blocks T) T, a []T, largest bool) (from, to int) {
	const minBlocks = 4
	if largest {
		kernel = ofMax
	}
	size := searchBlock * Lanes[T]()
	if kernel == nil || len(a) < minBlocks*size || len(a) > maxSearch {
		return 0, len(a)
	}
	blocks := (len(a) + size - 1) / size
	remaining := int(kernel(a, T(blocks)))
	if remaining == 0 {
		return 0, len(a)
	}
	from = min((blocks-remaining)*size, len(a)-size)
	return from, from + size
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
