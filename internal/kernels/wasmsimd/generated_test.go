//go:build !js

package wasmsimd

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
)

// TestSlowGeneratedFilesAreCurrent runs asmgen in an empty copy of the folders.
func TestSlowGeneratedFilesAreCurrent(t *testing.T) {
	testenv.Slow(t)
	root := t.TempDir()
	folders, err := os.ReadDir("..")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		if err := os.Mkdir(filepath.Join(root, folder.Name()), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	program := filepath.Join(root, "asmgen.exe")
	generate := exec.CommandContext(t.Context(), program)
	generate.Dir = filepath.Join(root, "asmgen")
	for _, command := range []*exec.Cmd{exec.CommandContext(t.Context(), "go", "build", "-C", "../asmgen", "-o", program), generate} {
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, output)
		}
	}
	written, _ := filepath.Glob(filepath.Join(root, "*", "*"))
	if len(written) == 0 {
		t.Fatal("asmgen wrote nothing")
	}
	for _, path := range written {
		name, _ := filepath.Rel(root, path)
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(filepath.Join("..", name)); !bytes.Equal(got, want) {
			t.Errorf("%s is stale: run go generate ./internal/kernels/simd", name)
		}
	}
}
