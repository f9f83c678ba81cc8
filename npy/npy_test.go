package npy_test

import (
	"bytes"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/filetest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

//go:embed testdata/*.npy testdata/*.npz testdata/*.pkl testdata/*.pt
var files embed.FS

func load(t *testing.T, dev *tensor.Device, r io.Reader) *tensor.Tensor {
	t.Helper()
	x, err := npy.Load(t.Context(), dev, r)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.Release)
	return x
}

func saved(t *testing.T, x *tensor.Tensor) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := npy.Save(t.Context(), &b, x); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// withHeader returns a version 2.0 file.
func withHeader(header string, data ...byte) []byte {
	start := binary.LittleEndian.AppendUint32([]byte("\x93NUMPY\x02\x00"), uint32(len(header)))
	return slices.Concat(start, []byte(header), data)
}

func withShape(descr, shape string, data ...byte) []byte {
	return withHeader(fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s}", descr, shape), data...)
}

func TestNumPyFilesLoadAndSaveAlike(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for _, c := range []struct {
			file, savedAs, dtype string
			shape                []int
		}{
			{"version1.npy", "version1.npy", "f32", []int{2, 3, 4}},
			{"version2.npy", "version1.npy", "f32", []int{2, 3, 4}},
			{"version3.npy", "version1.npy", "f32", []int{2, 3, 4}},
			{"scalar.npy", "scalar.npy", "f32", nil},
			{"vector.npy", "vector.npy", "i8", []int{5}},
			{"empty.npy", "empty.npy", "f32", []int{2, 0, 3}},
		} {
			for _, r := range filetest.Readers(filetest.Read(t, files, c.file)) {
				x := load(t, dev, r)
				filetest.WantCount(t, c.file, x, c.dtype, c.shape...)
				if got, want := saved(t, x), filetest.Read(t, files, c.savedAs); !bytes.Equal(got, want) {
					t.Errorf("%s is saved as\n%q, and by NumPy as\n%q", c.file, got, want)
				}
			}
		}
	})
}

func TestOtherWritersHeaders(t *testing.T) {
	dev := testenv.CPU(t)
	for _, header := range []string{
		`{"shape":[1,2],"fortran_order":False,"descr":"u1"}`,
		"{u'descr': u'=u1', u'fortran_order': True, u'shape': (1L, 2L,), }\r\n",
	} {
		filetest.WantCount(t, header, load(t, dev, bytes.NewReader(withHeader(header, 0, 1))), "u8", 1, 2)
	}
	filetest.WantCount(t, "true as 255", load(t, dev, bytes.NewReader(withShape("|b1", "(2,)", 0, 255))), "bool", 2)
}

func TestWideningKeepsValues(t *testing.T) {
	dev := testenv.CPU(t)
	x := load(t, dev, bytes.NewReader(filetest.Read(t, files, "negative_int16.npy")))
	if got := filetest.Values(t, x); !slices.Equal(got, []float32{-32768, -1, 32767}) {
		t.Errorf("got %v", got)
	}
	const n = 300_001 // several of the reader's chunks
	data := withShape(">u2", fmt.Sprintf("(%d,)", n))
	for i := range n {
		data = binary.BigEndian.AppendUint16(data, uint16(i*7))
	}
	for kind, r := range filetest.Readers(data) {
		for i, v := range filetest.Values(t, load(t, dev, r)) {
			if v != float32(uint16(i*7)) {
				t.Fatalf("%s: element %d is %v", kind, i, v)
			}
		}
	}
}

func TestSavesViewsAndNarrowFloats(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := ops.NewScope(t.Context(), dev)
		defer s.Close()
		x := ops.FromSlice(s, []float32{0, 3, 1, 4, 2, 5}, 3, 2)
		for dt, want := range map[dtype.DType]string{dtype.F16: "f16", dtype.BF16: "f32", dtype.F8E4M3FN: "f32", dtype.F8E5M2: "f32"} {
			filetest.WantCount(t, dt.String(), load(t, dev, bytes.NewReader(saved(t, s.Cast(x, dt).T()))), want, 2, 3)
		}
	})
}

func TestSaveRefusesFailedTensors(t *testing.T) {
	s := ops.NewScope(t.Context(), testenv.CPU(t))
	defer s.Close()
	for _, x := range []*tensor.Tensor{nil, s.Zeros(dtype.F32, -1)} {
		var b bytes.Buffer
		if err := npy.Save(t.Context(), &b, x); err == nil || b.Len() > 0 {
			t.Errorf("got %v, with %d bytes written", err, b.Len())
		}
	}
}

