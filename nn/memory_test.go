package nn_test

import (
	"runtime"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
)

func TestLongRunHasFlatMemory(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		steps := 10_000
		if dev.Info().API != "cpu" {
			steps = 300 // a software adapter takes many milliseconds for each
		}
		r := newRun(t, scope(t, dev), 1)
		after := func(steps int) (heap uint64, device tensor.Memory) {
			r.take(steps)
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return stats.HeapAlloc, dev.Memory()
		}
		heapBefore, before := after(100)
		if heap, now := after(steps); heap > heapBefore+64<<10 || now != before {
			t.Errorf("in %d steps the heap went from %d to %d bytes, and the device from %+v to %+v", steps, heapBefore, heap, before, now)
		}
	})
}
