package quant

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/weftgpu/weft/dtype"
)

// CanQuantize reports whether Quantize can make the format.
func (f Format) CanQuantize() bool { return f == Q8_0 || f == Q4_0 }

// Quantize sets dst to the blocks for some weights, with the same bytes as ggml gives.
// It fails if a weight is not finite, or if its block's scale would not be.
func (f Format) Quantize(dst []byte, weights []float32) error {
	for size := f.BlockBytes(); len(weights) > 0; dst, weights = dst[size:], weights[32:] {
		block := (*[32]float32)(weights)
		extreme := largest(block)
		scale := float32(math.Abs(float64(extreme))) / 127
		if f == Q4_0 {
			scale = extreme / -8
		}
		stored := dtype.NewFloat16(float64(scale))
		if !isFinite(stored.Float32()) {
			return fmt.Errorf("%v cannot hold the value %v", f, extreme)
		}
		binary.LittleEndian.PutUint16(dst, uint16(stored))
		inverse := 1 / scale
		if !isFinite(inverse) {
			inverse = 0
		}
		if f == Q4_0 {
			encodeNibbles(dst[2:size], block, inverse)
		} else {
			encodeBytes(dst[2:size], block, inverse)
		}
	}
	return nil
}

func isFinite(x float32) bool { return x-x == 0 }

// largest returns the first weight of the greatest magnitude, or a NaN if there is one.
func largest(block *[32]float32) (extreme float32) {
	var most uint32
	for _, w := range block {
		if magnitude := math.Float32bits(w) << 1; magnitude > most {
			most, extreme = magnitude, w
		}
	}
	return extreme
}

// The conversions to float32 below forbid a fused multiply-add, which would round otherwise.

func encodeBytes(dst []byte, block *[32]float32, inverse float32) {
	for i, w := range block {
		scaled := float64(float32(w * inverse))
		dst[i] = byte(int8(scaled + math.Copysign(0.5, scaled))) // ties go away from zero
	}
}

func encodeNibbles(dst []byte, block *[32]float32, inverse float32) {
	code := func(w float32) byte { return min(15, byte(float32(w*inverse)+8.5)) }
	for i := range dst {
		dst[i] = code(block[i]) | code(block[i+16])<<4
	}
}
