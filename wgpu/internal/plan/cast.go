package plan

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// cast returns WGSL that converts x as ir.Cast does, short of the last rounding
// or wrapping to a narrow dtype. Whatever has 64 bits goes through the integer
// code of shaders/lib/cast.wgsl, which runs, and rounds alike, on every adapter.
func (c *Caps) cast(x string, from, to dtype.DType) string {
	switch {
	case from == to:
		return x
	case to == dtype.Bool:
		return "u32(" + c.nonzero(x, from) + ")"
	case to.IsFloat():
		return c.castToFloat(x, from, to)
	case to == dtype.I64:
		return c.fromWords(to, c.cast64(x, from))
	case from == dtype.F64:
		return "saturate_" + to.String() + "(" + c.cast64(x, from) + ")"
	case from.IsFloat():
		return "truncate_" + to.String() + "(" + x + ")"
	case from == dtype.I64:
		return "bitcast<" + c.typeOf(to) + ">(" + c.words(from, x) + ".x)"
	default:
		return "bitcast<" + c.typeOf(to) + ">(" + x + ")"
	}
}

func (c *Caps) castToFloat(x string, from, to dtype.DType) string {
	switch {
	case to == dtype.F64:
		return c.fromWords(to, "real_to_f64("+c.real(x, from)+")")
	case ir.Wide(from) == dtype.F32:
		return x
	case from.Size() == 1:
		return "f32(" + x + ")"
	case from.Size() == 4 && to == dtype.F32:
		return "float_of_" + from.String() + "(" + x + ")"
	case to == dtype.F32:
		return "real_to_f32(" + c.real(x, from) + ", false)"
	default:
		return "real_to_f32(" + c.real(x, from) + ", true)"
	}
}

// cast64 returns WGSL for the two words of x as an i64.
func (c *Caps) cast64(x string, from dtype.DType) string {
	switch {
	case from.IsFloat():
		return "real_to_i64(" + c.real(x, from) + ")"
	case from == dtype.I64:
		return c.words(from, x)
	default:
		return "extend_" + c.typeOf(from) + "(" + x + ")"
	}
}

// real returns WGSL for the exact value of x as a Real.
func (c *Caps) real(x string, from dtype.DType) string {
	switch {
	case from == dtype.F64:
		return "real_of_f64(" + c.words(from, x) + ")"
	case from.IsFloat():
		return "real_of_f32(" + x + ")"
	default:
		return "real_of_i64(" + c.cast64(x, from) + ")"
	}
}

func (c *Caps) nonzero(x string, d dtype.DType) string {
	switch {
	case d.Size() == 8:
		return "nonzero_" + d.String() + "(" + c.words(d, x) + ")"
	case d.IsFloat():
		return "(bitcast<u32>(" + x + ") << 1u) != 0u"
	default:
		return "bitcast<u32>(" + x + ") != 0u"
	}
}

// words returns WGSL for the two words, low one first, of a 64-bit value.
func (c *Caps) words(d dtype.DType, x string) string {
	if c.computes(d) {
		return "words_of_" + d.String() + "(" + x + ")"
	}
	return x
}

// fromWords is the inverse of words.
func (c *Caps) fromWords(d dtype.DType, x string) string {
	if c.computes(d) {
		return "words_to_" + d.String() + "(" + x + ")"
	}
	return x
}
