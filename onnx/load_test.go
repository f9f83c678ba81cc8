package onnx_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/filetest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/tensor"
)

// shift adds 64 weights to each row of its input. Like an old model, it lists them as an input too.
func shift() part {
	return model(13, node("y = Add x w"), weight("w", waves(1, 64)), weight("unused", waves(2, 64)), input("x", f32, "rows", 64), inputs("w"), outputs("y"))
}

func zeros(shape ...int) array {
	a := waves(0, shape...)
	clear(a.values)
	return a
}

func TestLoadFromEachKindOfReader(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for kind, r := range filetest.Readers(shift()) {
			m, err := onnx.Load(t.Context(), dev, r, onnx.Options{})
			if err != nil {
				t.Fatal(kind, err)
			}
			wantOutputs(t, dev, m, arrays{"x": zeros(1, 64)}, arrays{"y": waves(1, 1, 64)})
			if m.Close(); dev.Memory().Live != 0 {
				t.Errorf("%s: closing left %d bytes", kind, dev.Memory().Live)
			}
		}
	})
}

func TestInfo(t *testing.T) {
	file := slices.Concat(shift(), field(2, part("maker")), field(3, part("1.0")), field(14, field(1, part("licence")), field(2, part("free"))))
	want := &onnx.Info{
		Inputs:  []onnx.Value{{Name: "x", DType: dtype.F32, Shape: []onnx.Dim{{Size: -1, Name: "rows"}, {Size: 64}}}},
		Outputs: []onnx.Value{{Name: "y"}}, Producer: "maker 1.0", Opsets: map[string]int{"": 13},
		Metadata: map[string]string{"licence": "free"}, Operators: map[string]int{"Add": 1}, WeightBytes: 512,
	}
	for kind, r := range filetest.Readers(file) {
		if got, err := onnx.Stat(t.Context(), r); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: Stat gives %+v, %v", kind, got, err)
		}
	}
	m := load(t, testenv.CPU(t), file)
	m.Info().Inputs[0].Shape[1].Size = 3
	if got := m.Info(); !reflect.DeepEqual(got, want) {
		t.Errorf("Info gives %+v", got)
	}
}

