//go:build (linux || windows) && (amd64 || arm64)

package vulkan

import (
	"testing"
	"unsafe"
)

func TestStructsHaveVulkansSizes(t *testing.T) {
	got := [...]uintptr{unsafe.Sizeof(instanceCreateInfo{}), unsafe.Sizeof(deviceProperties{}), unsafe.Sizeof(memoryProperties{})}
	if want := [...]uintptr{64, 824, 520}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
