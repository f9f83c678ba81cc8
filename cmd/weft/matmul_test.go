//go:build !js

package main

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
