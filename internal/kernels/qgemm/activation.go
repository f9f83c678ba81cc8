package qgemm

import (
	"math"
	"unsafe"

	"github.com/weftgpu/weft/internal/core/quant"
)

// RunLen is how many activations share a scale.
const RunLen = 32

// A Run is some consecutive activations, each of which is about Scale times its code.
// Asmgen knows its layout.
type Run struct {
	Codes [RunLen]int8
	Scale float32

	// The sums of all the codes and of each half, which the weights' offsets multiply.
	Sum      float32
	HalfSums [RunLen / quant.GroupLen]float32
}

// leastExtreme keeps a run's scale and its inverse normal numbers.
const leastExtreme = 0x1p-119

// Quantize sets every step'th run of dst to the next elements of x. The largest magnitude
// in a run becomes ±127. If that is not finite, the run's scale is NaN.
func Quantize(dst []Run, step int, x []float32) {
	chooseKernels()
	_ = dst[(len(x)/RunLen-1)*step]
	quantize(bytesOf(dst), step*int(unsafe.Sizeof(Run{})), x)
}

func bytesOf(runs []Run) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(runs))), len(runs)*int(unsafe.Sizeof(Run{})))
}

func runAt(bytes []byte) *Run { return (*Run)(unsafe.Pointer(&bytes[0])) }

// quantizeGo takes its step in bytes.
func quantizeGo(dst []byte, step int, x []float32) {
	for i := range len(x) / RunLen {
		values, extreme := x[i*RunLen:][:RunLen], float32(leastExtreme)
		for _, v := range values {
			extreme = max(extreme, v, -v)
		}
		run := Run{Scale: extreme/127 + (extreme - extreme)} // the difference turns an infinity into NaN
		for j, v := range values {
			run.Codes[j] = int8(math.RoundToEven(float64(v * (127 / extreme))))
			run.HalfSums[j/quant.GroupLen] += float32(run.Codes[j])
		}
		run.Sum = run.HalfSums[0] + run.HalfSums[1]
		*runAt(dst[i*step:]) = run
	}
}
