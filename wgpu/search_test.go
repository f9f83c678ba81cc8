//go:build !js

package wgpu_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

func openDefault(t *testing.T) *tensor.Device {
	t.Helper()
	dev, err := weft.Open(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, dev.Close()) })
	return dev
}

// installLibrary makes a prefix that holds a library under wgpu-native's name,
// and sets a variable to it.
func installLibrary(t *testing.T, variable, library string) string {
	prefix := t.TempDir()
	path := filepath.Join(prefix, "lib", "libwgpu_native.so")
	check(t, os.Mkdir(filepath.Dir(path), 0o777))
	check(t, os.Symlink(library, path))
	t.Setenv(variable, prefix)
	return path
}

func TestInstalledLibraryNeedsNoSetting(t *testing.T) {
	other := compileLibrary(t, "int wgpuGetVersion() { return 0x19000201; }")
	right := needDriver(t, "shared").Library
	t.Setenv("WEFT_WGPU_LIB", "")
	t.Setenv("WEFT_DEVICE", "")
	t.Setenv("LD_LIBRARY_PATH", "")
	passed := installLibrary(t, "CONDA_PREFIX", other)
	installLibrary(t, "HOMEBREW_PREFIX", right)

	dev := open(t, wgpu.Options{})
	if driver := dev.Info().Driver; driver != "shared" {
		t.Errorf("the driver is %s", driver)
	}
	wantNotice(t, dev, passed, "wgpu-native 25.0.2.1")
	wantNotice(t, openDefault(t), passed)

	// With no copy that fits, or with the search off, the embedded driver serves.
	needDriver(t, "embedded")
	t.Setenv("HOMEBREW_PREFIX", "")
	wantNotice(t, open(t, wgpu.Options{}), passed)
	t.Setenv("WEFT_WGPU_LIB", "off")
	installLibrary(t, "HOMEBREW_PREFIX", right)
	if dev := open(t, wgpu.Options{}); dev.Info().Driver != "embedded" || len(dev.Notices()) > 0 {
		t.Errorf("opened %+v, with the notices %q", dev.Info(), dev.Notices())
	}
}

func TestAdapterThatDoesNotOpenIsPassedOver(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the broken GPU is Linux's")
	}
	for _, name := range driverNames() {
		t.Run(name, func(t *testing.T) {
			opts := optionsFor(t, name)
			testenv.BrokenGPU(t)
			t.Setenv("WEFT_TEST_WGPU_LIB", opts.Library)
			if name == "shared" {
				t.Setenv("WEFT_WGPU_LIB", opts.Library)
			}
			isolated(t, nil, func() {
				next := open(t, opts)
				wantNotice(t, next, "Passed over", "RADV", "does not open")
				check(t, workout(t.Context(), next))

				last := openDefault(t)
				if last.Info().API != "cpu" {
					t.Errorf("weft.Open gave %v", last)
				}
				wantNotice(t, last, "Passed over", "RADV", "does not open")

				opts.HardwareOnly = true
				_, err := wgpu.Open(t.Context(), opts)
				wantError(t, err, wgpu.ErrNoAdapter)
				t.Log(err)
			})
		})
	}
}

func TestMissingDTypeNamesTheLibrary(t *testing.T) {
	s := ops.NewScope(t.Context(), open(t, needDriver(t, "embedded")))
	defer s.Close()
	x := s.Zeros(dtype.I64, 3)
	if err := s.Add(x, x).Err(); err == nil || !strings.Contains(err.Error(), "install wgpu-native 27") {
		t.Errorf("got error %v", err)
	}
}
