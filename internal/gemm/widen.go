package gemm

import (
	"sync"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/simd"
)

// widen sets dst[i] to element start + i·step of data, which holds narrow d.
func widen[T Number](dst []T, d dtype.DType, data []byte, start, step int) {
	switch d {
	case dtype.F16:
		widenHalves(view[float32](dst), view[dtype.Float16](data), start, step, simd.FromF16)
	case dtype.BF16:
		widenHalves(view[float32](dst), view[dtype.BFloat16](data), start, step, simd.FromBF16)
	case dtype.F8E4M3FN:
		lookUp(view[float32](dst), data, start, step, e4m3Values())
	case dtype.F8E5M2:
		lookUp(view[float32](dst), data, start, step, e5m2Values())
	case dtype.I8:
		for i := range dst {
			dst[i] = T(int8(data[start+i*step]))
		}
	default:
		for i := range dst {
			dst[i] = T(data[start+i*step])
		}
	}
}

type narrowFloat interface{ Float32() float32 }

func widenHalves[S narrowFloat](dst []float32, src []S, start, step int, adjacent func([]float32, []S)) {
	if step == 1 {
		adjacent(dst, src[start:])
		return
	}
	for i := range dst {
		dst[i] = src[start+i*step].Float32()
	}
}

var (
	e4m3Values = sync.OnceValue(byteValues[dtype.Float8E4M3FN])
	e5m2Values = sync.OnceValue(byteValues[dtype.Float8E5M2])
)

func byteValues[S interface {
	~uint8
	narrowFloat
}]() *[256]float32 {
	var values [256]float32
	for i := range values {
		values[i] = S(i).Float32()
	}
	return &values
}

func lookUp(dst []float32, src []byte, start, step int, values *[256]float32) {
	for i := range dst {
		dst[i] = values[src[start]]
		start += step
	}
}
