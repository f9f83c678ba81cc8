package parallel

import (
	"sync"
	"sync/atomic"
)

// A loop is one call of Run.
type loop struct {
	job            Job
	workers, tasks int
	seated         int // workers so far, the caller included; guarded by the pool's mu

	next atomic.Int64 // the first task not yet taken

	// pending counts helpers that are yet to leave. The caller adds them only
	// when it is about to sleep, so whoever brings it to 0 must wake the caller.
	pending atomic.Int32
	wake    chan struct{}
}

var loops = sync.Pool{New: func() any { return &loop{wake: make(chan struct{}, 1)} }}

func newLoop(job Job, workers, tasks int) *loop {
	l := loops.Get().(*loop)
	l.job, l.workers, l.tasks, l.seated = job, workers, tasks, 1
	l.next.Store(0)
	l.pending.Store(0)
	return l
}

// work does tasks until none is left.
func (l *loop) work(worker int) {
	for {
		task := int(l.next.Add(1)) - 1
		if task >= l.tasks {
			return
		}
		l.job.Do(worker, task)
	}
}

// leave is a helper's last use of l.
func (l *loop) leave() {
	if l.pending.Add(-1) == 0 {
		l.wake <- struct{}{}
	}
}

// finish waits for that many helpers to leave, and recycles l.
func (l *loop) finish(helpers int) {
	gone := spin(func() bool { return int(l.pending.Load()) == -helpers })
	if !gone && l.pending.Add(int32(helpers)) != 0 {
		<-l.wake
	}
	l.job = nil
	loops.Put(l)
}
