//go:build !js

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/internal/testing/firefox"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

// A runner that lost a failure would make every browser test pass.
func TestChromium(t *testing.T) {
	_, err := chromium.Find()
	testenv.Need(t, err)
	testRun(t, showInChromium)
}

func TestSlowFirefox(t *testing.T) {
	testenv.Slow(t)
	_, err := firefox.Find()
	testenv.Need(t, err)
	testRun(t, firefox.Show)
}

func testRun(t *testing.T, b browser) {
	guest := filepath.Join(t.TempDir(), "guest.wasm")
	build := exec.Command("go", "build", "-o", guest, "./testdata/guest")
	build.Env = append(build.Environ(), "GOOS=js", "GOARCH=wasm")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	t.Run("echo", func(t *testing.T) {
		var stdout, stderr strings.Builder
		env := forwarded([]string{"WEFT_WORD=a=b", "HOME=/home"})
		p := program{Args: []string{guest, "echo", "</script>"}, Env: env, browser: b, stdout: &stdout, stderr: &stderr}
		status, err := p.run(t.Context())
		if status != 7 || err != nil || stdout.String() != "é </script> a=b" || stderr.String() != "aside" {
			t.Errorf("status %d, error %v, output %q and %q", status, err, &stdout, &stderr)
		}
	})
	for behaviour, c := range map[string]struct {
		timeout time.Duration
		want    string
	}{
		"throw": {5 * time.Minute, "from a timer"},
		"leave": {5 * time.Minute, "the page ended"},
		"spin":  {time.Second, "timed out"},
	} {
		t.Run(behaviour, func(t *testing.T) {
			var output strings.Builder
			p := program{Args: []string{guest, behaviour}, browser: b, timeout: c.timeout, stdout: &output, stderr: &output}
			if _, err := p.run(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got the error %v, want %q; output: %s", err, c.want, &output)
			}
		})
	}
}

func TestTimeLimit(t *testing.T) {
	for args, want := range map[string]time.Duration{
		"":                               0,
		"-test.timeout=0s":               0,
		"-test.timeout=1m":               time.Minute + timeoutGrace,
		"-test.timeout=1m -test.bench=.": 0,
	} {
		if got := timeLimit(strings.Fields(args)); got != want {
			t.Errorf("timeLimit(%q) = %v, want %v", args, got, want)
		}
	}
}
