//go:build !linux && !darwin && !windows

package cpu

import (
	"math"
	"runtime"
)

func processorName() string { return "" }

// totalMemory is known only under WebAssembly, which addresses 4 GiB. A
// quarter of that is left for the caller's own copies of the data.
func totalMemory() int {
	if runtime.GOARCH == "wasm" {
		return min(3<<30, math.MaxInt)
	}
	return math.MaxInt
}

// freeMemory counts the rest of the program against the total, since buffers
// share the Go heap with it here.
func freeMemory() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return totalMemory() - int(stats.HeapInuse)
}
