package gemm

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/weftgpu/weft/internal/kernels/parallel"
)

// Run computes independent products in one parallel pass. A nil pool keeps to
// the caller's goroutine. The only error is the context's, which leaves the
// results arbitrary. Once its scratch memory has grown, Run allocates nothing.
func Run[T Number](ctx context.Context, pool *parallel.Pool, products ...Product[T]) error {
	idle := byType[T, *sync.Pool](&idleJobs[0], &idleJobs[1], &idleJobs[2], &idleJobs[3])
	j, ok := idle.Get().(*job[T])
	if !ok {
		j = new(job[T])
	}
	j.ctx = ctx
	workers, tasks := j.prepare(pool, products)
	pool.Run(workers, tasks, j)
	for i := range j.plans {
		if p := &j.plans[i]; p.slices > 1 && ctx.Err() == nil {
			p.joinSlices(&j.workspaces[0])
		}
	}
	clear(j.plans) // so that an idle job keeps no operand alive
	j.ctx, j.plans = nil, j.plans[:0]
	idle.Put(j)
	return ctx.Err()
}

var idleJobs [4]sync.Pool // by element type

// A job is one call of Run.
type job[T Number] struct {
	ctx        context.Context
	plans      []plan[T]
	workspaces []workspace[T] // by worker
	partials   buffer[T]      // for all the plans that split K
}

// prepare plans the products, and returns how many workers and tasks they need.
func (j *job[T]) prepare(pool *parallel.Pool, products []Product[T]) (workers, tasks int) {
	work, limit, partials := 0.0, math.MaxInt, 0
	j.plans = slices.Grow(j.plans, len(products))
	for i := range products {
		j.plans = j.plans[:len(j.plans)+1]
		p := &j.plans[len(j.plans)-1]
		p.Product = products[i]
		if p.Workers > 0 {
			limit = min(limit, p.Workers)
		}
		p.choose()
		work += p.work()
		partials += p.partialsSize()
	}
	workers = 1
	if work >= 2*taskWork {
		workers = int(min(work/taskWork, float64(min(pool.Threads(), limit))))
	}
	if missing := workers - len(j.workspaces); missing > 0 {
		j.workspaces = append(j.workspaces, make([]workspace[T], missing)...)
	}
	room := j.partials.take(partials)
	for i := range j.plans {
		p := &j.plans[i]
		p.partials, room = room[:p.partialsSize()], room[p.partialsSize():]
		p.divide(workers)
		tasks += p.tasks()
	}
	return workers, tasks
}

// Do implements parallel.Job.
func (j *job[T]) Do(worker, index int) {
	for i := range j.plans {
		p := &j.plans[i]
		if index < p.tasks() {
			t := task[T]{plan: p, ctx: j.ctx, worker: worker, workspace: &j.workspaces[worker]}
			t.run(index)
			return
		}
		index -= p.tasks()
	}
}
