package native

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// A Queue follows the progress of a device's batches.
//
// It never lets the library block. No context can end such a wait, it stalls
// submits from other threads, and after five seconds wgpu 0.19.4 takes the
// work for done and lets unfinished results be read.
type Queue struct {
	Sink

	// Poll runs the callbacks that are due, without waiting.
	Poll func()

	submitted uint64
	finished  atomic.Uint64
}

// Submitted returns the fence of the batch just submitted, whose completion
// callback is to call Finished.
func (q *Queue) Submitted() driver.Fence {
	q.submitted++
	return fence{q, q.submitted}
}

// Finished counts a batch as done. Batches finish in order.
func (q *Queue) Finished() { q.finished.Add(1) }

// Drain waits for every batch, and reports whether the device can be released.
// A lost one cannot, since the library polls it first, and aborts if that fails.
func (q *Queue) Drain() bool {
	last := fence{q, q.submitted}
	for start := time.Now(); ; last.Pause(context.Background(), time.Since(start)) {
		if done, err := last.Done(); done || err != nil {
			return err == nil
		}
	}
}

type fence struct {
	queue *Queue
	index uint64
}

func (f fence) Done() (bool, error) {
	q := f.queue
	if q.finished.Load() < f.index && q.Lost() == nil {
		q.Poll()
	}
	return q.finished.Load() >= f.index, q.Lost()
}

const (
	// spin is how long a wait stays awake: about the cost of the shortest sleep.
	spin = 50 * time.Microsecond

	// A sleep lasts 1/oversleep of the wait so far, which bounds the time lost,
	// and at most maxSleep, which bounds the delay of a cancellation.
	oversleep = 32
	maxSleep  = time.Millisecond
)

func (fence) Pause(_ context.Context, waited time.Duration) {
	if waited < spin {
		runtime.Gosched()
		return
	}
	sleep(min(waited/oversleep, maxSleep))
}
