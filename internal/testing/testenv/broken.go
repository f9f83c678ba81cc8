package testenv

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// BrokenGPU makes Vulkan list a discrete GPU that does not open, and lavapipe.
// The GPU is the null Radeon of Mesa's RADV. The embedded driver sees this at
// once, and the shared one only if the process has not used it yet.
func BrokenGPU(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the null Radeon is Linux's")
	}
	radeon, _ := filepath.Glob("/usr/share/vulkan/icd.d/radeon_icd*.json") // the patterns are well formed
	lavapipe, _ := filepath.Glob("/usr/share/vulkan/icd.d/lvp_icd*.json")
	if len(radeon) == 0 || len(lavapipe) == 0 {
		Need(t, errors.New("the package mesa-vulkan-drivers is not installed"))
	}
	manifests := strings.Join(slices.Concat(radeon, lavapipe), ":")
	t.Setenv("VK_DRIVER_FILES", manifests)
	t.Setenv("VK_ICD_FILENAMES", manifests)
	t.Setenv("RADV_FORCE_FAMILY", "navi21")
	t.Setenv("WEFT_WGPU_LIB", "off")
	t.Setenv("WEFT_DEVICE", "")
}