func TestArraysFollowOneAnother(t *testing.T) {
	dev := testenv.CPU(t)
	for _, r := range filetest.Readers(slices.Concat(filetest.Read(t, files, "vector.npy"), filetest.Read(t, files, "version3.npy"))) {
		filetest.WantCount(t, "first", load(t, dev, r), "i8", 5)
		info, err := npy.Stat(t.Context(), r)
		if err != nil || info.Type != "float32" || info.DType != dtype.F32 || info.Bytes != 96 {
			t.Errorf("second: %+v, %v", info, err)
		}
		if _, err := npy.Load(t.Context(), dev, r); !errors.Is(err, io.EOF) {
			t.Errorf("at the end: %v", err)
		}
	}
}

func badFiles(t testing.TB) map[string][]byte {
	bad := map[string][]byte{
		"dtype object":            filetest.Read(t, files, "bad_object.npy"),
		"dtype complex64":         filetest.Read(t, files, "bad_complex.npy"),
		"dtype str":               filetest.Read(t, files, "bad_text.npy"),
		"dtype structured":        filetest.Read(t, files, "bad_structured.npy"),
		"ml_dtypes":               filetest.Read(t, files, "bad_bfloat16.npy"),
		"9223372036854775808":     filetest.Read(t, files, "bad_uint64.npy"),
		"a Python pickle":         filetest.Read(t, files, "bad_pickle.pkl"),
		"a PyTorch checkpoint":    filetest.Read(t, files, "bad_torch.pt"),
		"this is a .npz archive":  filetest.Read(t, files, "plain.npz"),
		"version 4.0":             []byte("\x93NUMPY\x04\x00"),
		"above the limit of 1048": []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"),
		"1 of the 400000000 byte": withShape("<f4", "(10000, 10000)", 0),
		"too many elements":       withShape("<f4", "(4294967296, 4294967296)"),
		"is too large":            withShape("<f4", "(99999999999999999999,)"),
		"negative size":           withShape("<f4", "(-1,)"),
		"rank 9":                  withShape("<f4", "(1,1,1,1,1,1,1,1,1)", 0, 0, 0, 0),
		"tuple of integers":       withShape("<f4", "('1',)"),
		`dtype ""`:                withShape("", "()"),
		"nested too deeply":       withHeader(strings.Repeat("(", 10_000)),
		"descr is missing":        withHeader("{}"),
		"ends too soon":           withHeader("{'descr': '<f4'"),
	}
	for cause, data := range filetest.Impostors {
		bad[cause] = []byte(data)
	}
	return bad
}

func wantRefusal(t *testing.T, dev *tensor.Device, cause string, data []byte) {
	t.Helper()
	for _, r := range filetest.Readers(data) {
		filetest.WantRefusal(t, dev, cause, func() error {
			_, err := npy.Load(t.Context(), dev, r)
			return err
		})
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	dev := testenv.CPU(t)
	for cause, data := range badFiles(t) {
		wantRefusal(t, dev, cause, data)
	}
	whole := filetest.Read(t, files, "vector.npy")
	for n := 1; n < len(whole); n++ {
		wantRefusal(t, dev, "truncated", whole[:n])
	}
}

// FuzzLoad checks that whatever loads is what Stat describes, from any reader.
func FuzzLoad(f *testing.F) {
	filetest.NeedFileSystem(f)
	for _, data := range badFiles(f) {
		f.Add(data)
	}
	for _, name := range []string{"version1.npy", "version3.npy", "empty.npy", "negative_int16.npy"} {
		f.Add(filetest.Read(f, files, name))
	}
	dev := testenv.CPU(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		info, statErr := npy.Stat(t.Context(), bytes.NewReader(data))
		for _, r := range filetest.Readers(data) {
			x, err := npy.Load(t.Context(), dev, r)
			if err == nil && (statErr != nil || x.DType() != info.DType || !slices.Equal(x.Shape(), info.Shape)) {
				t.Errorf("loaded %v %v, but Stat gives %+v, %v", x.DType(), x.Shape(), info, statErr)
			}
			x.Release()
		}
		if live := dev.Memory().Live; live > 0 {
			t.Errorf("%d bytes leaked", live)
		}
	})
}
