package gguf_test

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"io"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/internal/testing/filetest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

//go:embed testdata/*.gguf
var files embed.FS

func newFile(data []byte) (*gguf.File, error) {
	return gguf.NewFile(bytes.NewReader(data), int64(len(data)))
}

func open(t testing.TB, data []byte) *gguf.File {
	t.Helper()
	f, err := newFile(data)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func load(t *testing.T, dev *tensor.Device, f *gguf.File, name string) *tensor.Tensor {
	t.Helper()
	x, err := f.Load(t.Context(), dev, name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.Release)
	return x
}

func saved(t testing.TB, metadata gguf.Metadata, tensors ...gguf.Source) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := gguf.Save(t.Context(), &b, metadata, tensors); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// copied returns the source that copies a tensor's stored bytes.
func copied(f *gguf.File, info gguf.TensorInfo) gguf.Source {
	return gguf.Source{Name: info.Name, Type: info.Type, Shape: info.Shape, Write: func(_ context.Context, w io.Writer) error {
		data, err := f.Data(info.Name)
		if err == nil {
			_, err = io.Copy(w, data)
		}
		return err
	}}
}

func TestMetadataKeepsItsOrderAndTypes(t *testing.T) {
	m := open(t, filetest.Read(t, files, "plain.gguf")).Metadata
	list, err := m.Strings("strings")
	if err != nil || list.Len() != 3 || list.At(0) != "größe" || list.At(1) != "" || list.At(2) != "a\nb" {
		t.Errorf("got %v, %v", list, err)
	}
	want := gguf.Metadata{
		{"general.architecture", "test"},
		{"u8", uint8(255)}, {"i8", int8(-128)}, {"u16", uint16(65535)}, {"i16", int16(-32768)},
		{"u32", uint32(math.MaxUint32)}, {"i32", int32(math.MinInt32)}, {"u64", uint64(math.MaxUint64)}, {"i64", int64(math.MinInt64)},
		{"f32", float32(0.5)}, {"f64", 0.1}, {"bool", true},
		{"strings", list}, {"floats", []float32{1.5, -2}}, {"nested", []any{[]int32{1, 2}, []int32{3}}},
	}
	if !reflect.DeepEqual(m, want) {
		t.Errorf("got  %v\nwant %v", m, want)
	}
}

func TestGetters(t *testing.T) {
	m := open(t, filetest.Read(t, files, "plain.gguf")).Metadata
	m.Set("i8", int8(-3))
	m.Set("list", []string{"x"})
	n, intErr := m.Int("i8")
	x, floatErr := m.Float("u16")
	yes, boolErr := m.Bool("bool")
	list, listErr := m.Strings("list")
	if err := errors.Join(intErr, floatErr, boolErr, listErr); err != nil || n != -3 || x != 65535 || !yes || list.At(0) != "x" {
		t.Errorf("got %v, %v, %v, %v, %v", n, x, yes, list, err)
	}
	for _, key := range []string{"u64", "f32", "bool", "strings"} {
		if _, err := m.Int(key); err == nil || errors.Is(err, gguf.ErrNotFound) || !strings.Contains(err.Error(), key) {
			t.Errorf("%s as an int: got the error %v", key, err)
		}
	}
	m.Set("int", 7)
	if n, err := m.Int("int"); n != 7 {
		t.Errorf("an int: got %d, %v", n, err)
	}
	m.Set("huge", uint64(1<<63))
	if x, err := m.Float("huge"); x != 1<<63 {
		t.Errorf("2⁶³ as a float: got %v, %v", x, err)
	}
	if _, err := m.Int("huge"); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("2⁶³ as an int: got the error %v", err)
	}
	if _, err := m.String("absent"); !errors.Is(err, gguf.ErrNotFound) {
		t.Errorf("got the error %v", err)
	}
}

func TestPlainTensorsLoadAndSaveAsPythonDoes(t *testing.T) {
	data := filetest.Read(t, files, "plain.gguf")
	f := open(t, data)
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		var sources []gguf.Source
		for _, info := range f.Tensors {
			x := load(t, dev, f, info.Name)
			filetest.WantCount(t, info.Name, x, strings.Fields(info.Name)[0], 2, 3)
			source := gguf.FromTensor(info.Name, x)
			if info.Type == gguf.I16 {
				source = copied(f, info)
			}
			sources = append(sources, source)
		}
		if !bytes.Equal(saved(t, f.Metadata, sources...), data) {
			t.Error("the saved file differs from Python's")
		}
	})
}