func TestAllThatIsUnsupportedIsListed(t *testing.T) {
	file := model(20, input("x", i16), weight("w", waves(0, 64)), outputs("y"),
		nodes("a = StringSplit x", "b = com.microsoft.Whirl a", "c = SwiGLU b b"),
		node("d = Relu c", attribute("slope", 1.)), node("e = Gelu d", attribute("approximate", "roughly")), node("f = Cast e", attribute("to", i16)),
		branches("y = If f", []part{node("g = ImageDecoder f"), outputs("g")}, []part{outputs("w")}))
	want := []string{
		`approximate "roughly" of Gelu`, "attribute slope of Relu", `input "x" of type int16`, "operator ImageDecoder", "operator StringSplit",
		"operator SwiGLU in opset 20, which is before it came in", "operator com.microsoft.Whirl", "type int16 in attribute to of Cast",
	}
	if info, err := onnx.Stat(t.Context(), bytes.NewReader(file)); err != nil || !slices.Equal(info.Unsupported, want) {
		t.Errorf("Stat gives %+v, %v", info, err)
	}
	dev := testenv.CPU(t)
	_, err := onnx.Load(t.Context(), dev, bytes.NewReader(file), onnx.Options{})
	if wantError(t, err, want...); !errors.Is(err, tensor.ErrUnsupported) || dev.Memory().Live != 0 {
		t.Errorf("it gives %v, and leaves %d bytes", err, dev.Memory().Live)
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	using := func(initializer part) part { return model(13, initializer, outputs("w")) }
	graph := func(parts ...part) part { return model(13, append(parts, inputs("x"), outputs("y"))...) }
	// A graph, a tensor and its data that each claim a gigabyte or so.
	const claim = "\x80\x80\x80\x80\x04"
	lying := slices.Concat(number(1, 10), part("\x3a\x80\x80\x80\x80\x06\x2a\x80\x80\x80\x80\x05"), number(1, 1<<28), number(2, f32), part("\x4a"+claim))
	dev := testenv.CPU(t)
	for cause, file := range map[string]part{
		"the file is empty":                         nil,
		"this is a Git LFS pointer":                 part("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"),
		"this is an HTML page":                      part("<!DOCTYPE html><html></html>"),
		"ONNX Runtime's own format":                 part("\x14\x00\x00\x00ORTM\x00\x00"),
		"truncated":                                 lying,
		"it has 4 bytes of data, and float of":      using(stored("w", f32, []int{1 << 30}, field(9, part("abcd")))),
		"too many elements":                         using(stored("w", f32, []int{1 << 40, 1 << 40})),
		"negative size":                             using(stored("w", f32, []int{-1})),
		"goes on after its data":                    using(stored("w", f32, []int{64}, field(9, waves(0, 64).bytes()), number(1, 2))),
		"opset 6 (only 7 to":                        model(6, inputs("x"), node("y = Relu x"), outputs("y")),
		`nothing defines the value "z"`:             graph(node("y = Relu z")),
		"depends on its own output":                 graph(nodes("a = Relu y", "y = Relu a")),
		`defines "y" a second time`:                 graph(nodes("y = Relu x", "y = Neg x")),
		`Add "y": it lacks input 1`:                 graph(node("y = Add x")),
		"it lacks the attribute axis":               graph(node("y = Concat x x")),
		"the attribute axis has the wrong type":     graph(node("y = Softmax x", attribute("axis", 1.))),
		"it has 2 inputs, and takes at most 1 in":   graph(node("y = ReduceMax x x")),
		"has the attribute axis twice":              graph(node("y = Softmax x", attribute("axis", 0), attribute("axis", 1))),
		"is in no function":                         graph(node("y = Softmax x", field(5, attributeFields("axis", 0), names(21, "outer")))),
		"a second graph":                            slices.Concat(shift(), field(7, outputs("x"))),
		"attribute axes of Squeeze":                 graph(node("y = Squeeze x", attribute("axes", []int{0}))),
		"a subgraph has 0 inputs and 1 outputs in ": graph(node("y = Loop _ _ x", body(outputs("x")))),
	} {
		for _, r := range filetest.Readers(file) {
			filetest.WantRefusal(t, dev, cause, func() error {
				_, err := onnx.Load(t.Context(), dev, r, onnx.Options{})
				return err
			})
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	dev, file := testenv.CPU(t), shift()
	for length := 1; length < len(file); length++ {
		for kind, r := range filetest.Readers(file[:length]) {
			_, err := onnx.Load(t.Context(), dev, r, onnx.Options{})
			if !errors.Is(err, io.ErrUnexpectedEOF) || dev.Memory().Live != 0 {
				t.Fatalf("%d of %d bytes, from %s: it gives %v, and leaves %d bytes", length, len(file), kind, err, dev.Memory().Live)
			}
		}
	}
}

func TestFoldingCannotFillTheMemory(t *testing.T) {
	parts := []part{weight("a", waves(0, 64)), weight("column", waves(0, 1<<13, 1)), weight("row", waves(0, 1<<13)), weight("vast", longs(1<<20, 1<<20)),
		nodes("table = Add column row", "filled = ConstantOfShape vast")}
	name := "a"
	for range 40 {
		parts, name = append(parts, node(name+"a = Concat "+name+" "+name, attribute("axis", 0))), name+"a"
	}
	dev := testenv.CPU(t)
	if load(t, dev, model(13, append(parts, outputs("table filled "+name))...)); dev.Memory().Peak > 8<<20 {
		t.Errorf("loading took %d bytes", dev.Memory().Peak)
	}
}

func TestNilArguments(t *testing.T) {
	ctx, dev := t.Context(), testenv.CPU(t)
	_, err := onnx.Load(ctx, nil, bytes.NewReader(shift()), onnx.Options{})
	wantError(t, err, "the device is nil")
	_, err = onnx.Load(ctx, dev, nil, onnx.Options{})
	wantError(t, err, "reader is nil")
	_, err = onnx.Load(nil, dev, bytes.NewReader(shift()), onnx.Options{}) //nolint:staticcheck // that is the test
	wantError(t, err, "context is nil")
	_, err = load(t, dev, shift()).Run(nil, nil)
	wantError(t, err, "the scope is nil")
	for _, m := range []*onnx.Model{nil, {}} {
		_, err = m.Run(nil, nil)
		wantError(t, err, "the model is nil")
		m.Info()
		m.Close()
	}
}
