//go:build (linux || darwin) && (amd64 || arm64)

package dynlib

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// The loader's lock makes callers wait, and a goroutine that waits may go on on
// another thread.
func TestOpenGivesEachCallerItsOwnReason(t *testing.T) {
	folder := t.TempDir()
	var callers sync.WaitGroup
	for i := range 32 {
		callers.Go(func() {
			path := filepath.Join(folder, fmt.Sprint(i), fileName(absent))
			for range 500 {
				if _, err := Open(path); err == nil || !strings.Contains(err.Error(), path) {
					t.Errorf("opening %s gave the error %q", path, err)
					return
				}
			}
		})
	}
	callers.Wait()
}
