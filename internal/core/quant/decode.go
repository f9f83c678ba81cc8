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
		groups := f.Decode(&block, src[:size])
		for i := range groups {
			groups[i].weights((*[GroupLen]float32)(dst))
			dst = dst[GroupLen:]
		}
	}
}

func (g *Group) weights(dst *[GroupLen]float32) {
	scale, offset := g.Scale, g.Offset
	for i := 0; i < GroupLen; i += 4 {
		dst[i], dst[i+1] = scale*float32(g.Codes[i])+offset, scale*float32(g.Codes[i+1])+offset
		dst[i+2], dst[i+3] = scale*float32(g.Codes[i+2])+offset, scale*float32(g.Codes[i+3])+offset
	}
}

// Decode fills b from a block, and returns its groups.
func (f Format) Decode(b *Block, block []byte) []Group {
	scales, groups := f.scalesOf(block), b[:f.BlockLen()/GroupLen]
	scale, offset := float16(scales), noOffset()
	if f.HasOffset() {
		offset = float16(scales[2:])
	}
	var codes run
	for r := range len(groups) / 2 {
		f.readRun(&codes, block, r)
		f.subtractZeroPoint(&codes)
		first, second := &groups[2*r], &groups[2*r+1]
		first.set(codes[:quadsInRun/2], scale, offset)
		second.set(codes[quadsInRun/2:], scale, offset)
		switch f {
		case Q4_K, Q5_K:
			multiple, minimum := f.runScales(block, r)
			first.Scale, first.Offset = scale*float32(multiple), -(offset * float32(minimum))
			second.Scale, second.Offset = first.Scale, first.Offset
		case Q6_K:
			ofFirst, ofSecond := f.runScales(block, r)
			first.Scale, second.Scale = scale*float32(int8(ofFirst)), scale*float32(int8(ofSecond))
		default:
		}
	}
	return groups
}

func (g *Group) set(quads []uint32, scale, offset float32) {
	g.Scale, g.Offset = scale, offset
	for q, quad := range quads {
		codes := (*[4]int8)(g.Codes[4*q:])
		codes[0], codes[1], codes[2], codes[3] = int8(quad), int8(quad>>8), int8(quad>>16), int8(quad>>24)
	}
}

// subtractZeroPoint gives codes their signs. A byte's top bit lends to it meanwhile, so that no borrow passes to the next.
func (f Format) subtractZeroPoint(codes *run) {
	if f == Q8_0 || f.HasOffset() {
		return
	}
	const tops = 0x80 * eachByte
	zeroPoints := uint32(eachByte) << (f.CodeBits() - 1)
	for q, quad := range codes {
		codes[q] = ((quad | tops) - zeroPoints) ^ tops
	}
}

func float16(b []byte) float32 { return dtype.Float16(binary.LittleEndian.Uint16(b)).Float32() }

// noOffset returns −0, the one number whose addition leaves the sign of a zero alone.
func noOffset() float32 { return math.Float32frombits(1 << 31) }
