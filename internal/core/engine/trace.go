package engine

import (
	"context"
	"sync/atomic"

	"github.com/weftgpu/weft/internal/core/backend"
)

// A trace is the record of one call of a function on placeholders. Until it is
// finished, its slices and maps are guarded by the device's mutex.
type trace struct {
	device    *Device
	signature string // of its inputs
	steps     []*step
	inputs    []*storage // a placeholder for each input; nil for a constant
	variables []*variable
	guards    []guard
	finished  bool

	captured map[*storage]struct{} // real storages that steps use, each with a reference
	outside  map[*lease]struct{}   // of the real tensors that ops were given

	identified map[*storage]bool // those that [Scope.DependOnIdentity] was given

	planner  backend.Planner    // if set, it says which ops the backend will decline
	accepted map[opKey]struct{} // ops that the backend is known not to decline

	refusal   atomic.Pointer[error] // set if the function needs a placeholder's values
	abandoned atomic.Bool           // a write was left out, so the function has to run eagerly
}

// A placeholder marks a storage that has no memory, and stands for some in each
// run of a trace.
type placeholder struct {
	trace *trace
	input bool

	// reinterpreted is set if steps view the storage as different dtypes.
	reinterpreted bool

	// slot is where a run keeps the real storage. An input's is its position.
	slot int
}

// noSlot is the slot of a placeholder until memory is planned.
const noSlot = -1

func newTrace(d *Device) *trace {
	return &trace{
		device: d, captured: map[*storage]struct{}{}, outside: map[*lease]struct{}{},
		identified: map[*storage]bool{}, accepted: map[opKey]struct{}{},
	}
}

// standIns returns the tensors that the traced function is given for inputs.
func (t *trace) standIns(inputs []*Tensor) []*Tensor {
	t.signature, t.inputs = string(appendSignature(nil, inputs)), make([]*storage, len(inputs))
	standIns := make([]*Tensor, len(inputs))
	for i, input := range inputs {
		st := &storage{size: input.view.Len() * input.DType().Size(), placeholder: &placeholder{trace: t, input: true, slot: i}, refs: 1}
		c := input.constant()
		if c == nil {
			t.inputs[i], standIns[i] = st, t.device.own(denseLike(input), st)
			continue
		}
		st.constant = &constant{c.value, t.addVariable(&variable{input: i})}
		if input.lease == nil {
			standIns[i] = t.device.scalar(input.view, *st.constant)
		} else {
			standIns[i] = t.device.own(input.view, st)
		}
	}
	return standIns
}

// noteOutside notes that an op was given a real tensor. If that is a constant, its
// value goes into the steps, and so they serve only until it is written. The
// caller holds the device's mutex.
func (t *trace) noteOutside(l *lease) {
	if _, known := t.outside[l]; known {
		return
	}
	t.outside[l] = struct{}{}
	if st := l.storage; st.constant != nil {
		t.guards = append(t.guards, func([]float64) bool {
			t.device.mu.Lock()
			defer t.device.mu.Unlock()
			return st.constant != nil && st.err == nil
		})
	}
}

// DependOnIdentity notes that the work of s depends on which tensors share t's elements,
// as a gradient for t does. A trace cannot see that in its inputs, so a program runs
// eagerly when one of them aliases t, or when t is one and is broadcast.
func (s *Scope) DependOnIdentity(t *Tensor) {
	if s.trace == nil || t.lease == nil || !t.lease.storage.external() {
		return
	}
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	s.trace.identified[t.lease.storage] = true
}

// Tracing reports whether s records its ops for a compiled program, and so has no values to read.
func (s *Scope) Tracing() bool { return s.trace != nil }

// RefuseTrace returns nil unless s is tracing. It then fails the trace, for an op that
// cannot be compiled, with an error that gives the reason.
func (s *Scope) RefuseTrace(reason string) error {
	if s.trace == nil {
		return nil
	}
	err := Errorf(ErrArgument, "%s cannot be compiled: %s", s.op, reason)
	s.trace.refusal.CompareAndSwap(nil, &err)
	return err
}

// record appends a step. The caller has entered the device.
func (t *trace) record(ctx context.Context, s *step) error {
	if s.kind.Traits().Decomposes {
		if err := t.checkAccepted(ctx, s); err != nil {
			return err
		}
	}
	t.device.mu.Lock()
	defer t.device.mu.Unlock()
	for st := range s.storages {
		if _, known := t.captured[*st]; known || (*st).placeholder != nil {
			continue
		}
		if (*st).refs == 0 {
			return ErrReleased
		}
		(*st).refs++
		t.captured[*st] = struct{}{}
	}
	t.steps = append(t.steps, s)
	return nil
}

// checkAccepted returns ErrDecompose if the backend declines a step, which its op
// must hear now, to record the decomposition instead.
func (t *trace) checkAccepted(ctx context.Context, s *step) error {
	d, key := t.device, s.key()
	d.mu.Lock()
	_, known := t.accepted[key]
	d.mu.Unlock()
	if known {
		return nil
	}
	if t.planner == nil {
		if err := d.probe(ctx, s); err != nil {
			return err
		}
	} else if t.planner.Declines(d.tunedOp(s)) {
		return backend.ErrDecompose
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	t.accepted[key] = struct{}{}
	return nil
}

// finish ends the changes to t's variables and guards.
func (t *trace) finish() {
	t.device.mu.Lock()
	defer t.device.mu.Unlock()
	t.finished = true
}

// failDestinations fails the inputs and captured tensors that t writes, after a
// run that could not write them.
func (t *trace) failDestinations(s *Scope, inputs []*Tensor, err error) {
	for _, step := range t.steps {
		for _, out := range step.out {
			switch p := out.storage.placeholder; {
			case p == nil:
				s.failDestination(t.device.own(&out.Operand, out.storage), err)
			case p.input:
				s.failDestination(inputs[p.slot], err)
			}
		}
	}
}

// discard drops the references to the captured storages.
func (t *trace) discard() {
	for st := range t.captured {
		t.device.drop(st)
	}
}

// external reports whether a storage of a trace outlives a run without being one
// of its results: it is an input, or is captured.
func (st *storage) external() bool { return st.placeholder == nil || st.placeholder.input }
