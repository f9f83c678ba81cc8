package gemm

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// widen sets dst[i] to element start + i·step of data, which holds narrow d.
func widen[T Number](dst []T, d dtype.DType, data []byte, start, step int) {
	switch d {
	case dtype.F16:
		widenFloats(view[float32](dst), data, start, step, simd.FromF16)
	case dtype.BF16:
		widenFloats(view[float32](dst), data, start, step, simd.FromBF16)
	case dtype.F8E4M3FN:
		widenFloats(view[float32](dst), data, start, step, simd.FromE4M3)
	case dtype.F8E5M2:
		widenFloats(view[float32](dst), data, start, step, simd.FromE5M2)
	case dtype.I8:
		if step == 1 {
			simd.FromI8(view[int32](dst), view[int8](data)[start:])
			return
		}
		widenIntegers(dst, view[int8](data), start, step)
	default:
		widenIntegers(dst, data, start, step)
	}
}

func widenFloats[S interface{ Float32() float32 }](dst []float32, data []byte, start, step int, adjacent func([]float32, []S)) {
	src := view[S](data)
	if step == 1 {
		adjacent(dst, src[start:])
		return
	}
	for i := range dst {
		dst[i] = src[start+i*step].Float32()
	}
}

func widenIntegers[T Number, S int8 | uint8](dst []T, src []S, start, step int) {
	for i := range dst {
		dst[i] = T(src[start+i*step])
	}
}
