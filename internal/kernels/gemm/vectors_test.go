package gemm

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/dtype"
)

// Each pattern visits a pair of vectors, a single one, and the masked last one.
func TestVectorKernelsWidenEveryFloat8(t *testing.T) {
	const side = 16 + 8 + 3
	for d, widen := range map[dtype.DType]func(byte) float32{
		dtype.F8E4M3FN: func(b byte) float32 { return dtype.Float8E4M3FN(b).Float32() },
		dtype.F8E5M2:   func(b byte) float32 { return dtype.Float8E5M2(b).Float32() },
	} {
		for _, transposed := range []bool{false, true} {
			p := plain(1, side, side, transposed, func() float32 { return 1 })
			weights := Matrix[byte]{make([]byte, side*side), 0, p.B.m.RowStride, p.B.m.ColStride}
			p.B = Stored[float32](d, weights)
			for pattern := range 256 {
				for i := range side {
					weights.Data[i*side+i] = byte(pattern)
				}
				if err := Run(t.Context(), nil, p); err != nil {
					t.Fatal(err)
				}
				want := widen(byte(pattern))
				for i, got := range p.C.Data {
					if got != want && !(math.IsNaN(float64(got)) && math.IsNaN(float64(want))) {
						t.Fatalf("%v %#x, transposed %v: element %d is %v, want %v", d, pattern, transposed, i, got, want)
					}
				}
			}
		}
	}
}
