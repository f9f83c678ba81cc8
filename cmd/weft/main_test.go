//go:build !js

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

func invoke(t *testing.T, args []string) (stdout, stderr string, code int) {
	var out, errs strings.Builder
	code = cli.Report(&errs, "weft", run(t.Context(), args, &out))
	return out.String(), errs.String(), code
}

// succeed runs weft and returns what it printed.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, code := invoke(t, args)
	if code != 0 {
		t.Fatalf("%v: exit code %d: %s", args, code, stderr)
	}
	return stdout
}

// fail runs weft and expects one line that names the cause, and no source file.
func fail(t *testing.T, cause string, args ...string) {
	t.Helper()
	_, stderr, code := invoke(t, args)
	if code == 0 || !strings.Contains(stderr, cause) || strings.Count(stderr, "\n") != 1 || strings.Contains(stderr, ".go:") {
		t.Errorf("%v: got exit code %d and %q, want %q", args, code, stderr, cause)
	}
}

func TestHelp(t *testing.T) {
	overview := succeed(t)
	for _, c := range commands {
		help := succeed(t, "help", c.name)
		if !strings.Contains(overview, c.summary) || !strings.Contains(help, "Usage: weft "+c.name) || help != succeed(t, c.name, "-h") {
			t.Errorf("%s has the help %q", c.name, help)
		}
	}
	fail(t, `unknown command "multiply"`, "multiply")
}

func TestDevices(t *testing.T) {
	if out := succeed(t, "devices"); !strings.HasPrefix(out, "cpu: ") || !strings.Contains(out, "(default)") {
		t.Errorf("got %q", out)
	}
	name := testenv.WebGPU(t).Info().Name
	if out := succeed(t, "devices", "--limits"); !strings.Contains(out, "webgpu: "+name) || !strings.Contains(out, "maxStorage") {
		t.Errorf("got %q", out)
	}
}

func TestDevicesSaysWhatTheLibraryWouldAdd(t *testing.T) {
	t.Setenv("WEFT_WGPU_LIB", "off")
	testenv.WebGPU(t)
	if out := succeed(t, "devices"); !strings.Contains(out, "subgroups timestamps: install wgpu-native 27") {
		t.Errorf("got %q", out)
	}
}

func TestDevicesPassesOverAGPUThatDoesNotOpen(t *testing.T) {
	testenv.BrokenGPU(t)
	out := succeed(t, "devices")
	title, _, _ := strings.Cut(out, "\n")
	if !strings.HasSuffix(title, "(default)") || !strings.Contains(out, ") (does not open)\n") || !strings.Contains(out, "notices:\n  Passed over ") {
		t.Errorf("got %q", out)
	}
	fail(t, "it does not open", "tune", "--device", "RADV")
}

func TestInspect(t *testing.T) {
	t.Chdir("../..")
	for path, want := range map[string]string{
		"npy/testdata/negative_int16.npy": `: 1 tensor, 3 elements, 6 B

NAME  STORED  LOADS AS  SHAPE  SIZE
-     int16   i32       [3]    6 B
`,
		"npy/testdata/plain.npz": `: 2 tensors, 26 elements, 98 B

NAME   STORED   LOADS AS  SHAPE    SIZE
größe  bool     bool      [2]      2 B
arr_0  float32  f32       [2 3 4]  96 B
`,
		"safetensors/testdata/complex.safetensors": `: 2 tensors, 12 elements, 72 B

NAME  STORED  LOADS AS     SHAPE  SIZE
real  F32     f32          [2 3]  24 B
z     C64     unsupported  [2 3]  48 B
`,
		"gguf/testdata/split-00002-of-00002.gguf": `: 3 tensors, 18 elements, 60 B
metadata general.architecture: test

NAME  STORED  LOADS AS  SHAPE  SIZE
f32   F32     f32       [2 3]  24 B
f16   F16     f16       [2 3]  12 B
i32   I32     i32       [2 3]  24 B
`,
		"safetensors/testdata/sharded": `: 3 tensors, 18 elements, 60 B
metadata format: pt

NAME  STORED  LOADS AS  SHAPE  SIZE
f16   F16     f16       [2 3]  12 B
f32   F32     f32       [2 3]  24 B
i32   I32     i32       [2 3]  24 B
`,
	} {
		if got := succeed(t, "inspect", path); got != path+want {
			t.Errorf("got\n%s\nwant\n%s", got, path+want)
		}
	}
	fail(t, "bad_torch.pt: this is a PyTorch checkpoint", "inspect", "npy/testdata/bad_torch.pt")
	fail(t, "bad_pickle.pkl: this is a Python pickle", "inspect", "npy/testdata/bad_pickle.pkl")
}

func TestInspectGGUF(t *testing.T) {
	got := succeed(t, "inspect", "../../gguf/testdata/plain.gguf", "../../gguf/testdata/quantised.gguf")
	got = strings.Join(strings.Fields(got), " ")
	for _, want := range []string{`strings: ["größe" "" "a\nb"]`, "nested: [[1 2] [3]]", "Q6_K quantised [2 1 256] 420 B", "IQ4_NL unsupported"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
	if got := abridge(make([]int32, 50_000)); got != "[0 0 0 0 …] (50000 values)" {
		t.Errorf("got %q", got)
	}
}

func TestInspectGoesOnAfterTooManyAxes(t *testing.T) {
	const header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 1, 1, 1, 1, 1, 1, 1, 1)}\n"
	array := "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + "\x07"
	path := filepath.Join(t.TempDir(), "two.npy")
	if err := os.WriteFile(path, []byte(array+array), 0o644); err != nil {
		t.Fatal(err)
	}
	if out := succeed(t, "inspect", path); strings.Count(out, "unsupported") != 2 {
		t.Errorf("got %q", out)
	}
}
