//go:build !js

package native_test

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/wgpu/internal/native"
	"github.com/weftgpu/weft/wgpu/internal/vulkan"
)

// An H100 on Linux reported these two limits, one through each driver.
var noLimits = []uint64{math.MaxUint64, 1 << 52}

func TestBufferSizeIsBelievable(t *testing.T) {
	if got := native.BufferSize(math.MaxInt32, "any"); got != math.MaxInt32 {
		t.Errorf("a real limit became %d", got)
	}
	info := testenv.WebGPU(t).Info()
	if info.API != "vulkan" {
		t.Skip("the other APIs state real limits")
	}
	memory := vulkan.Memory(info.Name)
	if memory < 128<<20 || int64(memory) >= 1<<40 {
		t.Errorf("%s has %d bytes", info.Name, memory)
	}
	for _, limit := range noLimits {
		if got := native.BufferSize(limit, info.Name); got != memory {
			t.Errorf("%#x became %d, want %d", limit, got, memory)
		}
		if got := native.BufferSize(limit, "no such adapter"); int64(got) != 4<<30 {
			t.Errorf("%#x became %d for an unknown adapter", limit, got)
		}
	}
}
