package npy

import (
	"strconv"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/files/tensorio"
)

// A descr is NumPy's spelling of an element type, such as "<f4": an optional
// byte order, a letter for the kind, and a size.
type descr string

// structured stands for every descr that is a list of fields.
const structured descr = "[...]"

// codes spells the types that NumPy and Weft share, less the byte order.
var codes = map[dtype.DType]string{
	dtype.F16: "f2", dtype.F32: "f4", dtype.F64: "f8",
	dtype.I8: "i1", dtype.I32: "i4", dtype.I64: "i8",
	dtype.U8: "u1", dtype.U32: "u4", dtype.Bool: "b1",
}

var encodings = func() map[string]tensorio.Encoding {
	all := map[string]tensorio.Encoding{"i2": tensorio.Int16, "u2": tensorio.Uint16, "u8": tensorio.Uint64}
	for dt, code := range codes {
		all[code] = tensorio.Plain(dt)
	}
	return all
}()

func descrOf(dt dtype.DType) descr {
	if dt.Size() == 1 {
		return descr("|" + codes[dt])
	}
	return descr("<" + codes[dt])
}

func (d descr) code() string { return strings.TrimLeft(string(d), "<>|=") }

func (d descr) encoding() (tensorio.Encoding, error) {
	e, ok := encodings[d.code()]
	if !ok {
		return e, engine.Errorf(engine.ErrDType, "dtype %s is not supported: %s", d.name(), d.advice())
	}
	e.BigEndian = d[0] == '>'
	return e, nil
}

// name returns what NumPy calls the type.
func (d descr) name() string {
	code := d.code()
	if code == "" {
		return strconv.Quote(string(d))
	}
	numeric := map[byte]string{'f': "float", 'i': "int", 'u': "uint", 'c': "complex"}
	if size, err := strconv.ParseUint(code[1:], 10, 8); err == nil && numeric[code[0]] != "" {
		return numeric[code[0]] + strconv.FormatUint(8*size, 10)
	}
	other := map[byte]string{
		'b': "bool", 'O': "object", 'U': "str", 'S': "bytes", 'V': "void",
		'M': "datetime64", 'm': "timedelta64", '[': "structured",
	}
	if name := other[code[0]]; name != "" && (name != "bool" || code == "b1") {
		return name
	}
	return strconv.Quote(string(d))
}

func (d descr) advice() string {
	switch name := d.name(); {
	case name == "object":
		return "its elements are a Python pickle, and reading that would run its code"
	case name == "structured":
		return "save each field as an array of its own"
	case name == "void", name == "float8":
		return "a .npy file does not record which of ml_dtypes' types it holds, so use safetensors for those"
	case strings.HasPrefix(name, "complex"):
		return "save the real and imaginary parts as floats"
	}
	return "convert the array to floats or integers with astype"
}
