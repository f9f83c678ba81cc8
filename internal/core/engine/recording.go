package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weftgpu/weft/internal/core/ir"
)

// A recording is an optimised trace with its kernels, ready to replay.
type recording struct {
	*trace
	results []result
	kernels []*kernel // one for each step, each with a reference

	slots    int               // how many placeholders there are
	kept     int               // the slots below this are of inputs and results
	lastUses [][]int           // for each step, the slots that no later step uses
	written  map[*storage]bool // the inputs and captured storages that steps write

	users   atomic.Int32
	replays sync.Pool // of idle *replay, so that a run allocates next to nothing
}

// A result is a dense view of a placeholder or, if it has no storage, a constant.
type result struct {
	view    *ir.Operand
	storage *storage
	value   hostValue
}

// newRecording takes over a finished trace.
func newRecording(ctx context.Context, t *trace, results []*Tensor) (*recording, error) {
	r := &recording{trace: t, results: make([]result, len(results))}
	r.users.Store(1)
	for i, tensor := range results {
		r.results[i].view = new(*tensor.view) // a copy, or the runs' results would keep the trace alive
		if tensor.IsConstant() {
			r.results[i].value = t.hostValue(tensor)
		} else {
			r.results[i].storage = tensor.lease.storage
		}
	}
	t.steps = optimize(t.steps, r.results)
	t.device.arrange(t.steps, r.results)
	r.planMemory()
	var err error
	if r.kernels, err = t.device.prepareAll(ctx, t.steps); err != nil {
		t.discard()
		return nil, err
	}
	t.device.countPackers(t.steps, 1)
	return r, nil
}

// planMemory numbers the placeholders, and finds the last use of each temporary,
// after which its block goes back to the pool for the next step to take.
func (r *recording) planMemory() {
	r.slots = len(r.inputs)
	number := func(st *storage) (isNew bool) {
		if st == nil || st.placeholder == nil || st.placeholder.slot != noSlot {
			return false
		}
		st.placeholder.slot = r.slots
		r.slots++
		return true
	}
	for i := range r.results {
		number(r.results[i].storage)
	}
	r.kept = r.slots
	r.lastUses, r.written = make([][]int, len(r.steps)), map[*storage]bool{}
	for i, s := range slices.Backward(r.steps) {
		for st := range s.storages {
			if number(*st) {
				r.lastUses[i] = append(r.lastUses[i], (*st).placeholder.slot)
			}
		}
		for _, out := range s.out {
			if out.storage.external() {
				r.written[out.storage] = true
			}
		}
	}
}

// duplicates reports whether another recording is known to serve the same runs,
// as when two goroutines have traced at once.
func (r *recording) duplicates(other *recording) bool {
	return r.device == other.device && r.signature == other.signature && len(r.guards)+len(other.guards) == 0
}

// release drops one user, and with the last all that r holds.
func (r *recording) release() {
	if r.users.Add(-1) > 0 {
		return
	}
	r.device.countPackers(r.steps, -1)
	r.discard()
	if r.device.enter(context.Background()) != nil {
		return
	}
	defer r.device.leave()
	r.device.releaseKernels(r.kernels...)
}

// allowsAliasing reports whether r's steps are right for these inputs. It took its inputs
// and captured tensors to be apart, which matters once it writes one or depends on its identity.
func (r *recording) allowsAliasing(inputs []*Tensor) bool {
	if len(r.written)+len(r.identified) == 0 {
		return true
	}
	mustBeApart := func(st *storage) bool { return r.written[st] || r.identified[st] }
	seen := map[*storage]bool{} // the storages of the inputs so far, and whether each must be apart
	for i, t := range inputs {
		if t.IsConstant() {
			continue
		}
		st, apart := t.lease.storage, mustBeApart(r.inputs[i])
		otherApart, aliased := seen[st]
		_, captured := r.captured[st]
		if otherApart || mustBeApart(st) || apart && (aliased || captured || t.writable() != nil) {
			return false
		}
		seen[st] = apart
	}
	return true
}
