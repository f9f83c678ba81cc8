package gguf

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/ops"
)

// A Type says how a tensor's elements are stored. Its value is ggml's number for it.
type Type uint32

// The types that load. A file may hold others.
const (
	F32  Type = 0
	F16  Type = 1
	Q4_0 Type = 2
	Q4_1 Type = 3
	Q5_0 Type = 6
	Q5_1 Type = 7
	Q8_0 Type = 8
	Q4_K Type = 12
	Q5_K Type = 13
	Q6_K Type = 14
	I8   Type = 24
	I16  Type = 25
	I32  Type = 26
	I64  Type = 27
	F64  Type = 28
	BF16 Type = 30
)

// traits describes a type. A plain one has blocks of one element.
type traits struct {
	name                 string
	blockLen, blockBytes int
	dtype                dtype.DType     // what a plain type loads as
	format               ops.BlockFormat // what a quantised type loads as
}

// types has the sizes of the types that do not load too, so that their files can be checked and listed.
var types = [...]traits{
	F32:  {name: "F32", blockLen: 1, blockBytes: 4, dtype: dtype.F32},
	F16:  {name: "F16", blockLen: 1, blockBytes: 2, dtype: dtype.F16},
	BF16: {name: "BF16", blockLen: 1, blockBytes: 2, dtype: dtype.BF16},
	F64:  {name: "F64", blockLen: 1, blockBytes: 8, dtype: dtype.F64},
	I8:   {name: "I8", blockLen: 1, blockBytes: 1, dtype: dtype.I8},
	I16:  {name: "I16", blockLen: 1, blockBytes: 2, dtype: dtype.I32},
	I32:  {name: "I32", blockLen: 1, blockBytes: 4, dtype: dtype.I32},
	I64:  {name: "I64", blockLen: 1, blockBytes: 8, dtype: dtype.I64},

	Q4_0: {name: "Q4_0", blockLen: 32, blockBytes: 18, format: ops.Q4_0},
	Q4_1: {name: "Q4_1", blockLen: 32, blockBytes: 20, format: ops.Q4_1},
	Q5_0: {name: "Q5_0", blockLen: 32, blockBytes: 22, format: ops.Q5_0},
	Q5_1: {name: "Q5_1", blockLen: 32, blockBytes: 24, format: ops.Q5_1},
	Q8_0: {name: "Q8_0", blockLen: 32, blockBytes: 34, format: ops.Q8_0},
	Q4_K: {name: "Q4_K", blockLen: 256, blockBytes: 144, format: ops.Q4_K},
	Q5_K: {name: "Q5_K", blockLen: 256, blockBytes: 176, format: ops.Q5_K},
	Q6_K: {name: "Q6_K", blockLen: 256, blockBytes: 210, format: ops.Q6_K},

	9:  {name: "Q8_1", blockLen: 32, blockBytes: 36},
	10: {name: "Q2_K", blockLen: 256, blockBytes: 84},
	11: {name: "Q3_K", blockLen: 256, blockBytes: 110},
	15: {name: "Q8_K", blockLen: 256, blockBytes: 292},
	16: {name: "IQ2_XXS", blockLen: 256, blockBytes: 66},
	17: {name: "IQ2_XS", blockLen: 256, blockBytes: 74},
	18: {name: "IQ3_XXS", blockLen: 256, blockBytes: 98},
	19: {name: "IQ1_S", blockLen: 256, blockBytes: 50},
	20: {name: "IQ4_NL", blockLen: 32, blockBytes: 18},
	21: {name: "IQ3_S", blockLen: 256, blockBytes: 110},
	22: {name: "IQ2_S", blockLen: 256, blockBytes: 82},
	23: {name: "IQ4_XS", blockLen: 256, blockBytes: 136},
	29: {name: "IQ1_M", blockLen: 256, blockBytes: 56},
	34: {name: "TQ1_0", blockLen: 256, blockBytes: 54},
	35: {name: "TQ2_0", blockLen: 256, blockBytes: 66},
	39: {name: "MXFP4", blockLen: 32, blockBytes: 17},
	40: {name: "NVFP4", blockLen: 64, blockBytes: 36},
	41: {name: "Q1_0", blockLen: 128, blockBytes: 18},
	42: {name: "Q2_0", blockLen: 64, blockBytes: 18},
	43: {name: "F8_E4M3", blockLen: 1, blockBytes: 1},

	// ggml has withdrawn these, but files that hold them are still published.
	31: {name: "Q4_0_4_4", blockLen: 32, blockBytes: 18},
	32: {name: "Q4_0_4_8", blockLen: 32, blockBytes: 18},
	33: {name: "Q4_0_8_8", blockLen: 32, blockBytes: 18},
}

func (t Type) traits() traits {
	if t >= Type(len(types)) {
		return traits{}
	}
	return types[t]
}

func (t Type) known() bool { return t.traits().name != "" }

// String returns ggml's name for the type, such as "Q4_K", or its number if it is unknown.
func (t Type) String() string {
	if !t.known() {
		return fmt.Sprintf("type %d", uint32(t))
	}
	return t.traits().name
}

// DType returns the dtype that a type of plain floats or integers loads as. I16 loads as I32.
func (t Type) DType() (dtype.DType, bool) { return t.traits().dtype, t.traits().dtype != 0 }

// BlockFormat returns the format that a quantised type loads as, if Weft has it.
func (t Type) BlockFormat() (ops.BlockFormat, bool) { return t.traits().format, t.traits().format != 0 }

// find returns the first type that matches.
func find(matches func(traits) bool) (Type, bool) {
	for t := range Type(len(types)) {
		if t.known() && matches(t.traits()) {
			return t, true
		}
	}
	return 0, false
}

// size returns the bytes that a tensor takes, or 0 if its type is unknown.
func (t Type) size(shape []int) (int64, error) {
	count, err := tensorio.Count(shape)
	if err != nil || !t.known() {
		return 0, err
	}
	block, columns := t.traits(), 1
	if len(shape) > 0 {
		columns = shape[len(shape)-1]
	}
	if columns%block.blockLen != 0 {
		return 0, fmt.Errorf("%v has blocks of %d elements, which do not divide the rows of shape %v", t, block.blockLen, shape)
	}
	return int64(count/block.blockLen) * int64(block.blockBytes), nil
}
