package testenv

import (
	"cmp"
	"errors"
	"os"
	"testing"
)

// SharedLibrary returns the path of wgpu-native for the shared driver.
// WEFT_TEST_WGPU_LIB names it for tests alone, so that scripts/test can keep the
// embedded driver as the default, as it is for most users.
func SharedLibrary(t testing.TB) string {
	t.Helper()
	path := cmp.Or(os.Getenv("WEFT_TEST_WGPU_LIB"), os.Getenv("WEFT_WGPU_LIB"))
	if path == "" || path == "off" {
		Need(t, errors.New("WEFT_TEST_WGPU_LIB does not name wgpu-native 27"))
	}
	return path
}
