//go:build (linux || windows) && (amd64 || arm64)

package vulkan

import (
	"runtime"
	"strings"
	"structs"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/weftgpu/weft/wgpu/internal/dynlib"
)

// Memory returns the bytes in the largest heap that the named adapter computes
// from, or 0 if that is unknown. It is to be called after wgpu-native has listed
// the adapter, so that Vulkan's loader is already in the process.
func Memory(adapter string) int { return memories()[adapter] }

const (
	typeInstanceCreateInfo = 1
	discreteGPU            = 2
	heapDeviceLocal        = 1
)

type instanceCreateInfo struct {
	_    structs.HostLayout
	kind uint32
	_    [7]uintptr // no application, layers or extensions
}

type deviceProperties struct {
	_    structs.HostLayout
	_    [4]uint32
	kind uint32
	name [256]byte
	_    [68]uint64 // the rest of its 824 bytes
}

type memoryProperties struct {
	_         structs.HostLayout
	_         [65]uint32 // the types of memory
	heapCount uint32
	heaps     [16]struct {
		size  uint64
		flags uint32
	}
}

// memories asks once, since making an instance can take a driver a good part of a second.
var memories = sync.OnceValue(func() map[string]int {
	var (
		createInstance  func(info *instanceCreateInfo, allocator uintptr, instance *uintptr) int32
		destroyInstance func(instance, allocator uintptr)
		listDevices     func(instance uintptr, count *uint32, devices *uintptr) int32
		getProperties   func(device uintptr, properties *deviceProperties)
		getMemory       func(device uintptr, properties *memoryProperties)
	)
	if !bind(map[string]any{
		"vkCreateInstance": &createInstance, "vkDestroyInstance": &destroyInstance, "vkEnumeratePhysicalDevices": &listDevices,
		"vkGetPhysicalDeviceProperties": &getProperties, "vkGetPhysicalDeviceMemoryProperties": &getMemory,
	}) {
		return nil
	}
	var instance uintptr
	if createInstance(&instanceCreateInfo{kind: typeInstanceCreateInfo}, 0, &instance) < 0 {
		return nil
	}
	defer destroyInstance(instance, 0)
	devices := make([]uintptr, 64)
	count := uint32(len(devices))
	if listDevices(instance, &count, &devices[0]) < 0 {
		return nil
	}
	sizes := map[string]int{}
	for _, device := range devices[:count] {
		var properties deviceProperties
		var memory memoryProperties
		getProperties(device, &properties)
		getMemory(device, &memory)
		name, _, _ := strings.Cut(string(properties.name[:]), "\x00")
		for _, heap := range memory.heaps[:memory.heapCount] {
			// An integrated GPU's own heap may be a small part of the memory that it shares.
			if heap.flags&heapDeviceLocal != 0 || properties.kind != discreteGPU {
				sizes[name] = max(sizes[name], int(heap.size))
			}
		}
	}
	return sizes
})

// bind points Go functions at the loader's, and reports whether it has them all.
func bind(functions map[string]any) bool {
	file := "libvulkan.so.1"
	if runtime.GOOS == "windows" {
		file = "vulkan-1.dll"
	}
	loader, err := dynlib.Open(file)
	if err != nil {
		return false
	}
	for name, function := range functions {
		address, err := dynlib.Symbol(loader, name)
		if err != nil {
			return false
		}
		purego.RegisterFunc(function, address)
	}
	return true
}
