// Package parallel spreads loops over threads.
//
// The caller always works on its own loop, and helpers join it while tasks are
// left. So a loop finishes even if no helper ever comes, which makes concurrent
// and nested loops safe. A helper that runs out of work spins for a moment, to
// catch the next small op without a trip through the kernel, and then exits: an
// idle Pool holds no goroutine and needs no closing.
package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Pool runs loops on a bounded number of threads. It is safe for concurrent
// use. A nil *Pool runs everything on the caller's goroutine.
type Pool struct {
	limit int          // as given to New
	procs atomic.Int32 // GOMAXPROCS, as last seen
	start func()       // p.help, bound once so that starting a helper allocates nothing

	callerCore atomic.Int32 // where the latest loop's caller ran

	mu      sync.Mutex
	open    []*loop      // the loops that helpers may join, oldest first
	seats   atomic.Int32 // free seats in all of them; written under mu
	helpers atomic.Int32 // helpers alive; written under mu
}

// New returns a pool whose loops use at most that many threads, the caller's
// included. With threads ≤ 0 it follows GOMAXPROCS.
func New(threads int) *Pool {
	p := &Pool{limit: threads}
	p.start = p.help
	p.procs.Store(int32(runtime.GOMAXPROCS(0)))
	return p
}

// Threads returns the most threads that a loop would use now.
func (p *Pool) Threads() int {
	switch {
	case p == nil:
		return 1
	case p.limit > 0:
		return p.limit
	case p.helpers.Load() == 0:
		// Asking takes the scheduler's lock, so a busy pool does not.
		p.procs.Store(int32(runtime.GOMAXPROCS(0)))
	}
	return int(p.procs.Load())
}

// A Job is the body of a loop.
type Job interface {
	// Do runs one task. Calls that overlap in time have different workers, so
	// worker can index scratch memory.
	Do(worker, task int)
}

// Func makes a Job of a function.
type Func func(worker, task int)

// Do implements Job.
func (f Func) Do(worker, task int) { f(worker, task) }

// Run does each task in [0, tasks), starting them in order, and returns when
// all are done. Workers are numbered from 0, and there are at most as many as
// the least of workers, tasks and Threads. Run allocates nothing.
func (p *Pool) Run(workers, tasks int, job Job) {
	if workers = min(workers, tasks); workers > 1 {
		workers = min(workers, p.Threads())
	}
	if workers <= 1 {
		for task := range tasks {
			job.Do(0, task)
		}
		return
	}
	l := newLoop(job, workers, tasks)
	p.offer(l)
	l.work(0)
	l.finish(p.withdraw(l))
}

// offer opens l to helpers, and starts those that are missing.
func (p *Pool) offer(l *loop) {
	p.mu.Lock()
	p.open = append(p.open, l)
	wanted := p.seats.Add(int32(l.workers - 1))
	for _, other := range p.open {
		wanted += int32(other.seated - 1)
	}
	missing := max(0, min(wanted, int32(max(p.limit, int(p.procs.Load()))-1))-p.helpers.Load())
	p.helpers.Add(missing)
	p.mu.Unlock()

	p.callerCore.Store(currentCore())
	for range missing {
		go p.start()
	}
	if missing > 0 {
		// The scheduler reserves the newest goroutine for this thread, and sleeps
		// before it lets another steal it. This one takes that place.
		go func() {}()
	}
}

// withdraw closes l to helpers, and returns how many have joined it.
func (p *Pool) withdraw(l *loop) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.open, l)
	p.open = slices.Delete(p.open, i, i+1)
	p.seats.Add(int32(l.seated - l.workers))
	return l.seated - 1
}

const (
	noCore = -1

	// moveInterval keeps a helper from hopping about when threads outnumber cores.
	moveInterval = 10 * time.Millisecond
)

// help is the life of a helper.
//
// Linux often wakes a thread on its waker's core, above all in a virtual machine, and
// can leave the two there for long while another core idles. A helper that finds
// itself so moves away. It does that between loops, when no caller waits for it.
func (p *Pool) help() {
	var moved time.Time
	for {
		if core := p.callerCore.Load(); core != noCore && core == currentCore() && time.Since(moved) > moveInterval {
			leaveCore(core)
			moved = time.Now()
		}
		offered := spin(func() bool { return p.seats.Load() > 0 && p.mu.TryLock() })
		if !offered {
			p.mu.Lock()
		}
		l, worker := p.seat()
		if l == nil && !offered {
			p.helpers.Add(-1)
			p.mu.Unlock()
			return
		}
		p.mu.Unlock()
		if l != nil {
			l.work(worker)
			l.leave()
		}
	}
}

// seat takes a free seat in the oldest loop that has one. The caller holds mu.
func (p *Pool) seat() (l *loop, worker int) {
	for _, l := range p.open {
		if l.seated < l.workers {
			l.seated++
			p.seats.Add(-1)
			return l, l.seated - 1
		}
	}
	return nil, 0
}
