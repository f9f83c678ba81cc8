package parallel

import (
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func affinity(t *testing.T) (set unix.CPUSet) {
	t.Helper()
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		t.Fatal(err)
	}
	return set
}

func TestLeavingACoreKeepsTheAffinity(t *testing.T) {
	runtime.LockOSThread() // for good, so that the thread ends with the test
	all := affinity(t)
	moved := all.Count() == 1
	for try := 0; try < 100 && !moved; try++ { // the kernel is free to move it straight back
		core := currentCore()
		leaveCore(core)
		moved = currentCore() != core
	}
	if !moved || affinity(t) != all {
		t.Errorf("moved: %v; the affinity went from %v to %v", moved, all, affinity(t))
	}

	var one unix.CPUSet
	core := currentCore()
	one.Set(int(core))
	restoreAffinity(&one)
	if leaveCore(core); affinity(t) != one || currentCore() != core {
		t.Errorf("a thread bound to core %d is on %d, with affinity %v", core, currentCore(), affinity(t))
	}
}

// BenchmarkSharedCore reports how often a helper works on its caller's core, when
// each loop has to wake one.
func BenchmarkSharedCore(b *testing.B) {
	pool, shared, helped := New(2), 0, 0
	for b.Loop() {
		for pool.helpers.Load() > 0 {
			time.Sleep(5 * spinTime)
		}
		cores := [2]int32{noCore, noCore}
		pool.Run(2, 20_000, Func(func(worker, _ int) { cores[worker] = currentCore() }))
		if cores[1] != noCore {
			helped++
		}
		if cores[0] == cores[1] {
			shared++
		}
	}
	b.ReportMetric(100*float64(helped)/float64(b.N), "%-helped")
	b.ReportMetric(100*float64(shared)/float64(b.N), "%-on-one-core")
}
