package gguf_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/internal/testing/filetest"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

// pack spells values as a header does.
func pack(values ...any) (data []byte) {
	for _, v := range values {
		if s, ok := v.(string); ok {
			v = append(pack(uint64(len(s))), s...)
		}
		data, _ = binary.Append(data, binary.LittleEndian, v)
	}
	return data
}

// file returns a header, followed by enough zeros for a few small tensors.
func file(tensors, keys uint64, body ...any) []byte {
	return pack([]byte("GGUF"), uint32(3), tensors, keys, pack(body...), make([]byte, 256))
}

func tensorEntry(name string, t gguf.Type, offset uint64, sizes ...uint64) []byte {
	return pack(name, uint32(len(sizes)), sizes, t, offset)
}

func badFiles() map[string][]byte {
	const u32, str, array = uint32(4), uint32(8), uint32(9)
	a := tensorEntry("a", gguf.F32, 0, 16)
	bad := map[string][]byte{
		"this is a .npy file":        []byte("\x93NUMPY\x01\x00v\x00{'descr'"),
		"not a GGUF file":            make([]byte, 100),
		"version 1 of":               []byte("GGUF\x01\x00\x00\x00"),
		"big-endian":                 []byte("GGUF\x00\x00\x00\x03"),
		"9223372036854775808 tensor": file(1<<63, 0),
		"65537 keys":                 file(0, 1<<16+1),
		"limit of 100000000":         file(0, 1, "k", array, u32, uint64(1<<62)),
		"of the 90000045 bytes":      file(0, 1, "k", str, uint64(90_000_000)),
		"of the 80000049 bytes":      file(0, 1, "k", array, str, uint64(10_000_000)),
		"unknown type 13":            file(0, 1, "k", uint32(13)),
		"nested more than 8":         file(0, 1, "k", array, bytes.Repeat(pack(array, uint64(1)), 20)),
		`"k" appears twice`:          file(0, 2, "k", u32, u32, "k", u32, u32),
		"power of two":               file(0, 1, "general.alignment", u32, uint32(0)),
		`"a" appears twice`:          file(2, 0, a, tensorEntry("a", gguf.F32, 64, 1)),
		`"a" and "b" overlap`:        file(2, 0, a, tensorEntry("b", gguf.F32, 32, 1)),
		"no multiple of":             file(1, 0, tensorEntry("a", gguf.F32, 4, 1)),
		"has 4294967295 axes":        file(1, 0, "a", uint32(1<<32-1)),
		"too many elements":          file(1, 0, tensorEntry("a", gguf.F32, 0, 1<<32, 1<<32)),
		"do not divide":              file(1, 0, tensorEntry("a", gguf.Q4_K, 0, 32, 8)),
		"400000000 bytes of data":    file(1, 0, tensorEntry("a", gguf.I8, 0, 400_000_000)),
		"the file is truncated":      file(1, 0, tensorEntry("a", gguf.I8, 1<<64-32, 64)),
	}
	for cause, data := range filetest.Impostors {
		if cause != "GGUF" {
			bad[cause] = []byte(data)
		}
	}
	return bad
}

func TestBadFilesNameTheCause(t *testing.T) {
	dev := testenv.CPU(t)
	for cause, data := range badFiles() {
		filetest.WantRefusal(t, dev, cause, func() error {
			_, err := newFile(data)
			return err
		})
	}
	const lastPadding = 20
	whole := filetest.Read(t, files, "plain.gguf")
	whole = whole[:len(whole)-lastPadding]
	open(t, whole)
	for n := 1; n < len(whole); n++ {
		if _, err := newFile(whole[:n]); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("with %d bytes, got the error %v", n, err)
		}
	}
}

// FuzzOpen checks that whatever opens can be loaded or is refused, with nothing
// leaked, and that saving it again changes nothing.
func FuzzOpen(f *testing.F) {
	filetest.NeedFileSystem(f)
	for _, data := range badFiles() {
		f.Add(data)
	}
	f.Add(filetest.Read(f, files, "plain.gguf"))
	f.Add(file(2, 0, tensorEntry("a", gguf.Q4_0, 0, 32, 1), tensorEntry("b", gguf.Q8_0, 32, 32, 0)))
	dev := testenv.CPU(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := newFile(data)
		if err != nil {
			return
		}
		for _, info := range first.Tensors {
			if x, err := first.Load(t.Context(), dev, info.Name); err == nil {
				if !slices.Equal(x.Shape(), info.Shape) {
					t.Errorf("shape %v loads as %v", info.Shape, x.Shape())
				}
				x.Release()
			}
		}
		if live := dev.Memory().Live; live > 0 {
			t.Errorf("%d bytes leaked", live)
		}
		if alignment, _ := first.Metadata.Int("general.alignment"); alignment > len(data) {
			return // the padding could take gigabytes
		}
		if once, err := resave(t, first); err == nil {
			if twice, err := resave(t, open(t, once)); err != nil || !bytes.Equal(once, twice) {
				t.Errorf("the contents changed: %v", err)
			}
		}
	})
}

func resave(t *testing.T, f *gguf.File) ([]byte, error) {
	var sources []gguf.Source
	for _, info := range f.Tensors {
		sources = append(sources, copied(f, info))
	}
	var b bytes.Buffer
	err := gguf.Save(t.Context(), &b, f.Metadata, sources)
	return b.Bytes(), err
}
