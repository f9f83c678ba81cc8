package plan

import (
	"encoding/binary"
	"math"

	"github.com/weftgpu/weft/dtype"
)

// A Patch puts the value of an ir.Param into a dispatch's Params at each launch.
type Patch struct {
	Param int // an index into backend.Command.Params
	DType dtype.DType
	Word  int // an index into Dispatch.Params; a dtype of 8 bytes takes the next word too
}

// Apply writes p's value, one of a command's, into the bytes of a Params struct.
func (p Patch) Apply(params []byte, values []uint64) {
	low, high := wordsOf(p.DType, values[p.Param])
	binary.LittleEndian.PutUint32(params[4*p.Word:], low)
	if p.DType.Size() == 8 {
		binary.LittleEndian.PutUint32(params[4*p.Word+4:], high)
	}
}

// wordsOf returns the words in which a shader takes a value that ir.Encode
// encoded. Only a dtype of 8 bytes needs the second.
func wordsOf(d dtype.DType, bits uint64) (low, high uint32) {
	if d.IsFloat() && d.Size() < 8 {
		return math.Float32bits(float32(math.Float64frombits(bits))), 0
	}
	return uint32(bits), uint32(bits >> 32)
}
