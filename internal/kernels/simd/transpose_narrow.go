package simd

import (
	"sync"
	"unsafe"
)

// A zipBand is as many rows of words as the transposing kernel takes. Wider ones
// make fewer calls, but keep more rows of dst in the first-level cache.
type zipBand [8][128]float32

var zipBands = sync.Pool{New: func() any { return new(zipBand) }}

// transposeNarrow is Transpose for elements of 1 or 2 bytes. It zips neighbouring
// rows into words and transposes those, so rows of dst must start whole words apart.
// Ragged edges are covered by blocks that overlap their neighbours.
func transposeNarrow[T any](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	band, _ := zipBands.Get().(*zipBand)
	perWord, lanes, pitch := 4/int(unsafe.Sizeof(dst[0])), len(band), len(band[0])
	words, height := unsafe.Slice(&band[0][0], lanes*pitch), lanes*perWord
	for done := 0; done < cols; {
		j := min(done, cols-lanes)
		width := min(pitch, (cols-j)&^(lanes-1))
		for top := 0; top < rows; top += height {
			i := min(top, rows-height)
			for r := range band {
				zipRows(band[r][:width], src[(i+r*perWord)*srcStride+j:], srcStride)
			}
			corner := (*float32)(unsafe.Pointer(&dst[j*dstStride+i]))
			kernels32.transpose(unsafe.Slice(corner, (width-1)*dstStride/perWord+lanes), dstStride/perWord, words, pitch, width)
		}
		done = j + width
	}
	zipBands.Put(band)
}

// zipRows fills each word of dst with the elements of one column of src.
func zipRows[T any](dst []float32, src []T, stride int) {
	if unsafe.Sizeof(src[0]) == 2 {
		s := recast[uint16](src)
		convert.zipU16(dst, s, s[stride:])
	} else {
		s := recast[uint8](src)
		convert.zipU8(dst, s, s[stride:], s[2*stride:], s[3*stride:])
	}
}
