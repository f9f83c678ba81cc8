package wire

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
)

// An ElementType is a TensorProto.DataType.
type ElementType int

var elementTypes = []struct {
	name  string
	dtype dtype.DType
}{
	{"undefined", 0}, {"float", dtype.F32}, {"uint8", dtype.U8}, {"int8", dtype.I8}, {"uint16", 0}, {"int16", 0},
	{"int32", dtype.I32}, {"int64", dtype.I64}, {"string", 0}, {"bool", dtype.Bool}, {"float16", dtype.F16},
	{"double", dtype.F64}, {"uint32", dtype.U32}, {"uint64", 0}, {"complex64", 0}, {"complex128", 0},
	{"bfloat16", dtype.BF16}, {"float8e4m3fn", dtype.F8E4M3FN}, {"float8e4m3fnuz", 0}, {"float8e5m2", dtype.F8E5M2},
	{"float8e5m2fnuz", 0}, {"uint4", 0}, {"int4", 0}, {"float4e2m1", 0}, {"float8e8m0", 0}, {"uint2", 0}, {"int2", 0},
	{"float6e2m3", 0}, {"float6e3m2", 0},
}

// The element types that attributes can hold.
const (
	Float ElementType = 1
	Int64 ElementType = 7
)

func (t ElementType) isKnown() bool { return 0 <= t && int(t) < len(elementTypes) }

// DType returns Weft's type for t, or 0 if it has none.
func (t ElementType) DType() dtype.DType {
	if !t.isKnown() {
		return 0
	}
	return elementTypes[t].dtype
}

// String returns ONNX's name for t.
func (t ElementType) String() string {
	if !t.isKnown() {
		return fmt.Sprintf("number %d", int(t))
	}
	return elementTypes[t].name
}
