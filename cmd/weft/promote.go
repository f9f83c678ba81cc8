package main

import "github.com/weftgpu/weft/dtype"

// A kind is a family of NumPy's types. Given enough bits, each kind holds the
// values of those before it.
type kind int

const (
	boolean kind = iota
	unsigned
	signed
	floating
)

// A numpyType is the type of an array in a file.
type numpyType struct {
	kind kind
	bits int
}

var numpyTypes = map[string]numpyType{
	"bool":  {boolean, 1},
	"uint8": {unsigned, 8}, "uint16": {unsigned, 16}, "uint32": {unsigned, 32}, "uint64": {unsigned, 64},
	"int8": {signed, 8}, "int16": {signed, 16}, "int32": {signed, 32}, "int64": {signed, 64},
	"float16": {floating, 16}, "float32": {floating, 32}, "float64": {floating, 64},
}

// promote returns the dtype in which to multiply two arrays. That is the narrowest
// type that holds both, as NumPy chooses it, or the dtype that such a type loads as.
func promote(a, b numpyType) dtype.DType {
	if a.kind < b.kind {
		a, b = b, a
	}
	if a.kind != b.kind {
		b.bits *= 2 // to make room for a sign or an exponent
	}
	switch bits := max(a.bits, b.bits); {
	case a.kind == boolean:
		return dtype.Bool
	case a.kind == floating && bits == 16:
		return dtype.F16
	case a.kind == floating && bits == 32:
		return dtype.F32
	case a.kind == floating, bits > 64: // no integer holds both uint64 and a signed one
		return dtype.F64
	case bits == 64:
		return dtype.I64
	case a.kind == unsigned && bits == 8:
		return dtype.U8
	case a.kind == unsigned:
		return dtype.U32
	case bits == 8:
		return dtype.I8
	}
	return dtype.I32
}
