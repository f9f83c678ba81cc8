package cpu

import (
	"math"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

func processorName() string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `HARDWARE\DESCRIPTION\System\CentralProcessor\0`, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	name, _, _ := key.GetStringValue("ProcessorNameString") // empty if unknown
	return name
}

// totalMemory returns the commit limit, which is memory plus the page files.
func totalMemory() int {
	var status struct { // MEMORYSTATUSEX
		length, _   uint32
		_           [2]uint64
		commitLimit uint64
		_           [4]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	if ok, _, _ := query.Call(uintptr(unsafe.Pointer(&status))); ok == 0 {
		return math.MaxInt
	}
	return int(min(status.commitLimit, math.MaxInt))
}

// freeMemory sets no bound. Windows does not overcommit: it refuses what it could not back.
func freeMemory() int { return math.MaxInt }
