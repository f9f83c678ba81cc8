//go:build !js

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/tensor"
)

// wantLayerOutputs checks an archive of what layer.onnx makes of layer.npz.
func wantLayerOutputs(t *testing.T, archive []byte) {
	t.Helper()
	outputs, err := npy.LoadArchive(t.Context(), testenv.CPU(t), bytes.NewReader(archive), int64(len(archive)))
	if err != nil || len(outputs) != 2 {
		t.Fatalf("got %v, %v", outputs, err)
	}
	for name, want := range map[string][]float32{"y": {-1, -2, -3, 3, -7, -9}, "picked": {3, -7, -9}} {
		if got, err := tensor.Read[float32](t.Context(), tensor.Lookup(outputs, name)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s is %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestRun(t *testing.T) {
	t.Chdir("testdata")
	for _, device := range []string{"cpu", "webgpu"} {
		t.Run(device, func(t *testing.T) {
			if device == "webgpu" {
				testenv.WebGPU(t)
			}
			output := filepath.Join(t.TempDir(), "out.npz")
			if out := succeed(t, "run", "layer.onnx", "layer.npz", "-o", output, "--device", device); !strings.HasSuffix(out, "\ny: f32 [2 3]\npicked: f32 [1 3]\n") {
				t.Errorf("printed %q", out)
			}
			wantLayerOutputs(t, readFile(t, output))

			fail(t, `Gather "choice": index 7 is out of range`, "run", "layer.onnx", "layer_bad_index.npz", "--device", device)
			fail(t, "out of range", "run", "layer.onnx", "layer_bad_index.npz", "--device", device, "-o", output)
			wantLayerOutputs(t, readFile(t, output))
		})
	}
}

func TestRunPrints(t *testing.T) {
	t.Chdir("testdata")
	if out := succeed(t, "run", "layer.onnx", "layer.npz"); !regexp.MustCompile(`picked: f32 \[1 3\]\n\[\[ *3\.? +-7\.? +-9\.?\]\]\n$`).MatchString(out) {
		t.Errorf("printed %q", out)
	}
	out := succeed(t, "run", "layer.onnx", "layer.npz", "--profile")
	for _, row := range []string{`Gather +1`, `all +3`, `product +MatMul`} {
		if !regexp.MustCompile(`(?m)^` + row + ` +[0-9.]+ ms +[0-9.]+%$`).MatchString(out) {
			t.Errorf("the profile has no row %q:\n%s", row, out)
		}
	}
}

// pipeIn makes standard input a pipe that holds a small file.
func pipeIn(t *testing.T, path string) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(readFile(t, path)); err != nil {
		t.Fatal(err)
	}
	stdin := os.Stdin
	os.Stdin = r
	w.Close()
	t.Cleanup(func() {
		os.Stdin = stdin
		r.Close()
	})
}

func TestRunInAPipeline(t *testing.T) {
	t.Chdir("testdata")
	pipeIn(t, "layer.npz")
	wantLayerOutputs(t, []byte(succeed(t, "run", "layer.onnx", "-", "-o", "-")))
	pipeIn(t, "layer.onnx")
	wantLayerOutputs(t, []byte(succeed(t, "run", "-", "layer.npz", "-o", "-")))
}

func TestRunWithOutputsThatAreMissingOrRepeated(t *testing.T) {
	t.Chdir("testdata")
	if out := succeed(t, "run", "optional.onnx", "-o", filepath.Join(t.TempDir(), "out.npz")); !regexp.MustCompile(`1 output, .*\ny: f32 \[\]\n$`).MatchString(out) {
		t.Errorf("printed %q", out)
	}
}

func TestRunFallsBackToTheCPU(t *testing.T) {
	t.Chdir("testdata")
	t.Setenv("WEFT_WGPU_LIB", "off") // the embedded driver has no f64
	t.Setenv("WEFT_DEVICE", "webgpu")
	testenv.WebGPU(t)
	if out := succeed(t, "run", "double.onnx", "double.npz"); !strings.Contains(out, testenv.CPU(t).String()+"\ny: f64 [2]\n") {
		t.Errorf("printed %q", out)
	}
	fail(t, "f64", "run", "double.onnx", "double.npz", "--device", "webgpu")
}

func TestRunExplainsMistakes(t *testing.T) {
	t.Chdir("testdata")
	for line, cause := range map[string]string{
		"":                                    "needs a model",
		"layer.onnx layer.npz layer.npz":      "got 3 files",
		"layer.onnx layer.npz --profile -o -": "cannot both",
		"- -":                                 "cannot both",
		"layer.onnx":                          `"x"`,
		"layer.onnx layer_bad_dtype.npz":      "f32[batch 2]",
		"layer.onnx layer.onnx":               "this is an ONNX model, not a .npz archive",
		"layer.npz layer.npz":                 "this is a .npz archive",
		"missing.onnx layer.npz":              "missing.onnx",
		". layer.npz":                         "is a folder",
		"unsupported.onnx":                    "Twist",
		"layer.onnx layer.npz -o no/out.npz":  "cannot write no/out.npz",
		"unsupported.onnx -o no/out.npz":      "cannot write no/out.npz", // before any long work
	} {
		fail(t, cause, append([]string{"run"}, strings.Fields(line)...)...)
	}
}

func TestInspectModel(t *testing.T) {
	t.Chdir("testdata")
	const want = `layer.onnx: an ONNX model, 3 nodes, 24 B of weights
producer: tests
opset ai.onnx: 18
opset example: 1
metadata author: Weft

NAME    ROLE    DTYPE  SHAPE
x       input   f32    [batch 2]
at      input   i64    [picks]
y       output  f32    [batch 3]
picked  output  f32    [picks 3]

OPERATOR  NODES
Gather    1
MatMul    1
Neg       1
`
	if got := succeed(t, "inspect", "layer.onnx"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := succeed(t, "inspect", "unsupported.onnx"); !regexp.MustCompile(`unsupported: .*Shout.*\nunsupported: .*Twist`).MatchString(got) {
		t.Errorf("got\n%s", got)
	}
}
