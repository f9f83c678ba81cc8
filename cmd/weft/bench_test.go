//go:build !js

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/report"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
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
	if page := textOf(t, name+".html"); strings.Count(page, `<td class="bar"><div`) != 4 || strings.Contains(page, "://") {
		t.Errorf("the page is\n%.2000s", page)
	}
}

// benchOnce runs a tiny benchmark into a new folder, and returns its results.
func benchOnce(t *testing.T, args ...string) []bench.Result {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "new")
	succeed(t, append([]string{"bench", "--shapes", "8", "--layouts", "nn", "-o", folder + "/"}, args...)...)
	var r report.Report
	if err := json.Unmarshal(readFile(t, filepath.Join(folder, "weft-bench.json")), &r); err != nil {
		t.Fatal(err)
	}
	return r.Results
}

func TestBenchRunsWhatIsNamedTwiceOnce(t *testing.T) {
	if results := benchOnce(t, "--kernels", "tuned,tuned", "--device", "cpu,CPU"); len(results) != 1 {
		t.Errorf("got %#v", results)
	}
}

func TestBenchTakesAKernelThatOnlySomeWorkHas(t *testing.T) {
	t.Setenv("WEFT_CACHE_DIR", t.TempDir())
	table := succeed(t, "tune", "--shapes", "8", "--layouts", "nn", "--repeats", "1", "--device", "cpu", "--all")
	var kernel string
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); strings.HasPrefix(line, "gemm") && !slices.Contains(usualKernels, fields[4]) {
			kernel = fields[4]
		}
	}
	results := benchOnce(t, "exp", "gemm", "--kernels", kernel, "--device", "cpu")
	if len(results) != 2 || results[0].Status != bench.Unavailable || results[1].Status != bench.Measured {
		t.Errorf("got %#v after\n%s", results, table)
	}
}

func TestIdenticalGPUsCountApart(t *testing.T) {
	testenv.TwinAdapters(t)
	if out := succeed(t, "devices"); !strings.Contains(out, " #1\n") || !strings.Contains(out, " #2\n") {
		t.Errorf("got %q", out)
	}
	results := benchOnce(t, "--kernels", "tuned")
	if len(results) != 3 || !strings.Contains(results[1].Device, " #1 ") || !strings.Contains(results[2].Device, " #2 ") {
		t.Errorf("got %#v", results)
	}
}

func TestPassingOverAGPUIsNoFailure(t *testing.T) {
	testenv.BrokenGPU(t)
	t.Setenv("WEFT_CACHE_DIR", t.TempDir())
	out := succeed(t, "tune", "--shapes", "8", "--layouts", "nn", "--candidates", "1", "--repeats", "1", "--device", "webgpu")
	if !strings.Contains(out, "notices:\n  Passed over ") {
		t.Errorf("got %q", out)
	}
	if check := checkDevice(t.Context(), testenv.WebGPU(t), nil); len(check.Notices) > 0 {
		t.Errorf("a check counts %q as faults", check.Notices)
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
	fail(t, `unknown op "typo"`, "bench", "typo")
	fail(t, `"4x5" is not of the form MxNxK`, "bench", "--shapes", "4x5")
	fail(t, "above the limit", "bench", "--shapes", "100000")
	fail(t, `dtype "int"`, "bench", "--dtypes", "int")
	fail(t, `unknown layout "x"`, "tune", "--layouts", "x")
	fail(t, "cannot write", "bench", "-o", "testdata/make_products.py/report")
	fail(t, `unknown op "typo"`, "bench", "all", "typo")
	fail(t, "-o needs a name or a folder", "bench", "-o", "-")
	fail(t, `--kernels: the list "tuned," has an empty entry`, "bench", "--kernels", "tuned,")
	fail(t, `--device: the list ",cpu" has an empty entry`, "bench", "--device", ",cpu")
	for _, list := range []string{"typo", "tuned,typo"} {
		fail(t, `algorithm "typo" is not supported`, "bench", "--shapes", "8", "--kernels", list, "--device", "cpu", "-o", filepath.Join(t.TempDir(), "run"))
	}
	fail(t, `with q4_k, the shape "576" must end in a multiple of 256`, "tune", "gemv", "--dtypes", "q4_k", "--shapes", "576")
	fail(t, `conv cannot take dtype "q4_0"`, "tune", "conv", "--dtypes", "q4_0")
	fail(t, "limit of 2³¹ quantised weights", "tune", "gemv", "--dtypes", "q4_0", "--shapes", "65536")
	fail(t, "element-wise ops have no kernels", "tune", "exp")
	fail(t, "HKV divides H", "bench", "attention", "--shapes", "1x4x3x8x8x16")
	fail(t, "LQ is at most LK", "tune", "causal", "--shapes", "1x4x4x9x8x16")
}

func TestTuneServesQuantizedLinear(t *testing.T) {
	s := ops.NewScope(t.Context(), testenv.WebGPU(t))
	defer s.Close()
	dir := t.TempDir()
	t.Setenv("WEFT_CACHE_DIR", dir)
	w, err := ops.Quantize(t.Context(), s.Ones(dtype.F32, 20, 64), ops.Q4_0)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Release()
	for _, c := range []struct {
		op, shape string
		rows      int
	}{{"gemv", "20x64", 1}, {"gemm", "9x20x64", 9}} {
		succeed(t, "tune", c.op, "--dtypes", "q4_0", "--shapes", c.shape, "--candidates", "1", "--repeats", "1", "--device", "webgpu")
		cache := textOf(t, filepath.Join(dir, "tuning"))
		posed, err := ops.Tune(s, ops.PlanOptions{MaxAlgorithms: 1, Repeats: 1}, func(s *ops.Scope) {
			s.QuantizedLinear(s.Uniform(dtype.F32, 1, c.rows, 64), w, ops.GemmOptions{Activation: ops.SiLU})
		})
		if err != nil || len(posed) != 1 || !strings.Contains(cache, "\t"+posed[0].Problem+"\t") {
			t.Errorf("the cache %q lacks the problem of %+v, with the error %v", cache, posed, err)
		}
	}
}

func TestBenchTimesQuantizedProducts(t *testing.T) {
	testenv.WebGPU(t)
	var statuses []string
	for _, r := range benchOnce(t, "--shapes", "3x9x256", "--dtypes", "q5_k", "--kernels", "naive,tuned", "--device", "cpu,webgpu") {
		statuses = append(statuses, r.Status)
	}
	if !slices.Equal(statuses, []string{bench.Unavailable, bench.Measured, bench.Measured, bench.Measured}) {
		t.Errorf("got %q", statuses)
	}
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
