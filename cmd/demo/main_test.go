//go:build !js

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
)

// asProgram, in the environment, makes the test binary be the demo.
const asProgram = "WEFT_DEMO_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

// demo returns a command that runs the demo with extra environment variables.
func demo(t *testing.T, env []string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(append(os.Environ(), asProgram+"=1"), env...)
	return cmd
}

// expectRun runs a command, and checks its exit status and patterns in its output.
func expectRun(t *testing.T, cmd *exec.Cmd, status int, patterns ...string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%v: got %v, want status %d\n%s", cmd.Args[1:], err, status, out)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(out) {
			t.Errorf("%v: nothing matches %q in\n%s", cmd.Args[1:], pattern, out)
		}
	}
}

// row matches a line of the table with a rate and a small error.
func row(device, kernel string) string {
	return `128 +` + regexp.QuoteMeta(device) + ` +` + kernel + ` +\d+\.\d\d +\de-0[678]\n`
}

func TestTableHasEveryKernel(t *testing.T) {
	info, gpu := testenv.WebGPU(t).Info(), "WebGPU"
	if strings.Contains(info.Class, "software") {
		gpu += " (software)"
	}
	expectRun(t, demo(t, nil, "--time", "0s"), 0, regexp.QuoteMeta(info.Name),
		row(gpu, "default"), row(gpu, "tiled"), row(gpu, "naive"), row("CPU", "default"), row("CPU", "gonum"),
		"All 5 products match gonum")
}

func TestTableWithoutWebGPU(t *testing.T) {
	env := []string{"WEFT_WGPU_LIB=" + filepath.Join(t.TempDir(), "missing")}
	expectRun(t, demo(t, env, "--time", "0s"), 0,
		"WebGPU +none: .*missing", "To get WebGPU", row("CPU", "default"), "All 4 products match gonum")
}

func TestCommandLine(t *testing.T) {
	expectRun(t, demo(t, nil, "--help"), 0, "demo serve", "demo site", "demo window", "--time")
	expectRun(t, demo(t, nil, "serve", "-h"), 0, "--port", "--source")
	expectRun(t, demo(t, nil, "sreve"), 2, `^demo: no command is called "sreve"`)
	expectRun(t, demo(t, nil, "--time", "-1s"), 2, "negative")
	expectRun(t, demo(t, nil, "window", "x"), 2, `unexpected argument "x"`)
	expectRun(t, demo(t, nil, "site"), 2, "name one folder")
	expectRun(t, demo(t, nil, "serve", "--port", "70000"), 1, "invalid port")
	if runtime.GOOS == "linux" {
		expectRun(t, demo(t, []string{"DISPLAY="}, "window"), 1, "^demo: no display.*demo serve.*\n$")
	}
}
