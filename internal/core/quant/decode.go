package quant

import (
	"encoding/binary"
	"math"

	"github.com/weftgpu/weft/dtype"
)

// GroupLen is the most weights that share a scale in every format.
const GroupLen = 16

// A Group is some weights of a block, each of which is Scale·code + Offset. In float32
// the product is exact, so a fused multiply-add gives the same bits.
type Group struct {
	Codes         [GroupLen]int8
	Scale, Offset float32
}

// A Block has room for the groups of any format.
type Block [MaxBlockLen / GroupLen]Group

// Dequantize sets dst to the weights of the blocks in src, which are in GGUF's order.
func (f Format) Dequantize(dst []float32, src []byte) {
	var block Block
	for size := f.BlockBytes(); len(dst) > 0; src = src[size:] {
		for _, g := range f.Decode(&block, src) {
			for i, code := range g.Codes {
				dst[i] = g.Scale*float32(code) + g.Offset
			}
			dst = dst[GroupLen:]
		}
	}
}

// Decode fills b from the block that starts src, and returns its groups.
func (f Format) Decode(b *Block, src []byte) []Group {
	switch f {
	case Q8_0:
		for g := range 2 {
			b[g].Scale, b[g].Offset = float16(src), noOffset()
			for i := range GroupLen {
				b[g].Codes[i] = int8(src[2+g*GroupLen+i])
			}
		}
	case Q4_0:
		b.decodeNibbles(src[2:], 0, 8, float16(src), noOffset())
	case Q4_1:
		b.decodeNibbles(src[4:], 0, 0, float16(src), float16(src[2:]))
	case Q5_0:
		b.decodeNibbles(src[6:], binary.LittleEndian.Uint32(src[2:]), 16, float16(src), noOffset())
	case Q5_1:
		b.decodeNibbles(src[8:], binary.LittleEndian.Uint32(src[4:]), 0, float16(src), float16(src[2:]))
	case Q4_K:
		b.decodeK(src, src[16:], new([32]byte)[:])
	case Q5_K:
		b.decodeK(src, src[48:], src[16:])
	case Q6_K:
		b.decodeSixBits(src)
	}
	return b[:f.BlockLen()/GroupLen]
}

func float16(b []byte) float32 { return dtype.Float16(binary.LittleEndian.Uint16(b)).Float32() }

// noOffset returns −0, the one number whose addition leaves the sign of a zero alone.
func noOffset() float32 { return math.Float32frombits(1 << 31) }

// decodeNibbles decodes 32 weights: the low nibbles of 16 bytes, and then the high ones.
func (b *Block) decodeNibbles(nibbles []byte, fifthBits uint32, zeroPoint int8, scale, offset float32) {
	for g := range 2 {
		b[g].Scale, b[g].Offset = scale, offset
		for i, pair := range nibbles[:GroupLen] {
			fifth := byte(fifthBits >> (g*GroupLen + i) & 1)
			b[g].Codes[i] = int8(pair>>(4*g)&15|fifth<<4) - zeroPoint
		}
	}
}

// decodeK decodes eight runs of 32 weights, each with a scale and a minimum of six bits.
// Two runs share 32 bytes of nibbles, and run r has bit r of each byte of fifthBits.
func (b *Block) decodeK(header, nibbles, fifthBits []byte) {
	packed := header[4:16]
	for run := range 8 {
		scale, minimum := packed[run]&63, packed[run+4]&63
		if run >= 4 {
			scale, minimum = packed[run+4]&15|packed[run-4]>>6<<4, packed[run+4]>>4|packed[run]>>6<<4
		}
		for half := range 2 {
			g := &b[2*run+half]
			g.Scale, g.Offset = float16(header)*float32(scale), -(float16(header[2:]) * float32(minimum))
			for i := range g.Codes {
				at := half*GroupLen + i
				g.Codes[i] = int8(nibbles[run/2*32+at]>>(run%2*4)&15 | fifthBits[at]>>run&1<<4)
			}
		}
	}
}

// decodeSixBits decodes Q6_K. Each half of its block has 64 bytes of nibbles, and 32
// bytes with the top two bits of four runs of 32 weights.
func (b *Block) decodeSixBits(src []byte) {
	nibbles, tops, scales, scale := src, src[128:], src[192:], float16(src[208:])
	for n := range b {
		g, half, run := &b[n], n/8, n/2%4
		g.Scale, g.Offset = scale*float32(int8(scales[n])), noOffset()
		for i := range g.Codes {
			at := n%2*GroupLen + i
			g.Codes[i] = int8(nibbles[half*64+run%2*32+at]>>(run/2*4)&15|tops[half*32+at]>>(2*run)&3<<4) - 32
		}
	}
}
