package safetensors_test

import (
	"bytes"
	"embed"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/filetest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

//go:embed testdata/*.safetensors testdata/sharded
var files embed.FS

func load(t *testing.T, dev *tensor.Device, r io.Reader, opts safetensors.Options) *safetensors.File {
	t.Helper()
	f, err := safetensors.Load(t.Context(), dev, r, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Release)
	return f
}

func saved(t *testing.T, tensors map[string]*tensor.Tensor, metadata map[string]string) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := safetensors.Save(t.Context(), &b, tensors, metadata); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// wantEveryDType checks the contents of dtypes.safetensors, whose names begin
// with the dtype that they load as.
func wantEveryDType(t *testing.T, f *safetensors.File) {
	t.Helper()
	if len(f.Tensors) != 17 || f.Metadata["note"] != "größe" {
		t.Fatalf("got %d tensors and the metadata %v", len(f.Tensors), f.Metadata)
	}
	for name, x := range f.Tensors {
		shape, special := map[string][]int{"bool": {2}, "f32 scalar": {}, "f32 empty": {2, 0}}[name]
		if !special {
			shape = []int{2, 3}
		}
		filetest.WantCount(t, name, x, strings.Fields(name)[0], shape...)
	}
}

func TestEveryDTypeLoadsAndSaves(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for _, r := range filetest.Readers(filetest.Read(t, files, "dtypes.safetensors")) {
			f := load(t, dev, r, safetensors.Options{})
			wantEveryDType(t, f)
			wantEveryDType(t, load(t, dev, bytes.NewReader(saved(t, f.Tensors, f.Metadata)), safetensors.Options{}))
		}
	})
}

func TestSavedBytes(t *testing.T) {
	s := ops.NewScope(t.Context(), testenv.CPU(t))
	defer s.Close()
	got := saved(t, map[string]*tensor.Tensor{
		"a": ops.FromSlice(s, []uint8{1, 2, 3, 4}, 2, 2).T(),
		"b": s.Full(dtype.I32, 5),
	}, nil)
	const want = "\x70\x00\x00\x00\x00\x00\x00\x00" +
		`{"a":{"dtype":"U8","shape":[2,2],"data_offsets":[4,8]},"b":{"dtype":"I32","shape":[],"data_offsets":[0,4]}}     ` +
		"\x05\x00\x00\x00\x01\x03\x02\x04"
	if string(got) != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestSaveRefusesBeforeWriting(t *testing.T) {
	s := ops.NewScope(t.Context(), testenv.CPU(t))
	defer s.Close()
	x := s.Zeros(dtype.F32)
	for name, x := range map[string]*tensor.Tensor{"__metadata__": x, "\xff": x, "nil": nil, "failed": x.Narrow(3, 0, 1)} {
		var b bytes.Buffer
		if err := safetensors.Save(t.Context(), &b, map[string]*tensor.Tensor{name: x}, nil); err == nil || b.Len() > 0 {
			t.Errorf("%q: got %v, with %d bytes written", name, err, b.Len())
		}
	}
}

func TestSelectPassesOverWhatCannotLoad(t *testing.T) {
	data := filetest.Read(t, files, "complex.safetensors")
	for kind, r := range filetest.Readers(data) {
		f := load(t, testenv.CPU(t), r, safetensors.Options{Select: func(name string) bool { return name == "real" }})
		if filetest.WantCount(t, kind, f.Tensors["real"], "f32", 2, 3); len(f.Tensors) != 1 {
			t.Errorf("%s: got %d tensors", kind, len(f.Tensors))
		}
	}
	h, err := safetensors.Stat(t.Context(), bytes.NewReader(data))
	if err != nil || len(h.Tensors) != 2 || h.Tensors[0].Type != "C64" || h.Tensors[0].DType != 0 || h.Tensors[0].Bytes != 48 {
		t.Errorf("got %+v, %v", h, err)
	}
}

func withHeader(header string, dataSize int) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), make([]byte, dataSize))
}

// withSecond begins with a sound tensor, which a failure must not leak.
func withSecond(member string, dataSize int) []byte {
	return withHeader(`{"a":{"dtype":"U8","shape":[4],"data_offsets":[0,4]},`+member+"}", dataSize)
}

