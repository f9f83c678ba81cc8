//go:build !js

package main

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

// products unpacks NumPy's cases into a folder each, and returns their parent.
func products(t *testing.T) string {
	t.Helper()
	archive, err := zip.OpenReader("testdata/products.npz")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	root := t.TempDir()
	if err := os.CopyFS(root, archive); err != nil {
		t.Fatal(err)
	}
	return root
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestMatmulWritesWhatNumPyDoes(t *testing.T) {
	root := products(t)
	cases, err := os.ReadDir(root)
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, device := range []string{"cpu", "webgpu"} {
		t.Run(device, func(t *testing.T) {
			if device == "webgpu" {
				testenv.WebGPU(t)
			}
			t.Setenv("WEFT_DEVICE", device)
			for _, c := range cases {
				t.Chdir(filepath.Join(root, c.Name()))
				args := []string{"matmul", "a.npy", "b.npy", "-o", "out.npy"}
				if !strings.HasPrefix(c.Name(), "wide") { // those may need the fall back to the CPU
					args = append(args, "--device", device)
				}
				if out := succeed(t, args...); !strings.HasPrefix(out, "out.npy: ") {
					t.Errorf("%s: printed %q", c.Name(), out)
				}
				if got, want := readFile(t, "out.npy"), readFile(t, "c.npy"); !bytes.Equal(got, want) {
					t.Errorf("%s:\ngot  %q\nwant %q", c.Name(), got, want)
				}
			}
		})
	}
}

func TestTypesArePromotedAsInNumPy(t *testing.T) {
	loadsAs := map[string]dtype.DType{
		"bool":  dtype.Bool,
		"uint8": dtype.U8, "uint16": dtype.U32, "uint32": dtype.U32, "uint64": dtype.I64,
		"int8": dtype.I8, "int16": dtype.I32, "int32": dtype.I32, "int64": dtype.I64,
		"float16": dtype.F16, "float32": dtype.F32, "float64": dtype.F64,
	}
	for line := range strings.Lines(textOf(t, "testdata/promotions.txt")) {
		names := strings.Fields(line)
		a, b, want := numpyTypes[names[0]], numpyTypes[names[1]], loadsAs[names[2]]
		if promote(a, b) != want || promote(b, a) != want {
			t.Errorf("%s with %s gives %v and %v, want %v", names[0], names[1], promote(a, b), promote(b, a), want)
		}
	}
}

func TestMatmulFromAPipe(t *testing.T) {
	t.Chdir(filepath.Join(products(t), "f32 by i16"))
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	_, err = w.Write(append(readFile(t, "a.npy"), readFile(t, "b.npy")...))
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = r
	if got := succeed(t, "matmul", "-", "-", "-o", "-", "--device=cpu"); got != string(readFile(t, "c.npy")) {
		t.Errorf("got %q", got)
	}
}

// A fullDisk takes as many bytes as it has room for, and then fails.
type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, &fs.PathError{Op: "write", Path: "/dev/stdout", Err: errors.New("no space left on device")}
	}
	return len(p), nil
}

func TestMatmulSaysPlainlyWhyAWriteFailed(t *testing.T) {
	t.Chdir(filepath.Join(products(t), "f32"))
	const headerSize, want = 128, "cannot write standard output: no space left on device"
	for _, room := range []int{0, headerSize} {
		err := run(t.Context(), strings.Fields("matmul a.npy b.npy -o - --device cpu"), &fullDisk{room})
		if err == nil || err.Error() != want {
			t.Errorf("got the error %q, want %q", err, want)
		}
	}
}

func TestMatmulToStandardOutput(t *testing.T) {
	t.Chdir(filepath.Join(products(t), "f32"))
	if got := succeed(t, "matmul", "--output=-", "--device=cpu", "a.npy", "b.npy"); got != string(readFile(t, "c.npy")) {
		t.Errorf("got %q", got)
	}
}

func TestMatmulFailuresKeepTheOutput(t *testing.T) {
	t.Chdir(filepath.Join(products(t), "f32"))
	if err := os.WriteFile("short.npy", readFile(t, "a.npy")[:150], 0o644); err != nil {
		t.Fatal(err)
	}
	before := readFile(t, "c.npy")
	for line, cause := range map[string]string{
		"a.npy a.npy":                "cannot multiply a.npy (f32 [5 7]) by a.npy (f32 [5 7]): inner sizes differ",
		"short.npy b.npy":            "short.npy: npy: the file is truncated",
		"a.npy absent.npy":           "absent.npy",
		"a.npy .":                    "is a folder",
		"a.npy":                      "needs two .npy files",
		"a.npy b.npy --device tpu":   `unknown device "tpu"`,
		"a.npy b.npy --fast":         "not defined: -fast",
		"a.npy b.npy -o absent/c.np": "write absent/c.np",
	} {
		fail(t, cause, append([]string{"matmul", "-o", "c.npy"}, strings.Fields(line)...)...)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := run(ctx, strings.Fields("matmul a.npy b.npy -o c.npy"), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
	if entries, _ := os.ReadDir("."); len(entries) != 4 || !bytes.Equal(readFile(t, "c.npy"), before) {
		t.Errorf("the output changed, or a file was left: %v", entries)
	}
}

func TestMatmulKeepsToANamedDevice(t *testing.T) {
	if slices.Contains(testenv.WebGPU(t).Info().Features, "f64") {
		t.Skip("this adapter can do float64")
	}
	t.Chdir(filepath.Join(products(t), "wide f64"))
	fail(t, "use --device cpu", strings.Fields("matmul a.npy b.npy -o out.npy --device webgpu")...)
}
