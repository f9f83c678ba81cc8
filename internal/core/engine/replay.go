package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/weftgpu/weft/internal/core/ir"
)

// A recording is an optimised trace with its kernels, ready to replay.
type recording struct {
	*trace
	kernels []*kernel // one for each step
	results []operand
	slots   map[*storage]int // numbers the placeholders
	dying   [][]int          // for each step, the slots that no later step uses
	written map[*storage]bool
	users   atomic.Int32
}

// newRecording takes over a finished trace.
func newRecording(ctx context.Context, t *trace, results []operand) (*recording, error) {
	storages := make([]*storage, len(results))
	for i := range results {
		storages[i] = results[i].storage
	}
	optimize(t, storages)
	for i := range results {
		results[i].storage = storages[i]
	}
	r := &recording{trace: t, results: results, slots: map[*storage]int{}, written: map[*storage]bool{}}
	r.users.Store(1)
	r.planMemory(storages)
	if err := r.prepare(ctx); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// planMemory finds the last use of each temporary, after which its block goes
// back to the pool for the next step to take.
func (r *recording) planMemory(results []*storage) {
	for _, st := range slices.Concat(r.inputs, results) {
		if st != nil {
			r.slots[st] = len(r.slots)
		}
	}
	r.dying = make([][]int, len(r.steps))
	for i, s := range slices.Backward(r.steps) {
		for st := range s.storages {
			if _, seen := r.slots[*st]; !seen && (*st).trace != nil {
				r.dying[i] = append(r.dying[i], len(r.slots))
				r.slots[*st] = len(r.slots)
			}
		}
		for _, out := range s.out {
			if r.external(out.storage) {
				r.written[out.storage] = true
			}
		}
	}
}

func (r *recording) prepare(ctx context.Context) error {
	if err := r.device.enter(ctx); err != nil {
		return err
	}
	defer r.device.leave()
	for _, s := range r.steps {
		k, err := r.device.kernel(ctx, s)
		if err != nil {
			return err
		}
		r.kernels = append(r.kernels, k)
	}
	return nil
}

// release drops one user, and with the last all that r holds.
func (r *recording) release() {
	if r.users.Add(-1) > 0 {
		return
	}
	r.discard()
	if r.device.enter(context.Background()) != nil {
		return
	}
	defer r.device.leave()
	for _, k := range r.kernels {
		r.device.releaseKernel(k)
	}
}

// fits reports whether r's order of steps is right for these inputs. It took
// its inputs and captured tensors to be apart, which matters once it writes one.
func (r *recording) fits(inputs []*Tensor) bool {
	for i, a := range inputs {
		if a.lease == nil {
			continue
		}
		st, writes := a.lease.storage, r.written[r.inputs[i]]
		if _, captured := r.captured[st]; captured && (writes || r.written[st]) {
			return false
		}
		for j, b := range inputs {
			if writes && (a.writable() != nil || j != i && b.lease != nil && b.lease.storage == st) {
				return false
			}
		}
	}
	return true
}

// replay runs r within a frame of s, and fills in results. A step that fails
// takes only its dependents with it, as it would have eagerly.
func (r *recording) replay(s *Scope, inputs, results []*Tensor) error {
	d := r.device
	bound := make([]*storage, len(r.slots))
	dense := slices.Clone(inputs)
	for i, t := range inputs {
		if t.constant {
			continue
		}
		if t.view.Offset != 0 || !t.view.IsDense() {
			dense[i] = s.Copy(t)
		}
		if err := dense[i].failure(); err != nil {
			return err
		}
		bound[r.slots[r.inputs[i]]] = dense[i].lease.storage
	}

	var current step
	for i, recorded := range r.steps {
		r.bind(&current, recorded, bound)
		r.execute(s, r.kernels[i], &current)
		for _, slot := range r.dying[i] {
			d.drop(bound[slot])
		}
	}

	for i, result := range r.results {
		view := ir.Operand{Layout: result.Layout, DType: result.DType}
		results[i] = s.temporary(d.own(view, r.storage(result.storage, bound)))
	}
	for i, t := range inputs {
		if dense[i] != t && r.written[r.inputs[i]] {
			if err := s.Submit(copyCall(t, dense[i])); err != nil {
				return err
			}
		}
	}
	return nil
}

// bind makes current a copy of recorded that has this run's storages.
func (r *recording) bind(current, recorded *step, bound []*storage) {
	for st := range current.assign(recorded).storages {
		*st = r.storage(*st, bound)
	}
}

// storage returns what stands for st in a run, allocating it at first use. If
// there is no memory it returns a failed storage.
func (r *recording) storage(st *storage, bound []*storage) *storage {
	if st.trace == nil {
		return st
	}
	slot := r.slots[st]
	if bound[slot] == nil {
		var err error
		if bound[slot], err = r.device.newStorage(st.size); err != nil {
			bound[slot] = &storage{size: st.size, refs: 1, err: Blame("Run", err)}
		}
	}
	return bound[slot]
}

func (r *recording) execute(s *Scope, k *kernel, current *step) {
	d := r.device
	err := s.ctx.Err()
	if err == nil {
		err = d.execute(s.ctx, k, current)
	}
	if err == nil {
		return
	}
	err = blameOnce("Run", err)
	s.record(err)
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, out := range current.out {
		out.storage.err = err
	}
}
