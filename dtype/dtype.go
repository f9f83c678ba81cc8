package dtype

import "strconv"

// A DType names the element type of a tensor. The zero DType names none.
type DType uint8

// The element types, each stored at its true size on every device.
const (
	F32      DType = iota + 1 // float32
	F64                       // float64
	F16                       // [Float16]
	BF16                      // [BFloat16]
	F8E4M3FN                  // [Float8E4M3FN]
	F8E5M2                    // [Float8E5M2]
	I8                        // int8
	U8                        // uint8
	I32                       // int32
	U32                       // uint32
	I64                       // int64
	Bool                      // bool, one byte each
)

type traits struct {
	name           string
	size           int
	float, integer bool
}

var table = [...]traits{
	F32:      {name: "f32", size: 4, float: true},
	F64:      {name: "f64", size: 8, float: true},
	F16:      {name: "f16", size: 2, float: true},
	BF16:     {name: "bf16", size: 2, float: true},
	F8E4M3FN: {name: "f8e4m3fn", size: 1, float: true},
	F8E5M2:   {name: "f8e5m2", size: 1, float: true},
	I8:       {name: "i8", size: 1, integer: true},
	U8:       {name: "u8", size: 1, integer: true},
	I32:      {name: "i32", size: 4, integer: true},
	U32:      {name: "u32", size: 4, integer: true},
	I64:      {name: "i64", size: 8, integer: true},
	Bool:     {name: "bool", size: 1},
}

func (d DType) traits() *traits {
	if int(d) >= len(table) {
		d = 0
	}
	return &table[d]
}

// Size returns the bytes that one element takes, or 0 if d names no type.
func (d DType) Size() int { return d.traits().size }

// IsFloat reports whether d is a floating-point type.
func (d DType) IsFloat() bool { return d.traits().float }

// IsInteger reports whether d is an integer type. Bool is not one.
func (d DType) IsInteger() bool { return d.traits().integer }

// String returns the constant's name in lower case, such as "f32".
func (d DType) String() string {
	if name := d.traits().name; name != "" {
		return name
	}
	return "dtype(" + strconv.Itoa(int(d)) + ")"
}

// Element is the set of Go types that hold one element of a tensor.
type Element interface {
	float32 | float64 | Float16 | BFloat16 | Float8E4M3FN | Float8E5M2 |
		int8 | uint8 | int32 | uint32 | int64 | bool
}

// Convertible is the set of Go types that convert to and from any dtype, as in
// tensor.FromSliceAs and tensor.ReadAs. A value has to fit its new type:
//
//   - A float type rounds it to nearest, ties to even. It does not fit if it is
//     finite and would overflow, or is infinite and the type has no infinities.
//   - An integer type holds only the whole numbers in its range.
//   - A bool holds only 0 and 1.
type Convertible interface {
	Element | int | int16 | uint | uint16 | uint64
}

// Of returns the DType whose elements have Go type T.
func Of[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *float32:
		return F32
	case *float64:
		return F64
	case *Float16:
		return F16
	case *BFloat16:
		return BF16
	case *Float8E4M3FN:
		return F8E4M3FN
	case *Float8E5M2:
		return F8E5M2
	case *int8:
		return I8
	case *uint8:
		return U8
	case *int32:
		return I32
	case *uint32:
		return U32
	case *int64:
		return I64
	default:
		return Bool
	}
}