func TestQuantisedTensorsLoadAndSaveAsPythonDoes(t *testing.T) {
	data := filetest.Read(t, files, "quantised.gguf")
	f, dev := open(t, data), testenv.CPU(t) // the case table holds the other devices to the CPU's values
	var sources []gguf.Source
	for _, info := range f.Tensors {
		format, quantised := info.Type.BlockFormat()
		if !quantised {
			sources = append(sources, copied(f, info))
			continue
		}
		got, want := load(t, dev, f, info.Name), load(t, dev, f, info.Name+" values")
		if !slices.Equal(got.Shape(), want.Shape()) || !slices.Equal(filetest.Values(t, got), filetest.Values(t, want)) {
			t.Errorf("%s: got %v, want %v", info.Name, got, want)
		}
		q, err := f.LoadQuantized(t.Context(), dev, info.Name)
		if err != nil || format.String() != info.Name || !slices.Equal(q.Shape(), []int{2, format.BlockLen()}) {
			t.Fatalf("%s: got %v, %v", info.Name, format, err)
		}
		defer q.Release()
		source := gguf.FromQuantized(info.Name, q)
		source.Shape = info.Shape
		sources = append(sources, source)
	}
	if !bytes.Equal(saved(t, f.Metadata, sources...), data) {
		t.Error("the saved file differs from Python's")
	}
}

func TestWhatCannotLoadIsNamed(t *testing.T) {
	f, dev := open(t, filetest.Read(t, files, "quantised.gguf")), testenv.CPU(t)
	if _, err := f.Load(t.Context(), dev, "IQ4_NL"); !errors.Is(err, tensor.ErrDType) || !strings.Contains(err.Error(), "IQ4_NL is not supported") {
		t.Errorf("got the error %v", err)
	}
	if _, err := f.LoadQuantized(t.Context(), dev, "Q4_0 values"); !errors.Is(err, tensor.ErrDType) {
		t.Errorf("got the error %v", err)
	}
	if _, err := f.Load(t.Context(), dev, "absent"); !errors.Is(err, gguf.ErrNotFound) {
		t.Errorf("got the error %v", err)
	}
	future := open(t, file(1, 0, tensorEntry("new", 999, 0, 4)))
	if _, err := future.Data("new"); err == nil || !strings.Contains(err.Error(), "type 999 is not supported") {
		t.Errorf("got the error %v", err)
	}
	for _, name := range []string{"Q4_0", "Q4_0 values"} {
		if _, err := f.Load(t.Context(), nil, name); !errors.Is(err, tensor.ErrArgument) {
			t.Errorf("%s on a nil device: got the error %v", name, err)
		}
	}
}

func TestSaveRefusesBeforeWriting(t *testing.T) {
	s := ops.NewScope(t.Context(), testenv.CPU(t))
	defer s.Close()
	x := s.Zeros(dtype.F32)
	sound := gguf.FromTensor("x", x)
	refuse := func(cause string, m gguf.Metadata, tensors ...gguf.Source) {
		var b bytes.Buffer
		if err := gguf.Save(t.Context(), &b, m, tensors); err == nil || !strings.Contains(err.Error(), cause) || b.Len() > 0 {
			t.Errorf("got %v, with %d bytes written; want %q", err, b.Len(), cause)
		}
	}
	refuse("type int cannot", gguf.Metadata{{"n", 1}})
	refuse("type <nil> cannot", gguf.Metadata{{"n", nil}})
	refuse("appears twice", gguf.Metadata{{"n", "a"}, {"n", "b"}})
	refuse("power of two", gguf.Metadata{{"general.alignment", uint32(3)}})
	refuse("appears twice", nil, sound, sound)
	refuse("nil", nil, gguf.FromTensor("x", nil))
	refuse("nil", nil, gguf.FromQuantized("x", nil))
	refuse("nil", nil, gguf.Source{})
	refuse("no type for bool", nil, gguf.FromTensor("x", s.Zeros(dtype.Bool)))
	refuse("limit of 63", nil, gguf.FromTensor(strings.Repeat("x", 64), x))
	refuse("limit of 4", nil, gguf.FromTensor("x", x.View(1, 1, 1, 1, 1)))
	refuse("do not divide", nil, gguf.Source{Type: gguf.Q4_0, Shape: []int{32, 3}, Write: sound.Write})

	sound.Shape = []int{2}
	if err := gguf.Save(t.Context(), io.Discard, nil, []gguf.Source{sound}); err == nil || !strings.Contains(err.Error(), "4 were written") {
		t.Errorf("got the error %v", err)
	}
}

func TestVocabularyTakesLessMemoryThanItsFile(t *testing.T) {
	tokens := make([]string, 100_000)
	for i := range tokens {
		tokens[i] = strconv.Itoa(i)
	}
	data := saved(t, gguf.Metadata{{"tokens", tokens}})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f := open(t, data)
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n > uint64(len(data)) {
		t.Errorf("reading %d bytes allocated %d", len(data), n)
	}
	if got, err := f.Metadata.Strings("tokens"); err != nil || got.At(99_999) != "99999" {
		t.Errorf("the last token is wrong: %v", err)
	}
}
