package native

import (
	"cmp"
	"math"

	"github.com/weftgpu/weft/wgpu/internal/vulkan"
)

const (
	// unbounded is more than any GPU holds. Wgpu reports 2⁵² or 2⁶⁴-1 as the
	// largest buffer of most Vulkan adapters, to say that it sets no limit.
	unbounded = 1 << 40

	// unknownMemory stands in for the memory of an adapter that does not tell.
	// It is what Vulkan's drivers commonly promise for one allocation.
	unknownMemory = 1 << 32
)

// Size converts a limit in bytes.
func Size(limit uint64) int { return int(min(limit, math.MaxInt)) }

// BufferSize converts the limit on a buffer of the named adapter. Where wgpu
// sets none, the adapter's memory does.
func BufferSize(limit uint64, adapter string) int {
	if limit >= unbounded {
		limit = cmp.Or(uint64(vulkan.Memory(adapter)), unknownMemory)
	}
	return Size(limit)
}
