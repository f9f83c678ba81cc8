package cases

import (
	"errors"
	"flag"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// A setup is a way to open a WebGPU device. Compiling shaders is what a run
// costs, so each driver takes the whole table once, and a variation on it takes
// the core and the cases that it bears on.
type setup struct {
	name    string
	driver  string
	params  wgpu.Params
	to      backend.Downgrade
	bearsOn func(Case) bool
}

var (
	lowLimits = backend.Downgrade{MaxBinding: 16 << 10, MaxWorkgroups: 7, MaxWork: 1 << 18}
	hardware  = backend.Downgrade{Class: backend.Discrete}
)

func setups() []setup {
	if runtime.GOOS == "js" {
		return []setup{
			{name: "browser", driver: "browser", bearsOn: everyCase},
			{name: "browser-hardware", driver: "browser", to: hardware, bearsOn: isCore},
			{name: "browser-uniforms", driver: "browser", params: wgpu.ParamsUniform, bearsOn: isCore},
		}
	}
	return []setup{
		{name: "embedded", driver: "embedded", bearsOn: everyCase},
		{name: "shared", driver: "shared", params: wgpu.ParamsImmediate, bearsOn: everyCase},
		{name: "embedded-lowlimits", driver: "embedded", to: lowLimits, bearsOn: meetsLowLimits},
		{name: "embedded-hardware", driver: "embedded", to: hardware, bearsOn: isCore},
		{name: "shared-hardware", driver: "shared", to: hardware, bearsOn: dependsOnClass},
		{name: "shared-uniforms", driver: "shared", params: wgpu.ParamsUniform, bearsOn: isCore},
	}
}

func everyCase(Case) bool { return true }
func isCore(c Case) bool  { return c.Core }

// onlyChangesDType reports whether a case is a small one that is named for its dtypes alone.
func onlyChangesDType(c Case) bool {
	return !slices.ContainsFunc(strings.Split(c.Name, "/")[1:], func(part string) bool {
		return !slices.ContainsFunc(allDTypes, func(dt dtype.DType) bool { return dt.String() == part })
	})
}

func meetsLowLimits(c Case) bool {
	return !c.Heavy && !onlyChangesDType(c) && !strings.Contains(c.Name, "/stored")
}

// dependsOnClass forces each GEMM algorithm on one product only, since those are the slowest shaders.
func dependsOnClass(c Case) bool {
	op, _, _ := strings.Cut(c.Name, "/")
	if strings.HasPrefix(c.Name, "GemmPlan/every algorithm") {
		return strings.HasSuffix(c.Name, "ragged")
	}
	return meetsLowLimits(c) && (slices.Contains([]string{"Assign", "Contiguous", "Exp", "ArgSort", "TopK"}, op) ||
		strings.Contains(c.Name, "/gradient/") || // at sizes that matter to the kernels
		slices.Contains([]string{"reductions", "matrix products", "convolution", "neural networks"}, c.Group))
}

func (s setup) picks(c Case) bool {
	// Whoever names cases with -run wants all that match.
	named := strings.Count(flag.Lookup("test.run").Value.String(), "/") > 1
	if named || os.Getenv("WEFT_TEST_EVERYTHING") != "" {
		return !c.Heavy || s.to.MaxBinding == 0
	}
	return c.Core || testenv.Thorough() && s.bearsOn(c)
}

// TestMain turns off lavapipe's optimiser, which saves a third of the time that
// thousands of small shaders take. The other packages test with it on.
func TestMain(m *testing.M) {
	if _, set := os.LookupEnv("GALLIVM_PERF"); !set {
		_ = os.Setenv("GALLIVM_PERF", "nopt") // without it the tests are only slower
	}
	m.Run()
}

func TestCases(t *testing.T) {
	t.Run("cpu", func(t *testing.T) {
		t.Parallel()
		runCases(t, testenv.CPU(t), func(c Case) bool { return !c.Heavy || !testing.Short() })
	})
	for _, s := range setups() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			dev := testenv.WebGPUWith(backend.WithDowngrade(t.Context(), s.to), t, wgpu.Options{Driver: s.driver, Params: s.params})
			runCases(t, dev, s.picks)
		})
	}
}

func runCases(t *testing.T, dev *tensor.Device, picks func(Case) bool) {
	for _, c := range All() {
		if !picks(c) {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			if err := c.Run(t.Context(), dev); errors.Is(err, ErrSkipped) {
				t.Skip(err)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
	// A fallback gives right numbers, and so would hide a shader that does not compile.
	if notices := dev.Notices(); len(notices) > 0 {
		t.Errorf("the device fell back:\n%s", strings.Join(notices, "\n"))
	}
}
