package tensor_test

import (
	_ "embed"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
)

//go:embed testdata/printed.json
var printed []byte

func TestStringMatchesNumPy(t *testing.T) {
	var arrays []struct {
		DType, Hex, Text string
		Shape            []int
	}
	must(t, json.Unmarshal(printed, &arrays))
	dtypes := map[string]dtype.DType{
		"float16": dtype.F16, "float32": dtype.F32, "float64": dtype.F64, "bool": dtype.Bool,
		"int8": dtype.I8, "int32": dtype.I32, "uint32": dtype.U32, "int64": dtype.I64,
	}
	dev := testenv.CPU(t)
	for _, a := range arrays {
		data, err := hex.DecodeString(a.Hex)
		must(t, err)
		if len(data) == 0 { // a large array counts up from 0
			n := 1
			for _, size := range a.Shape {
				n *= size
			}
			for i := range uint32(n) {
				data = binary.LittleEndian.AppendUint32(data, i)
			}
		}
		x, err := engine.FromBytes(t.Context(), (*engine.Device)(dev), dtypes[a.DType], a.Shape, data)
		must(t, err)
		if got := (*tensor.Tensor)(x).String(); got != a.Text {
			t.Errorf("%s%v prints as\n%s\nwant\n%s", a.DType, a.Shape, got, a.Text)
		}
	}
}

func TestStringOfHugeAndFailedTensors(t *testing.T) {
	x := upload(t, testenv.CPU(t), []int32{7})
	if got := x.BroadcastTo(1 << 50).String(); got != "[7 7 7 ... 7 7 7]" {
		t.Errorf("got %q", got)
	}
	if got := x.Select(0, 5).String(); !strings.Contains(got, "Select: index 5 is out of range") {
		t.Errorf("got %q", got)
	}
}
