package onnx_test

// This file writes small models, as protocol buffers, and runs them.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A part is one or more encoded fields of a message.
type part []byte

func field(number protowire.Number, parts ...part) part {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func number(n protowire.Number, v int) part {
	return protowire.AppendVarint(protowire.AppendTag(nil, n, protowire.VarintType), uint64(v))
}

func float(n protowire.Number, v float64) part {
	return protowire.AppendFixed32(protowire.AppendTag(nil, n, protowire.Fixed32Type), math.Float32bits(float32(v)))
}

// names returns a field for each word of a list, in which _ stands for an empty name.
func names(n protowire.Number, list string) (p part) {
	for name := range strings.FieldsSeq(list) {
		p = append(p, field(n, part(strings.Trim(name, "_")))...)
	}
	return p
}

// ONNX's numbers for element types.
const f32, u8, i8, i16, i32, i64, boolean, f16 = 1, 2, 3, 5, 6, 7, 9, 10

// model returns a model whose graph has some parts. Functions and metadata may be appended.
func model(opset int, parts ...part) part {
	return slices.Concat(number(1, 10), field(7, parts...), field(8, number(2, opset)))
}

// node parses a line such as "y = Add a b". An operator may have a domain, as in "my.Twice".
func node(line string, attributes ...part) part { return field(1, nodeFields(line, attributes...)) }

func nodeFields(line string, attributes ...part) part {
	outputs, call, _ := strings.Cut(line, " = ")
	operator, inputs, _ := strings.Cut(call, " ")
	dot := strings.LastIndex(operator, ".")
	return slices.Concat(names(1, inputs), names(2, outputs), field(4, part(operator[dot+1:])),
		slices.Concat(attributes...), field(7, part(operator[:max(dot, 0)])))
}

func nodes(lines ...string) (p part) {
	for _, line := range lines {
		p = append(p, node(line)...)
	}
	return p
}

// A reference is the value of an attribute that a function's caller gives.
type reference string

func attribute(name string, value any) part { return field(5, attributeFields(name, value)) }

func attributeFields(name string, value any) part {
	p := field(1, part(name))
	switch v := value.(type) {
	case float64:
		return slices.Concat(p, float(2, v), number(20, 1))
	case int:
		return slices.Concat(p, number(3, v), number(20, 2))
	case string:
		return slices.Concat(p, field(4, part(v)), number(20, 3))
	case []part:
		return slices.Concat(p, field(6, v...), number(20, 5))
	case []float64:
		for _, f := range v {
			p = append(p, float(7, f)...)
		}
		return append(p, number(20, 6)...)
	case []int:
		for _, i := range v {
			p = append(p, number(8, i)...)
		}
		return append(p, number(20, 7)...)
	case reference:
		return append(p, field(21, part(v))...)
	}
	panic(fmt.Sprintf("no attribute holds a %T", value))
}

// input declares an input. Each size is an int or a name.
func input(name string, elementType int, shape ...any) part {
	var dims part
	for _, size := range shape {
		if n, ok := size.(int); ok {
			dims = append(dims, field(1, number(1, n))...)
		} else {
			dims = append(dims, field(1, field(2, part(size.(string))))...)
		}
	}
	return field(11, field(1, part(name)), field(2, field(1, number(1, elementType), field(2, dims))))
}

// inputs and outputs declare values with no type.
func inputs(list string) part  { return declare(11, list) }
func outputs(list string) part { return declare(12, list) }

func declare(n protowire.Number, list string) (p part) {
	for name := range strings.FieldsSeq(list) {
		p = append(p, field(n, field(1, part(name)))...)
	}
	return p
}

// An array is a tensor's description, as an input, a weight or a wanted result.
type array struct {
	dtype  dtype.DType
	shape  []int
	values []float64
}

func vector(dt dtype.DType, values ...float64) array { return array{dt, []int{len(values)}, values} }
func floats(values ...float64) array                 { return vector(dtype.F32, values...) }
func longs(values ...float64) array                  { return vector(dtype.I64, values...) }
func bools(values ...float64) array                  { return vector(dtype.Bool, values...) }

// in returns the array under another shape. None means rank 0.
func (a array) in(shape ...int) array { return array{a.dtype, shape, a.values} }

// waves returns floats between −1 and 1 that differ with the seed.
func waves(seed float64, shape ...int) array {
	count := 1
	for _, size := range shape {
		count *= size
	}
	values := make([]float64, count)
	for i := range values {
		values[i] = float64(float32(math.Sin(seed + float64(i*i))))
	}
	return array{dtype.F32, shape, values}
}

// stored returns an initializer, with any data among its other fields.
func stored(name string, elementType int, shape []int, fields ...part) part {
	var dims part
	for _, size := range shape {
		dims = append(dims, number(1, size)...)
	}
	return field(5, dims, number(2, elementType), field(8, part(name)), slices.Concat(fields...))
}

func (a array) bytes() (data part) {
	for _, v := range a.values {
		switch a.dtype {
		case dtype.F32:
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v)))
		case dtype.I64:
			data = binary.LittleEndian.AppendUint64(data, uint64(int64(v)))
		default:
			data = append(data, byte(int(v)))
		}
	}
	return data
}

func weight(name string, a array) part {
	types := map[dtype.DType]int{dtype.F32: f32, dtype.I64: i64, dtype.Bool: boolean, dtype.U8: u8, dtype.I8: i8}
	return stored(name, types[a.dtype], a.shape, field(9, a.bytes()))
}

func scalar(name string, v float64) part { return weight(name, floats(v).in()) }

type arrays map[string]array

func (all arrays) upload(s *ops.Scope) map[string]*tensor.Tensor {
	tensors := map[string]*tensor.Tensor{}
	for name, a := range all {
		tensors[name] = s.Reshape(ops.FromSliceAs(s, a.dtype, a.values), a.shape...)
	}
	return tensors
}

func load(t testing.TB, dev *tensor.Device, file part) *onnx.Model {
	t.Helper()
	m, err := onnx.Load(t.Context(), dev, bytes.NewReader(file), onnx.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

// run returns a model's outputs, or its error, which may be a late one.
func run(t testing.TB, dev *tensor.Device, m *onnx.Model, given arrays) (arrays, error) {
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	tensors, err := m.Run(s, given.upload(s))
	results := arrays{}
	for name, x := range tensors {
		values, err := tensor.ReadAs[float64](t.Context(), x)
		if err != nil {
			return nil, err
		}
		results[name] = array{x.DType(), x.Shape(), values}
	}
	return results, err
}

// wantOutputs checks some of a model's outputs, in the run that compiles it and in the next.
func wantOutputs(t testing.TB, dev *tensor.Device, m *onnx.Model, given, want arrays) {
	t.Helper()
	for range 2 {
		got, err := run(t, dev, m, given)
		if err != nil {
			t.Error(err)
			return
		}
		for name, w := range want {
			g := got[name]
			near := func(a, b float64) bool { return a == b || w.dtype.IsFloat() && math.Abs(a-b) <= 1e-5*(1+math.Abs(b)) }
			if g.dtype != w.dtype || !slices.Equal(g.shape, w.shape) || !slices.EqualFunc(g.values, w.values, near) {
				t.Errorf("%s is %v, want %v", name, g, w)
			}
		}
	}
}

func wantError(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("the error is %v, want one with %q", err, word)
		}
	}
}
