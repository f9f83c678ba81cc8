package reference

import (
	"math"

	"github.com/weftgpu/weft/dtype"
)

// A BlockFormat is one of GGUF's ways to store a block of weights.
type BlockFormat struct {
	Len, Bytes int
	Scales     []int // where a block's F16s start

	weight func(b block, i int) float64
}

// BlockFormats has the formats by their names.
var BlockFormats = map[string]BlockFormat{
	"Q8_0": {32, 34, []int{0}, func(b block, i int) float64 { return b.half(0) * float64(int8(b[2+i])) }},
	"Q4_0": {32, 18, []int{0}, func(b block, i int) float64 { return b.half(0) * (b.nibble(2, i, 16) - 8) }},
	"Q4_1": {32, 20, []int{0, 2}, func(b block, i int) float64 { return b.half(0)*b.nibble(4, i, 16) + b.half(2) }},
	"Q5_0": {32, 22, []int{0}, func(b block, i int) float64 {
		return b.half(0) * (b.nibble(6, i, 16) + 16*b.bits(2+i/8, i%8, 1) - 16)
	}},
	"Q5_1": {32, 24, []int{0, 2}, func(b block, i int) float64 {
		return b.half(0)*(b.nibble(8, i, 16)+16*b.bits(4+i/8, i%8, 1)) + b.half(2)
	}},
	"Q4_K": {256, 144, []int{0, 2}, func(b block, i int) float64 { return b.scaledInRun(i/32, b.nibble(16, i, 32)) }},
	"Q5_K": {256, 176, []int{0, 2}, func(b block, i int) float64 {
		return b.scaledInRun(i/32, b.nibble(48, i, 32)+16*b.bits(16+i%32, i/32, 1))
	}},
	"Q6_K": {256, 210, []int{208}, func(b block, i int) float64 {
		code := b.nibble(0, i, 64) + 16*b.bits(128+i/128*32+i%32, i%128/32*2, 2) - 32
		return b.half(208) * float64(int8(b[192+i/16])) * code
	}},
}

// Dequantize returns the weights of a matrix's blocks. In float64 each is exact, so it
// is rounded only once.
func (f BlockFormat) Dequantize(blocks []byte, rows, columns int) *Array {
	return Generate(dtype.F32, []int{rows, columns}, func(index []int) float64 {
		i := index[0]*columns + index[1]
		return Round(dtype.F32, f.weight(blocks[i/f.Len*f.Bytes:], i%f.Len))
	})
}

type block []byte

func (b block) half(at int) float64 { return Decode(dtype.F16, int(b[at])+256*int(b[at+1])) }

func (b block) bits(at, first, count int) float64 { return float64(int(b[at]) >> first % (1 << count)) }

// nibble returns the i'th of those that start at a byte. Each span of bytes gives its
// low nibbles and then its high ones.
func (b block) nibble(start, i, span int) float64 {
	return b.bits(start+i/(2*span)*span+i%span, i/span%2*4, 4)
}

// scaledInRun returns the weight for a code of Q4_K or Q5_K.
func (b block) scaledInRun(run int, code float64) float64 {
	scale, minimum := b.bits(4+run%4, 0, 6), b.bits(8+run%4, 0, 6)
	if run >= 4 {
		scale, minimum = b.bits(8+run, 0, 4)+16*b.bits(run, 6, 2), b.bits(8+run, 4, 4)+16*b.bits(4+run, 6, 2)
	}
	return b.half(0)*scale*code - b.half(2)*minimum
}

// RoundedLinear is x·wᵀ for two matrices, on a device that may first round each 32
// elements of x to multiples of 1/127 of their largest magnitude.
func RoundedLinear(x, w *Array) *Array {
	exact, k := MatMul(x, w.T()), x.Dim(1)
	return Approximate(dtype.F32, exact.Shape, func(index []int) (float64, float64) {
		row, slack := x.Data[index[0]*k:][:k], exact.Slack[exact.position(index)]
		for i := range row {
			largest := 0.0
			for _, v := range row[i/32*32:][:32] {
				largest = max(largest, math.Abs(v))
			}
			slack += largest / 127 / 2 * math.Abs(w.At(index[1], i))
		}
		return exact.At(index...), slack
	})
}
