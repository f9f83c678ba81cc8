//go:build !js

package dynlib

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

const absent = "weft_test_library"

// tempDir is t.TempDir, but ignores a failure to remove the folder, which Wine 8 always reports.
func tempDir(t *testing.T) string {
	t.Helper()
	folder, err := os.MkdirTemp("", "weft-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}

// install puts an empty library in a folder, and returns its path.
func install(t *testing.T, folder ...string) string {
	t.Helper()
	path := filepath.Join(filepath.Join(folder...), fileName(absent))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Remove(path) })
	return path
}

var loaderPaths = []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PATH"}

func TestFindGoesFromTheProgramToTheMachine(t *testing.T) {
	first, conda, listed, brew := tempDir(t), tempDir(t), tempDir(t), tempDir(t)
	t.Setenv("CONDA_PREFIX", conda)
	t.Setenv("HOMEBREW_PREFIX", brew)
	for _, variable := range loaderPaths {
		t.Setenv(variable, listed+string(filepath.ListSeparator)+first)
	}
	want := []string{install(t, first), install(t, programFolder())}
	if runtime.GOOS == "windows" {
		want = append(want, install(t, conda, "Library", "bin"), install(t, listed))
	} else {
		want = append(want, install(t, conda, "lib"), install(t, listed), install(t, brew, "lib"))
	}
	if got := Find(absent, first); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindShunsTheWorkingFolder(t *testing.T) {
	here := tempDir(t)
	t.Chdir(here)
	for _, folder := range []string{".", "lib", "Library/bin"} {
		install(t, here, folder)
	}
	for _, value := range []string{"", ".", "lib", string(filepath.ListSeparator)} {
		for _, variable := range append(loaderPaths, "CONDA_PREFIX", "HOMEBREW_PREFIX") {
			t.Setenv(variable, value)
		}
		if got := Find(absent, value); len(got) > 0 {
			t.Errorf("with the variables set to %q it found %q", value, got)
		}
	}
}
