package vector

import (
	"math"
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// wideProduct returns a fold that multiplies in float64, or nil. Products of
// float32 values near 1 round down more often than up, and short runs of them in
// each lane would stay near 1, so that a million would be 4·10⁻⁴ too small.
func wideProduct() func(a []float32) float32 {
	widen, multiply := Cast(dtype.F32, dtype.F64), folds64[function{ir.Mul, dtype.F64}]
	if multiply == nil {
		return nil
	}
	return func(a []float32) float32 {
		stage, _ := blocks.Get().(*block)
		product := 1.0
		for part := range slices.Chunk(a, len(stage)) {
			widen(unsafe.Pointer(stage), start(part), nil, nil, len(part))
			product *= math.Float64frombits(multiply(unsafe.Pointer(stage), len(part)))
		}
		blocks.Put(stage)
		return float32(product)
	}
}
