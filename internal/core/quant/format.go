// Package quant knows GGUF's block formats: what their bytes mean, how to quantise to
// them, and the orders in which devices keep those bytes.
package quant

// A Format is a way to store a block of consecutive weights as small integers, called
// codes, and the scales that they share.
type Format uint8

// The formats, by ggml's names.
const (
	Q8_0 Format = iota + 1
	Q4_0
	Q4_1
	Q5_0
	Q5_1
	Q4_K
	Q5_K
	Q6_K
)

// MaxBlockLen is the most weights in a block.
const MaxBlockLen = 256

// A role is what one field of a block holds.
type role uint8

const (
	blockScale   role = iota // an F16, which is GGUF's d, m or dmin
	codes                    // whole codes, or four or fewer bits of each
	fifthBits                // a word with the top bit of each of 32 codes
	sixBitScales             // the scales and minima of eight groups
	byteScales               // the scales of sixteen groups
)

// A field is a run of bytes in a block.
type field struct {
	role role
	size int
}

var formats = [...]struct {
	name   string
	length int
	fields []field // in GGUF's order
}{
	Q8_0: {"Q8_0", 32, []field{{blockScale, 2}, {codes, 32}}},
	Q4_0: {"Q4_0", 32, []field{{blockScale, 2}, {codes, 16}}},
	Q4_1: {"Q4_1", 32, []field{{blockScale, 2}, {blockScale, 2}, {codes, 16}}},
	Q5_0: {"Q5_0", 32, []field{{blockScale, 2}, {fifthBits, 4}, {codes, 16}}},
	Q5_1: {"Q5_1", 32, []field{{blockScale, 2}, {blockScale, 2}, {fifthBits, 4}, {codes, 16}}},
	Q4_K: {"Q4_K", 256, []field{{blockScale, 2}, {blockScale, 2}, {sixBitScales, 12}, {codes, 128}}},
	Q5_K: {"Q5_K", 256, []field{{blockScale, 2}, {blockScale, 2}, {sixBitScales, 12}, {codes, 32}, {codes, 128}}},
	Q6_K: {"Q6_K", 256, []field{{codes, 128}, {codes, 64}, {byteScales, 16}, {blockScale, 2}}},
}

// Formats returns every format.
func Formats() []Format { return []Format{Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q4_K, Q5_K, Q6_K} }

func (f Format) String() string { return formats[f].name }

// BlockLen returns how many weights a block holds.
func (f Format) BlockLen() int { return formats[f].length }

// BlockBytes returns the size of a block.
func (f Format) BlockBytes() (size int) {
	for _, field := range formats[f].fields {
		size += field.size
	}
	return size
}

// RowBytes returns the size in GGUF of a row, which is a whole number of blocks long.
func (f Format) RowBytes(columns int) int { return columns / f.BlockLen() * f.BlockBytes() }
