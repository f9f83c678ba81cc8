package safetensors

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/files/tensorio"
)

// typeNames gives the format's name for each of Weft's dtypes.
var typeNames = map[dtype.DType]string{
	dtype.F64: "F64", dtype.F32: "F32", dtype.F16: "F16", dtype.BF16: "BF16",
	dtype.F8E4M3FN: "F8_E4M3", dtype.F8E5M2: "F8_E5M2",
	dtype.I64: "I64", dtype.I32: "I32", dtype.I8: "I8",
	dtype.U32: "U32", dtype.U8: "U8", dtype.Bool: "BOOL",
}

// encodings holds the types that load.
var encodings = func() map[string]tensorio.Encoding {
	all := map[string]tensorio.Encoding{"I16": tensorio.Int16, "U16": tensorio.Uint16, "U64": tensorio.Uint64}
	for dt, name := range typeNames {
		all[name] = tensorio.Plain(dt)
	}
	return all
}()
