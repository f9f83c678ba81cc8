package simd

// FromI8 widens a.
func FromI8(dst []int32, a []int8) { vectorsThenRest(convert.fromI8, fromI8Go, dst, a) }

// ZipI8 sets the low 16 bits of dst[i] to a[i], and the high ones to b[i].
func ZipI8(dst []int32, a, b []int8) {
	a, b = fit(a, len(dst)), fit(b, len(dst))
	n := wholeVectors(len(dst))
	convert.zipI8(dst[:n], a, b)
	zipI8Go(dst[n:], a[n:], b[n:])
}

// FromI8Pairs is ZipI8 of a[2·i] and a[2·i + 1].
func FromI8Pairs(dst []int32, a []int8) {
	a = fit(a, 2*len(dst))
	n := wholeVectors(len(dst))
	convert.fromI8Pairs(dst[:n], a)
	fromI8PairsGo(dst[n:], a[2*n:])
}

// Pair is ZipI8 for one element.
func Pair(a, b int8) int32 { return int32(uint16(a)) | int32(b)<<16 }

func fromI8Go(dst []int32, a []int8) {
	for i := range dst {
		dst[i] = int32(a[i])
	}
}

func zipI8Go(dst []int32, a, b []int8) {
	for i := range dst {
		dst[i] = Pair(a[i], b[i])
	}
}

func fromI8PairsGo(dst []int32, a []int8) {
	for i := range dst {
		dst[i] = Pair(a[2*i], a[2*i+1])
	}
}
