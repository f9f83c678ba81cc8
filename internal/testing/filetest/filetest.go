// Package filetest holds the checks that the tests of the file formats share.
package filetest

import (
	"bytes"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Readers returns data behind each kind of reader that takes a path of its own.
func Readers(data []byte) map[string]io.Reader {
	return map[string]io.Reader{
		"file":   bytes.NewReader(data),
		"stream": iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(data))),
	}
}

// Read returns a file of the testdata folder in fsys.
func Read(t testing.TB, fsys fs.FS, name string) []byte {
	t.Helper()
	data, err := fs.ReadFile(fsys, "testdata/"+name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Values returns the elements of x, whatever its dtype.
func Values(t testing.TB, x *tensor.Tensor) []float32 {
	t.Helper()
	host := testenv.CPU(t) // the only device that is sure to cast every dtype
	x, err := tensor.To(t.Context(), x, host)
	if err != nil {
		t.Fatal(err)
	}
	defer x.Release()
	s := ops.NewScope(t.Context(), host)
	defer s.Close()
	values, err := tensor.Read[float32](t.Context(), s.Cast(x, dtype.F32))
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// WantCount checks that x has a dtype and a shape, and counts up from 0.
func WantCount(t testing.TB, name string, x *tensor.Tensor, dt string, shape ...int) {
	t.Helper()
	if x.DType().String() != dt || !slices.Equal(x.Shape(), shape) {
		t.Fatalf("%s: got %v %v, want %s %v", name, x.DType(), x.Shape(), dt, shape)
	}
	for i, v := range Values(t, x) {
		if v != float32(i) {
			t.Fatalf("%s: element %d is %v", name, i, v)
		}
	}
}

// WantRefusal checks that load fails with an error that contains cause, having
// left nothing on dev and taken little memory.
func WantRefusal(t testing.TB, dev *tensor.Device, cause string, load func() error) {
	t.Helper()
	const little = 4 << 20
	var before, after runtime.MemStats
	memory := dev.Memory()
	runtime.ReadMemStats(&before)
	err := load()
	runtime.ReadMemStats(&after)
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got the error %v, want %q", err, cause)
	}
	if now := dev.Memory(); now.Live != memory.Live || now.Peak > memory.Peak+little {
		t.Errorf("%s: the device's memory went from %+v to %+v", cause, memory, now)
	}
	if n := after.TotalAlloc - before.TotalAlloc; n > little {
		t.Errorf("%s: the refusal allocated %d bytes", cause, n)
	}
}

// Impostors maps what an error should say to files that people have in place of tensors.
var Impostors = map[string]string{
	"the file is empty": "",
	"Git LFS pointer":   "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 12\n",
	"HTML page":         "\ufeff\n<!DOCTYPE html>\n<html><head><title>Sign in</title>",
	"plain text":        "1,2,3\n4,5,6\n",
	"gzip":              "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03",
	"GGUF":              "GGUF\x03\x00\x00\x00\x00\x00",
	"Python pickle":     "\x80\x04\x95\x0d\x00\x00\x00\x00\x00\x00\x00]\x94G?\xf0",
	"PyTorch":           "PK\x03\x04" + strings.Repeat("\x00", 22) + "\x10\x00\x00\x00archive/data.pkl",

	"PyTorch checkpoint (in the format before 1.6)": "L119547037146038801333356L\n.M\xe9\x03.}q\x00(X\x10\x00\x00\x00",
	"UTF-16 text": "\xff\xfe1\x00,\x002\x00\r\x00\n\x00",
}

// NeedFileSystem skips a fuzz test in a browser, where it cannot look for its corpus.
func NeedFileSystem(f *testing.F) {
	if runtime.GOOS == "js" {
		f.Skip("a browser has no file system")
	}
}
