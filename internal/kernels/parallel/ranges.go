package parallel

import (
	"sync"

	"github.com/weftgpu/weft/internal/core/intmath"
)

// rangesPerThread trades the cost of taking a range against the time that
// threads wait for the slowest at the end.
const rangesPerThread = 8

// For calls body on ranges that together cover [0, n) once. Each starts at a
// multiple of grain, which should be enough work to repay waking a thread: some
// tens of microseconds. With n < 2·grain the caller does it all in one call.
func (p *Pool) For(n, grain int, body func(lo, hi int)) {
	grain = max(grain, 1)
	grains, threads := n/grain, 1
	if grains > 1 {
		threads = p.Threads()
	}
	if threads == 1 {
		if n > 0 {
			body(0, n)
		}
		return
	}
	r := rangeJobs.Get().(*ranges)
	*r = ranges{n: n, step: max(1, grains/(threads*rangesPerThread)) * grain, body: body}
	p.Run(threads, intmath.CeilDiv(n, r.step), r)
	r.body = nil
	rangeJobs.Put(r)
}

// ranges is the Job of one call of For.
type ranges struct {
	n, step int
	body    func(lo, hi int)
}

var rangeJobs = sync.Pool{New: func() any { return new(ranges) }}

func (r *ranges) Do(_, task int) { r.body(task*r.step, min((task+1)*r.step, r.n)) }
