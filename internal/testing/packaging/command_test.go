//go:build !js

package packaging

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
)

const module = "github.com/weftgpu/weft"

// A shell is a folder and some variables, in which commands have to succeed.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

// checkout returns a shell at the root of the module.
func checkout(t *testing.T) shell {
	t.Helper()
	_, err := exec.LookPath("go")
	testenv.Need(t, err)
	root, err := filepath.Abs("../../..")
	must(t, err)
	return shell{t: t, dir: root}
}

// scratch returns a shell in an empty folder outside the checkout.
func scratch(t *testing.T) shell { return shell{t: t, dir: t.TempDir()} }

func (s shell) with(env ...string) shell {
	s.env = append(s.env[:len(s.env):len(s.env)], env...)
	return s
}

func (s shell) inBrowser() shell { return s.with("GOOS=js", "GOARCH=wasm") }

func (s shell) path(name string) string { return filepath.Join(s.dir, name) }

// run returns what a command wrote to its standard output.
func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	cmd.Env = append(cmd.Environ(), s.env...)
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s %s %s: %v\n%s%s", strings.Join(s.env, " "), name, strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (s shell) write(name, text string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	must(s.t, os.WriteFile(s.path(name), []byte(text), 0o666))
}

func (s shell) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(s.path(name))
	must(s.t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}
