//go:build unix

package atomicfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/files/atomicfile"
)

func text(s string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return errors.Join(err, result)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path, failure := filepath.Join(dir, "out"), errors.New("failure")
	must(t, atomicfile.Write(path, text("old", nil)))
	if err := atomicfile.Write(path, text("new", failure)); !errors.Is(err, failure) {
		t.Errorf("got %v, want the callback's error", err)
	}
	wantFile(t, path, "old")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestKeepsLinksAndPermissions(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	must(t, os.WriteFile(target, []byte("old"), 0o600))
	must(t, os.Symlink(target, link))
	must(t, atomicfile.Write(link, text("new", nil)))
	wantFile(t, target, "new")
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v, want mode 0600", info, err)
	}
}

func TestErrorsNameTheDestination(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "missing", "out")
	err := atomicfile.Write(path, text("", nil))
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path) {
		t.Errorf("missing folder: %v", err)
	}
	if err := atomicfile.Write(dir, text("", nil)); err == nil || !strings.Contains(err.Error(), "is a directory") {
		t.Errorf("folder as destination: %v", err)
	}
}
