package quant

import "encoding/binary"

// PanelRows is how many rows a panel interleaves: one for each lane of a vector.
const PanelRows = 8

// Panels is the CPU's Order. A band, or panel, holds its rows' first blocks, then their
// second ones, and so on. Those eight blocks are interleaved a lane at a time: each F16,
// each byte-sized scale and each word of anything else stands beside that of the next
// row. So what GGUF has at byte i of a block starts at byte 8·i, and one load brings it
// for all the rows.
//
// The fifth bits of Q5_0 and Q5_1 are also transposed: bit 8·b + w is that of byte b of
// word w of the codes, so that one shift lines four of them up.
type Panels struct {
	Format  Format
	Columns int
}

// BandRows implements Order.
func (Panels) BandRows() int { return PanelRows }

// BandBytes implements Order.
func (p Panels) BandBytes() int { return PanelRows * p.Format.RowBytes(p.Columns) }

// Put implements Order.
func (p Panels) Put(band []byte, place int, row []byte) {
	le := binary.LittleEndian
	p.eachField(band, row, func(f field, lanes, plain []byte) {
		switch f.role {
		case blockScale:
			le.PutUint16(lanes[2*place:], le.Uint16(plain))
		case fifthBits:
			le.PutUint32(lanes[4*place:], transposeBits(le.Uint32(plain), fifthBitsToLanes))
		case byteScales:
			for i, scale := range plain {
				lanes[i*PanelRows+place] = scale
			}
		default:
			for i := 0; i < len(plain); i += 4 {
				le.PutUint32(lanes[i*PanelRows+4*place:], le.Uint32(plain[i:]))
			}
		}
	})
}

// Get implements Order.
func (p Panels) Get(band []byte, place int, row []byte) {
	le := binary.LittleEndian
	p.eachField(band, row, func(f field, lanes, plain []byte) {
		switch f.role {
		case blockScale:
			le.PutUint16(plain, le.Uint16(lanes[2*place:]))
		case fifthBits:
			le.PutUint32(plain, transposeBits(le.Uint32(lanes[4*place:]), fifthBitsFromLanes))
		case byteScales:
			for i := range plain {
				plain[i] = lanes[i*PanelRows+place]
			}
		default:
			for i := 0; i < len(plain); i += 4 {
				le.PutUint32(plain[i:], le.Uint32(lanes[i*PanelRows+4*place:]))
			}
		}
	})
}

// eachField visits each field of each block of a row, and the same of all the band's rows.
func (p Panels) eachField(band, row []byte, visit func(f field, lanes, plain []byte)) {
	for len(row) > 0 {
		for _, f := range formats[p.Format].fields {
			visit(f, band[:PanelRows*f.size], row[:f.size])
			band, row = band[PanelRows*f.size:], row[f.size:]
		}
	}
}

// Unshuffling a word rotates the five-bit index of each bit by one place. Two rotations
// take 4·w + b to 8·b + w, and three more take it back.
const (
	fifthBitsToLanes   = 2
	fifthBitsFromLanes = 3
)

// transposeBits moves a word's even bits to its low half and the odd ones to its high
// half, so many times over.
func transposeBits(x uint32, times int) uint32 {
	exchange := func(distance int, mask uint32) {
		differ := (x ^ x>>distance) & mask
		x ^= differ | differ<<distance
	}
	for range times {
		exchange(1, 0x22222222)
		exchange(2, 0x0c0c0c0c)
		exchange(4, 0x00f000f0)
		exchange(8, 0x0000ff00)
	}
	return x
}
