package engine

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
)

// maxPreparing bounds the kernels of one program that are being prepared at once.
// It is no count of cores: a browser compiles shaders on threads that Go cannot see.
const maxPreparing = 16

// prepareAll returns a kernel for each step, each to be released. The distinct
// ones are prepared side by side.
func (d *Device) prepareAll(ctx context.Context, steps []*step) ([]*kernel, error) {
	if err := d.enter(ctx); err != nil {
		return nil, err
	}
	defer d.leave()
	var distinct []*step
	which, seen := make([]int, len(steps)), map[opKey]int{}
	for i, s := range steps {
		key := s.key()
		j, ok := seen[key]
		if !ok {
			j, distinct = len(distinct), append(distinct, s)
			seen[key] = j
		}
		which[i] = j
	}
	prepared, err := d.prepareConcurrently(ctx, distinct)
	defer d.releaseKernels(prepared...)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	kernels := make([]*kernel, len(steps))
	for i, j := range which {
		kernels[i] = prepared[j]
		kernels[i].refs++
	}
	return kernels, nil
}

// prepareConcurrently returns a kernel for each step. After an error it starts no
// more, and leaves theirs nil.
func (d *Device) prepareConcurrently(ctx context.Context, steps []*step) ([]*kernel, error) {
	kernels, errs := make([]*kernel, len(steps)), make([]error, len(steps))
	var next atomic.Int64
	var failed atomic.Bool
	var workers sync.WaitGroup
	for range min(len(steps), maxPreparing) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(steps) && !failed.Load(); i = int(next.Add(1)) - 1 {
				if errs[i] = ctx.Err(); errs[i] == nil {
					kernels[i], errs[i] = d.kernel(ctx, steps[i])
				}
				if errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	return kernels, cmp.Or(errs...)
}
