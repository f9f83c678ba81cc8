//go:build !linux && !darwin && !windows

package cpu

import (
	"runtime"
	"sync/atomic"
)

// maxGarbage is how many freed bytes may wait for the collector. Left to
// itself it would let the heap reach twice its live size, and WebAssembly
// memory never shrinks.
const maxGarbage = 64 << 20

var garbage atomic.Int64

func mapBuffer(size int) (*buffer, error) {
	if garbage.Load() > maxGarbage {
		garbage.Store(0)
		runtime.GC()
	}
	bytes := alignedBytes(size)
	return &buffer{bytes: bytes, mapping: bytes}, nil
}

func unmap(mapping []byte) { garbage.Add(int64(len(mapping))) }
