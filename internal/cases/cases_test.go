package cases_test

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/backend"
	"github.com/weftgpu/weft/internal/cases"
	"github.com/weftgpu/weft/internal/downgrade"
	"github.com/weftgpu/weft/internal/testenv"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// A setup is a way to open a WebGPU device, and the cases that it changes.
type setup struct {
	name    string
	driver  string
	params  wgpu.Params
	to      downgrade.To
	changes func(cases.Case) bool // nil for all of them
}

var (
	lowLimits = downgrade.To{MaxBinding: 16 << 10, MaxWorkgroups: 7, MaxWork: 1 << 18}
	hardware  = downgrade.To{Class: backend.Discrete}
)

func setups() []setup {
	if runtime.GOOS == "js" {
		return []setup{
			{name: "browser", driver: "browser"},
			{name: "browser-uniforms", driver: "browser", params: wgpu.ParamsUniform, changes: core},
			{name: "browser-hardware", driver: "browser", to: hardware, changes: dependsOnClass},
		}
	}
	return []setup{
		{name: "embedded", driver: "embedded"},
		{name: "shared", driver: "shared", params: wgpu.ParamsImmediate},
		{name: "shared-uniforms", driver: "shared", params: wgpu.ParamsUniform, changes: core},
		{name: "shared-hardware", driver: "shared", to: hardware, changes: dependsOnClass},
		{name: "embedded-hardware", driver: "embedded", to: hardware, changes: dependsOnClass},
		{name: "embedded-lowlimits", driver: "embedded", to: lowLimits, changes: func(c cases.Case) bool { return !c.Heavy }},
	}
}

func core(c cases.Case) bool { return c.Core }

func dependsOnClass(c cases.Case) bool {
	return c.Core || !c.Heavy && slices.Contains([]string{"reductions", "matrix products", "convolution", "neural networks"}, c.Group)
}

func TestCases(t *testing.T) {
	t.Run("cpu", func(t *testing.T) {
		t.Parallel()
		runCases(t, testenv.CPU(t), func(c cases.Case) bool { return !c.Heavy || !testing.Short() })
	})
	for _, s := range setups() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			dev := testenv.WebGPUWith(downgrade.With(t.Context(), s.to), t, wgpu.Options{Driver: s.driver, Params: s.params})
			runCases(t, dev, s.picks)
		})
	}
}

func (s setup) picks(c cases.Case) bool {
	if testing.Short() {
		return c.Core
	}
	return s.changes == nil || s.changes(c) || !c.Heavy && os.Getenv("WEFT_TEST_EVERYTHING") != ""
}

func runCases(t *testing.T, dev *tensor.Device, picks func(cases.Case) bool) {
	for _, c := range cases.All() {
		if !picks(c) {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			if err := c.Run(t.Context(), dev); errors.Is(err, cases.ErrSkipped) {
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
