package parallel

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// runChecked runs a loop, and checks that each task runs once and that no two
// share a worker at one time.
func runChecked(t *testing.T, p *Pool, workers, tasks int, body func()) {
	runs, busy := make([]int, tasks), make([]atomic.Bool, max(1, min(workers, tasks, p.Threads())))
	p.Run(workers, tasks, Func(func(worker, task int) {
		if busy[worker].Swap(true) {
			t.Errorf("worker %d runs two tasks at once", worker)
		}
		runs[task]++
		body()
		busy[worker].Store(false)
	}))
	for task, n := range runs {
		if n != 1 {
			t.Errorf("task %d of %d ran %d times", task, tasks, n)
		}
	}
}

func TestEachTaskRunsOnce(t *testing.T) {
	for _, p := range []*Pool{nil, New(0), New(1), New(5)} {
		for tasks := range 40 {
			runChecked(t, p, tasks%7, tasks, runtime.Gosched)
		}
	}
}

func TestConcurrentAndNestedLoops(t *testing.T) {
	p := New(4)
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			for range 30 {
				runChecked(t, p, 4, 6, func() { runChecked(t, p, 3, 5, runtime.Gosched) })
			}
		})
	}
	callers.Wait()
}

func TestAllThreadsJoinAndTheCallerWaits(t *testing.T) {
	const threads = 4
	p := New(threads)
	for range 3 {
		var arrived sync.WaitGroup
		var done atomic.Int32
		arrived.Add(threads)
		p.Run(threads, threads, Func(func(worker, _ int) {
			arrived.Done()
			arrived.Wait()
			time.Sleep(time.Duration(worker) * 2 * spinTime)
			done.Add(1)
		}))
		if done.Load() != threads {
			t.Fatalf("Run returned with %d tasks done", done.Load())
		}
	}
}

func TestAnIdlePoolHasNoHelpers(t *testing.T) {
	p := New(4)
	runChecked(t, p, 4, 100, runtime.Gosched)
	for deadline := time.Now().Add(time.Minute); p.helpers.Load() > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d helpers are still alive", p.helpers.Load())
		}
	}
}

func TestThreadsFollowGOMAXPROCS(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("wasm has one thread")
	}
	p := New(0)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	if p.Threads() != 3 || New(7).Threads() != 7 {
		t.Errorf("got %d and %d threads, want 3 and 7", p.Threads(), New(7).Threads())
	}
}

func TestForCoversTheRange(t *testing.T) {
	for _, p := range []*Pool{nil, New(3)} {
		for _, n := range []int{0, 1, 19, 20, 21, 999} {
			visits := make([]int, n)
			p.For(n, 10, func(lo, hi int) {
				if lo%10 != 0 || lo >= hi {
					t.Errorf("range [%d, %d) of %d", lo, hi, n)
				}
				for i := lo; i < hi; i++ {
					visits[i]++
				}
			})
			for i, count := range visits {
				if count != 1 {
					t.Fatalf("%d of %d was visited %d times", i, n, count)
				}
			}
		}
	}
}

func TestLoopsAllocateNothing(t *testing.T) {
	p, body, least := New(2), func(int, int) {}, math.Inf(1)
	for range 20 { // the race detector makes a sync.Pool drop things at random
		least = min(least, testing.AllocsPerRun(1, func() { p.For(100, 1, body) }))
	}
	if least > 0 {
		t.Errorf("%v allocations", least)
	}
}

// BenchmarkMeet gives the median time of a loop that cannot end until a helper has joined it.
func BenchmarkMeet(b *testing.B) {
	if runtime.GOMAXPROCS(0) < 2 {
		b.Skip("needs two threads")
	}
	for name, rest := range map[string]time.Duration{"busy": 0, "idle": 5 * spinTime} {
		b.Run(name, func(b *testing.B) {
			var arrived atomic.Int32
			p, meet := New(2), Func(func(int, int) {
				for arrived.Add(1); arrived.Load()%2 != 0; {
				}
			})
			var times []time.Duration
			for b.Loop() {
				time.Sleep(rest)
				start := time.Now()
				p.Run(2, 2, meet)
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "ns/op")
		})
	}
}
