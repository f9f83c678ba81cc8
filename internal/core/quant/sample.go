package quant

import "encoding/binary"

// Sample fills blocks, in GGUF's order, with random codes and with F16s of ±1/16. Their
// weights are then multiples of that, so products with small whole numbers have the same
// sum in any order. Kernels are checked on such blocks.
func (f Format) Sample(blocks []byte, random func() uint64) {
	for i := 0; i < len(blocks); i += 8 {
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], random())
		copy(blocks[i:], word[:])
	}
	const sixteenth, sign = 0x2c00, 0x8000
	for size := f.BlockBytes(); len(blocks) > 0; blocks = blocks[size:] {
		for scales := f.scalesOf(blocks[:size]); len(scales) > 0; scales = scales[2:] {
			binary.LittleEndian.PutUint16(scales, binary.LittleEndian.Uint16(scales)&sign|sixteenth)
		}
	}
}

// Arrange returns the bands of a matrix whose rows lie in GGUF's order. Zeros pad the last band.
func Arrange(o Order, blocks []byte, rows int) []byte {
	size := len(blocks) / rows
	var bands []byte
	for row := range rows {
		if row%o.BandRows() == 0 {
			bands = append(bands, make([]byte, o.BandBytes())...)
		}
		o.Put(bands[len(bands)-o.BandBytes():], row%o.BandRows(), blocks[row*size:][:size])
	}
	return bands
}
