//go:build !js

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/report"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

func textOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestBenchWritesATableJSONAndHTML(t *testing.T) {
	testenv.WebGPU(t)
	name := filepath.Join(t.TempDir(), "new", "run")
	out := succeed(t, "bench", "--shapes", "33x20x65", "--layouts", "nt", "--kernels", "tiled,tuned", "--device", "cpu,webgpu", "-o", name+".html")
	if strings.Count(out, "33x20x65 nt") != 2 {
		t.Errorf("the table is\n%s", out)
	}
	var r report.Report
	if err := json.Unmarshal([]byte(textOf(t, name+".json")), &r); err != nil || len(r.Results) != 4 {
		t.Fatalf("got %+v, %v", r, err)
	}
	for _, result := range r.Results {
		if result.Status != bench.Measured || result.Rate <= 0 {
			t.Errorf("got %#v", result)
		}
	}
	if page := textOf(t, name+".html"); strings.Count(page, `<img src="data:image/svg`) != 2 || strings.Contains(page, "://") {
		t.Errorf("the page is\n%.2000s", page)
	}
}

func TestReportKeepsTextAsText(t *testing.T) {
	name := filepath.Join(t.TempDir(), "run")
	r := report.New()
	r.Results = []bench.Result{{
		Work:  bench.Work{Op: "sum", Shape: []int{8}, DType: "f32"},
		Label: bench.Label{Library: bench.Us, Kernel: "<script>", Device: "<script>"}, Status: bench.Measured, Rate: 1,
	}}
	if err := r.Save(name); err != nil {
		t.Fatal(err)
	}
	if page := textOf(t, name+".html"); strings.Contains(page, "<script>") || !strings.Contains(page, "&lt;script&gt;") {
		t.Errorf("the page is\n%s", page)
	}
}

func TestBenchAndTuneRefuseBadArguments(t *testing.T) {
	fail(t, `unknown op "fft"`, "bench", "fft")
	fail(t, `"4x5" is not of the form MxNxK`, "bench", "--shapes", "4x5")
	fail(t, "above the limit", "bench", "--shapes", "100000")
	fail(t, `dtype "int"`, "bench", "--dtypes", "int")
	fail(t, `unknown layout "x"`, "tune", "--layouts", "x")
	fail(t, "cannot write", "bench", "-o", "testdata/make_products.py/report")
	fail(t, `algorithm "typo" is not supported`, "bench", "--shapes", "8", "--kernels", "typo", "--device", "cpu", "-o", filepath.Join(t.TempDir(), "run"))
	fail(t, "element-wise ops have no kernels", "tune", "exp")
	fail(t, "HKV divides H", "bench", "attention", "--shapes", "1x4x3x8x8x16")
	fail(t, "LQ is at most LK", "tune", "causal", "--shapes", "1x4x4x9x8x16")
}

func TestTuneFillsTheCache(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("WEFT_CACHE_DIR", dir)
	args := []string{"tune", "--shapes", "40x30x20", "--layouts", "nn", "--repeats", "1", "--device", "cpu"}
	out, cache := succeed(t, args...), strings.Split(strings.TrimSpace(textOf(t, filepath.Join(dir, "tuning"))), "\t")
	if len(cache) != 3 || !strings.Contains(cache[1], "f32[40 20*] f32[20 30*]") || !strings.Contains(out, cache[2]) {
		t.Errorf("the cache holds %q after\n%s", cache, out)
	}
	t.Setenv("WEFT_CACHE_DIR", filepath.Join(dir, "tuning"))
	fail(t, "last only until the device closes", args...)
}
