package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// TwinAdapters makes Vulkan list two identical adapters and no other, by giving
// it lavapipe twice. Only the embedded driver is used.
func TwinAdapters(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("lavapipe's manifest is found only on Linux")
	}
	lavapipe, _ := filepath.Glob("/usr/share/vulkan/icd.d/lvp_icd*.json") // the pattern is well formed
	if len(lavapipe) == 0 {
		Need(t, errors.New("the package mesa-vulkan-drivers is not installed"))
	}
	twin := filepath.Join(t.TempDir(), "twin.json")
	manifest, err := os.ReadFile(lavapipe[0])
	if err == nil {
		err = os.WriteFile(twin, manifest, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	manifests := strings.Join([]string{lavapipe[0], twin}, ":")
	t.Setenv("VK_DRIVER_FILES", manifests)
	t.Setenv("VK_ICD_FILENAMES", manifests)
	t.Setenv("WEFT_WGPU_LIB", "off")
	t.Setenv("WEFT_DEVICE", "")
}
