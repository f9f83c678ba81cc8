package tensor_test

import (
	_ "embed"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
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

func TestFormat(t *testing.T) {
	dev := testenv.CPU(t)
	floats := upload(t, dev, []float32{0.1, -20, 1234.567, float32(math.Inf(1))}, 2, 2)
	half := upload(t, dev, []dtype.Float16{dtype.NewFloat16(0.1)}).Squeeze()
	ints, bools := upload(t, dev, []int64{255, -3, 1<<62 + 1}), upload(t, dev, []bool{true, false})
	small := ints.Narrow(0, 0, 2)
	for _, c := range []struct {
		format string
		x      *tensor.Tensor
		want   string
	}{
		{"%.2f", floats, "[[   0.10  -20.00]\n [1234.57    +Inf]]"},
		{"%+.1e", floats.Select(0, 0), "[+1.0e-01 -2.0e+01]"},
		{"%g", floats.Select(0, 0), "[0.1 -20]"},
		{"%.2v", floats.Select(1, 0), "[    0.1 1.2e+03]"},
		{"%7.1f", floats.Select(0, 0), "[    0.1   -20.0]"},
		{"%g", half, "0.1"},
		{"%.6f", half, "0.099976"},
		{"%d", ints.Select(0, 2), "4611686018427387905"},
		{"%04d", small, "[0255 -003]"},
		{"%-d", small, "[255 -3 ]"},
		{"%#x", small, "[0xff -0x3]"},
		{"%.1f", small, "[255.0  -3.0]"},
		{"%t", bools, "[ true false]"},
		{"%d", bools, "[1 0]"},
		{"%v", bools, "[ True False]"},
		{"%+v", small, "[255  -3]"},
		{"%11s", small, "  [255  -3]"},
		{"%q", small, `"[255  -3]"`},
		{"%#v", floats, "*tensor.Tensor(f32[2 2])"},
		{"%d", floats, "%!d(*tensor.Tensor=f32[2 2])"},
		{"%t", small, "%!t(*tensor.Tensor=i64[2])"},
		{"%.1f", floats.Narrow(0, 0, 0), "[]"},
		{"%.1f", half.BroadcastTo(1 << 50), "[0.1 0.1 0.1 ... 0.1 0.1 0.1]"},
		{"%.1f", nil, "<failed tensor: tensor is nil>"},
		{"%#v", nil, "<failed tensor: tensor is nil>"},
	} {
		if got := fmt.Sprintf(c.format, c.x); got != c.want {
			t.Errorf("%s gives\n%s\nwant\n%s", c.format, got, c.want)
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