func TestOneUnloadableTensorDoesNotBlockAFile(t *testing.T) {
	dev := testenv.CPU(t)
	for member, cause := range map[string]error{
		`"b":{"dtype":"U8","shape":[1,1,1,1,1,1,1,1,2],"data_offsets":[4,6]}`: tensor.ErrShape,
		`"b":{"dtype":"F8_E8M0","shape":[2],"data_offsets":[4,6]}`:            tensor.ErrDType,
	} {
		data := withSecond(member, 6)
		_, err := safetensors.Load(t.Context(), dev, bytes.NewReader(data), safetensors.Options{})
		if !errors.Is(err, cause) || !strings.Contains(err.Error(), "Options.Select") {
			t.Errorf("got the error %v, want %v and a way around it", err, cause)
		}
		for kind, r := range filetest.Readers(data) {
			if f := load(t, dev, r, safetensors.Options{Select: func(name string) bool { return name == "a" }}); len(f.Tensors) != 1 {
				t.Errorf("%s: got %d tensors", kind, len(f.Tensors))
			}
		}
		if h, err := safetensors.Stat(t.Context(), bytes.NewReader(data)); err != nil || h.Tensors[1].DType != 0 || h.Tensors[1].Bytes != 2 {
			t.Errorf("got %+v, %v", h, err)
		}
	}
}

func badFiles(t testing.TB) map[string][]byte {
	bad := map[string][]byte{
		`"C64" is not supported`: filetest.Read(t, files, "complex.safetensors"),
		"this is a .npy file":    []byte("\x93NUMPY\x01\x00v\x00{'descr'"),
		"above the limit of 100": []byte("\xff\xff\xff\xff\x00\x00\x00\x00{}"),
		"2 of the 83886080":      []byte("\x00\x00\x00\x05\x00\x00\x00\x00{}"),
		"not a JSON object":      withHeader(" []", 0),
		"not a safetensors file": make([]byte, 100),
		"invalid character":      withHeader("{}}", 0),
		"not UTF-8":              withHeader("{\"\xff\":1}", 0),
		"map of strings":         withSecond(`"__metadata__":{"n":1}`, 4),
		`"a" appears twice`:      withSecond(`"a":{"dtype":"I8","shape":[4],"data_offsets":[0,4]}`, 4),
		`"b" needs a dtype`:      withSecond(`"b":{"dtype":"U8","data_offsets":[4,5]}`, 5),
		`"a" and "b" overlap`:    withSecond(`"b":{"dtype":"U8","shape":[4],"data_offsets":[2,6]}`, 6),
		"gap of 1 bytes":         withSecond(`"b":{"dtype":"U8","shape":[1],"data_offsets":[5,6]}`, 6),
		"are not a range":        withSecond(`"b":{"dtype":"U8","shape":[0],"data_offsets":[4,3]}`, 4),
		"takes 8 bytes":          withSecond(`"b":{"dtype":"F32","shape":[2],"data_offsets":[4,8]}`, 8),
		"negative size":          withSecond(`"b":{"dtype":"U8","shape":[-1,-1],"data_offsets":[4,5]}`, 5),
		"too many elements":      withSecond(`"b":{"dtype":"U8","shape":[4294967296,4294967296],"data_offsets":[4,4]}`, 4),
		"the file is truncated":  withSecond(`"b":{"dtype":"U8","shape":[400000000],"data_offsets":[4,400000004]}`, 8),
	}
	for cause, data := range filetest.Impostors {
		bad[cause] = []byte(data)
	}
	return bad
}

func wantRefusal(t *testing.T, dev *tensor.Device, cause string, r io.Reader) {
	t.Helper()
	filetest.WantRefusal(t, dev, cause, func() error {
		_, err := safetensors.Load(t.Context(), dev, r, safetensors.Options{})
		return err
	})
}

func TestBadFilesNameTheCause(t *testing.T) {
	dev := testenv.CPU(t)
	for cause, data := range badFiles(t) {
		for _, r := range filetest.Readers(data) {
			wantRefusal(t, dev, cause, r)
		}
	}
	whole := filetest.Read(t, files, "sharded/model-00001-of-00002.safetensors")
	for n := 1; n < len(whole); n++ {
		for _, r := range filetest.Readers(whole[:n]) {
			wantRefusal(t, dev, "truncated", r)
		}
	}
	wantRefusal(t, dev, "but 49 follow", bytes.NewReader(append(whole, 0)))
}

// FuzzLoad checks that whatever loads can be saved and loaded again, and that
// nothing leaks either way.
func FuzzLoad(f *testing.F) {
	filetest.NeedFileSystem(f)
	for _, data := range badFiles(f) {
		f.Add(data)
	}
	f.Add(filetest.Read(f, files, "dtypes.safetensors"))
	f.Add(withSecond(`"b":{"dtype":"I16","shape":[1],"data_offsets":[4,6]}`, 6))
	dev := testenv.CPU(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, r := range filetest.Readers(data) {
			first, err := safetensors.Load(t.Context(), dev, r, safetensors.Options{})
			if err != nil {
				continue
			}
			file := saved(t, first.Tensors, first.Metadata)
			second := load(t, dev, bytes.NewReader(file), safetensors.Options{})
			if !bytes.Equal(file, saved(t, second.Tensors, second.Metadata)) {
				t.Error("the contents changed")
			}
			first.Release()
			second.Release()
		}
		if live := dev.Memory().Live; live > 0 {
			t.Errorf("%d bytes leaked", live)
		}
	})
}
