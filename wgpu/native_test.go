//go:build !js

package wgpu_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// isolated runs a test's body in a process of its own, which must neither abort
// nor print. The extra environment is asked for in the parent.
func isolated(t *testing.T, environment func() []string, body func()) {
	const marker = "WEFT_TEST_ISOLATED"
	if os.Getenv(marker) != "" {
		body()
		return
	}
	pattern := "^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$"
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=2m", "-test.run="+pattern)
	cmd.Env = slices.DeleteFunc(append(os.Environ(), marker+"=1"), func(variable string) bool {
		return strings.HasPrefix(variable, "NODEVICE_SELECT=") // the process is to keep Mesa quiet itself
	})
	if environment != nil {
		cmd.Env = append(cmd.Env, environment()...)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil || stderr.Len() > 0 || !bytes.Contains(stdout, []byte("--- PASS: "+t.Name())) {
		t.Fatalf("the process ended with %v:\n%s\n%.2000s", err, stdout, &stderr)
	}
	t.Logf("%s", stdout)
}

// compileLibrary builds a shared library from C source.
func compileLibrary(t *testing.T, source string) string {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in libraries are written for Linux")
	}
	cc, err := exec.LookPath("cc")
	testenv.Need(t, err)
	library := filepath.Join(t.TempDir(), "library.so")
	cmd := exec.CommandContext(t.Context(), cc, "-shared", "-fPIC", "-o", library, "-xc", "-", "-ldl")
	cmd.Stdin = strings.NewReader(source)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return library
}

// faultyVulkan returns an environment in which testdata/faulty_icd.c stands
// between wgpu-native and lavapipe.
func faultyVulkan(t *testing.T) []string {
	source, err := os.ReadFile("testdata/faulty_icd.c")
	check(t, err)
	library := compileLibrary(t, string(source))

	manifests, _ := filepath.Glob("/usr/share/vulkan/icd.d/lvp_icd*.json") // the pattern is well formed
	if len(manifests) == 0 {
		testenv.Need(t, errors.New("lavapipe is not installed"))
	}
	text, err := os.ReadFile(manifests[len(manifests)-1])
	check(t, err)
	var lavapipe struct {
		ICD struct {
			Path string `json:"library_path"`
		}
	}
	check(t, json.Unmarshal(text, &lavapipe))
	manifest := library + ".json"
	check(t, os.WriteFile(manifest, bytes.Replace(text, []byte(lavapipe.ICD.Path), []byte(library), 1), 0o600))
	return []string{"VK_DRIVER_FILES=" + manifest, "VK_ICD_FILENAMES=" + manifest, "FAULTY_ICD_TARGET=" + lavapipe.ICD.Path}
}

func injectVulkanFault(t *testing.T, fault string) (restore func()) {
	t.Setenv("FAULTY_ICD_FAULT", fault)
	return func() { t.Setenv("FAULTY_ICD_FAULT", "") }
}

// In wgpu 0.19.4 destroying a device does nothing, so the embedded driver has
// only TestVulkanLosesDevice.
func TestDestroyedDevice(t *testing.T) {
	opts := needDriver(t, "shared")
	isolated(t, nil, func() { survivesDestroy(t, opts) })
}

func TestVulkanLosesDevice(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		isolated(t, func() []string { return faultyVulkan(t) }, func() {
			survivesLoss(t, opts, func(*rig) func() { return injectVulkanFault(t, "lost") })
		})
	})
}

func TestVulkanRunsOutOfMemory(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		isolated(t, func() []string { return faultyVulkan(t) }, func() {
			dev := open(t, opts)
			check(t, workout(t.Context(), dev))
			s := ops.NewScope(t.Context(), dev)
			defer s.Close()
			restore := injectVulkanFault(t, "memory")
			err := s.Zeros(dtype.F32, 1<<28).Err()
			wantError(t, err, tensor.ErrOutOfMemory)
			t.Log(err)
			restore()
			check(t, workout(t.Context(), dev))
		})
	})
}

// A software adapter's buffers are the process's own memory, so this can watch
// them go.
func TestMemoryGoesBackToTheSystem(t *testing.T) {
	const size = 96 << 20
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		isolated(t, nil, func() {
			var base int
			for round := range 4 {
				dev := open(t, opts)
				s := ops.NewScope(t.Context(), dev)
				x := s.Zeros(dtype.F32, size/4)
				check(t, dev.Sync(t.Context()))
				if round%2 == 0 {
					check(t, dev.Close())
				} else {
					x.Release()
					dev.Trim()
				}
				if round == 0 {
					base = residentBytes()
				} else if now := residentBytes(); now > base+size/2 {
					t.Errorf("round %d left %d bytes more than the first", round, now-base)
				}
			}
		})
	})
}

func TestNoVulkanDriver(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux can the environment hide every adapter")
	}
	hide := func() []string {
		none := filepath.Join(t.TempDir(), "none.json")
		return []string{"VK_DRIVER_FILES=" + none, "VK_ICD_FILENAMES=" + none, "__EGL_VENDOR_LIBRARY_FILENAMES=" + none}
	}
	for _, name := range driverNames() {
		t.Run(name, func(t *testing.T) {
			opts := optionsFor(t, name)
			isolated(t, hide, func() {
				_, err := wgpu.Open(t.Context(), opts)
				if !errors.Is(err, wgpu.ErrNoAdapter) || !strings.Contains(err.Error(), "mesa-vulkan-drivers") {
					t.Errorf("got error %v", err)
				}
			})
		})
	}
}

func TestBadLibraryIsAMisconfiguration(t *testing.T) {
	for want, library := range map[string]func() string{
		"missing.so":         func() string { return filepath.Join(t.TempDir(), "missing.so") },
		"not wgpu-native":    func() string { return compileLibrary(t, "int other;") },
		"25.0.2.1, and Weft": func() string { return compileLibrary(t, "int wgpuGetVersion() { return 0x19000201; }") },
		"it lacks wgpu":      func() string { return compileLibrary(t, "int wgpuGetVersion() { return 0x1b000400; }") },
	} {
		t.Setenv("WEFT_WGPU_LIB", library())
		_, err := wgpu.Open(t.Context(), wgpu.Options{})
		if err == nil || errors.Is(err, wgpu.ErrNoAdapter) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "WEFT_WGPU_LIB") {
			t.Errorf("got error %v, want one about %q", err, want)
		}
	}
}

func TestBuildTagLeavesDriversOut(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-tags", "weft_nogpu", ".").CombinedOutput()
	check(t, err)
	for _, unwanted := range []string{"purego", "cogentcore", "runtime/cgo", "naga"} {
		if bytes.Contains(output, []byte(unwanted)) {
			t.Errorf("with weft_nogpu the package still imports %s", unwanted)
		}
	}
}
