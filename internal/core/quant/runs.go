package quant

import "encoding/binary"

// A run is the codes of 32 consecutive weights as GGUF stores them, in quads: words with a
// code in each byte. It is how blocks are taken apart and put together a word at a time.
type run [quadsInRun]uint32

const (
	runLen     = 32
	quadsInRun = runLen / 4

	eachByte = 0x01010101
	nibbles  = 15 * eachByte
)

// CodeBits returns the width of a code.
func (f Format) CodeBits() int {
	switch f {
	case Q8_0:
		return 8
	case Q6_K:
		return 6
	case Q5_0, Q5_1, Q5_K:
		return 5
	default:
		return 4
	}
}

// HasOffset reports whether a weight is a scaled code plus an offset. If not, codes have a sign.
func (f Format) HasOffset() bool { return f == Q4_1 || f == Q5_1 || f == Q4_K || f == Q5_K }

// scaleBytes returns the size of a block's F16s.
func (f Format) scaleBytes() int {
	if f.HasOffset() {
		return 4
	}
	return 2
}

// scalesOf returns a block's F16s.
func (f Format) scalesOf(block []byte) []byte {
	if f == Q6_K {
		return block[208:]
	}
	return block[:f.scaleBytes()]
}

// A bitField is where some bits of each code of a run lie: in consecutive bytes of a block.
type bitField struct {
	start int
	shift uint
	mask  uint32
}

// runFields returns where a K format has the low four bits of run r, and the rest.
func (f Format) runFields(r int) (low, high bitField) {
	switch f {
	case Q4_K:
		return bitField{16 + r/2*runLen, uint(r % 2 * 4), nibbles}, bitField{}
	case Q5_K:
		return bitField{48 + r/2*runLen, uint(r % 2 * 4), nibbles}, bitField{16, uint(r), eachByte}
	default:
		return bitField{r/4*64 + r%2*runLen, uint(r % 4 / 2 * 4), nibbles}, bitField{128 + r/4*runLen, uint(r % 4 * 2), 3 * eachByte}
	}
}

// readRun sets codes to run r of a block.
func (f Format) readRun(codes *run, block []byte, r int) {
	le := binary.LittleEndian
	switch f {
	case Q8_0:
		for q := range codes {
			codes[q] = le.Uint32(block[2+4*q:])
		}
	case Q4_K, Q5_K, Q6_K:
		low, high := f.runFields(r)
		for q := range codes {
			codes[q] = le.Uint32(block[low.start+4*q:])>>low.shift&low.mask | le.Uint32(block[high.start+4*q:])>>high.shift&high.mask<<4
		}
	default:
		var fifth uint32
		if f.CodeBits() == 5 {
			fifth = transposeBits(le.Uint32(block[f.scaleBytes():]), fifthBitsToLanes)
		}
		pairs := block[len(block)-runLen/2:]
		for q := range codes {
			codes[q] = le.Uint32(pairs[q%4*4:])>>(q/4*4)&nibbles | fifth>>q&eachByte<<4
		}
	}
}

// addRun is the inverse of readRun, on a block that has zeros in the run's place.
func (f Format) addRun(block []byte, r int, codes *run) {
	add := func(at int, bits uint32) {
		binary.LittleEndian.PutUint32(block[at:], binary.LittleEndian.Uint32(block[at:])|bits)
	}
	var fifth uint32
	for q, quad := range codes {
		switch f {
		case Q8_0:
			add(2+4*q, quad)
		case Q4_K, Q5_K, Q6_K:
			low, high := f.runFields(r)
			add(low.start+4*q, quad&low.mask<<low.shift)
			add(high.start+4*q, quad>>4&high.mask<<high.shift)
		default:
			add(len(block)-runLen/2+q%4*4, quad&nibbles<<(q/4*4))
			fifth |= quad >> 4 & eachByte << q
		}
	}
	if fifth != 0 {
		add(f.scaleBytes(), transposeBits(fifth, fifthBitsFromLanes))
	}
}

// runScales returns the scale and the minimum of run r of a K block, or in Q6_K the scales of its halves.
func (f Format) runScales(block []byte, r int) (first, second byte) {
	switch packed := block[4:16]; {
	case f == Q6_K:
		return block[192+2*r], block[193+2*r]
	case r < 4:
		return packed[r] & 63, packed[r+4] & 63
	default:
		return packed[r+4]&15 | packed[r-4]>>6<<4, packed[r+4]>>4 | packed[r]>>6<<4
	}
}

// addRunScales is the inverse of runScales, on a block that has zeros in their place.
func (f Format) addRunScales(block []byte, r int, first, second byte) {
	switch packed := block[4:16]; {
	case f == Q6_K:
		block[192+2*r], block[193+2*r] = first, second
	case r < 4:
		packed[r] |= first
		packed[r+4] |= second
	default:
		packed[r+4] = first&15 | second<<4
		packed[r-4] |= first >> 4 << 6
		packed[r] |= second >> 4 << 6
	}
}
