package engine

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A Recorder follows all that the ops of a scope do to memory, as the tape of a
// gradient must. It may be called from any goroutine.
type Recorder interface {
	// Submit takes the place of [Scope.Submit], and runs the call with
	// [Scope.Execute]. No tensor of the call has failed, and some output has elements.
	Submit(s *Scope, c Call) error

	// Allocated reports a result of [Scope.Empty].
	Allocated(t *Tensor)

	// Shared reports a result of [Scope.Copy] that took no call.
	Shared(dst, src *Tensor)

	// Bypassed reports an op that ran meanwhile in a scope outside the recorded one.
	// It is given flat views, which it must not use for anything but their IDs, and a
	// function that puts the op's name and line on an error.
	Bypassed(read, written []*Tensor, blame func(error) error)
}

// Recorded returns a child of s whose ops, and those of its own children, go through
// r until it is closed. Compiled programs run eagerly in it, so that r sees their calls.
func (s *Scope) Recorded(r Recorder) *Scope {
	child, d := s.Child(), s.device
	child.recorder = r
	d.mu.Lock()
	defer d.mu.Unlock()
	d.setRecorded(append(slices.Clip(d.recorded), child))
	return child
}

// Recorder returns the recorder that the ops of s go through, or nil.
func (s *Scope) Recorder() Recorder { return s.recorder }

// setRecorded replaces the list of recorded scopes. The caller holds d.mu.
func (d *Device) setRecorded(scopes []*Scope) {
	d.recorded = scopes
	d.isRecorded.Store(len(scopes) > 0)
}

// stopRecording is the part of closing s that concerns recorders. The caller holds
// the device's mutex.
func (s *Scope) stopRecording() {
	if i := slices.Index(s.device.recorded, s); i >= 0 {
		s.device.setRecorded(slices.Concat(s.device.recorded[:i], s.device.recorded[i+1:]))
	}
}

// mayBypass reports whether some recorder may have missed the op of s that has just ended.
func (s *Scope) mayBypass() bool { return s.depth == 0 && s.device.isRecorded.Load() }

// reportBypass reports an op of s to the recorder of each scope that s is not within.
// That s has a recorder of its own does not help: the other one has still missed the op.
func (s *Scope) reportBypass(op string, read, written []*Tensor) {
	s.device.mu.Lock()
	scopes := s.device.recorded
	s.device.mu.Unlock()
	for _, recorded := range scopes {
		if !s.isWithin(recorded) {
			recorded.recorder.Bypassed(wholes(read), wholes(written), BlameLater(op))
		}
	}
}

// isWithin reports whether s is outer or one of its descendants.
func (s *Scope) isWithin(outer *Scope) bool {
	for s != nil && s != outer {
		s = s.parent
	}
	return s != nil
}

func wholes(tensors []*Tensor) (views []*Tensor) {
	for _, t := range tensors {
		if t.failure() == nil && t.lease != nil {
			views = append(views, t.Whole())
		}
	}
	return views
}

// reportBypass tells recorders of the tensors that a replay has used besides its
// inputs and results.
func (r *recording) reportBypass(s *Scope, inputs, results []*Tensor) {
	read, written := slices.Clone(inputs), slices.Clone(results)
	for _, step := range r.steps {
		for _, o := range slices.Concat(step.in, step.out) {
			var t *Tensor
			switch st := o.storage; {
			case st == nil || !st.external():
				continue
			case st.placeholder != nil:
				t = inputs[st.placeholder.slot]
			default:
				t = s.device.own(&o.Operand, st)
			}
			if read = append(read, t); r.written[o.storage] {
				written = append(written, t)
			}
		}
	}
	s.reportBypass("Run", read, written)
}

// A StorageID is equal for the views of one storage. It is zero for a Scalar or an iota.
type StorageID struct{ storage *storage }

// StorageID returns the identity of t's storage.
func (t *Tensor) StorageID() StorageID {
	if t.orZero().lease == nil {
		return StorageID{}
	}
	return StorageID{t.lease.storage}
}

// Whole returns all of the storage that t views, as a vector.
func (t *Tensor) Whole() *Tensor { return t.As(layout.Dense(t.lease.storage.size / t.DType().Size())) }

// IsWhole reports whether t is all of a storage in memory, in order.
func (t *Tensor) IsWhole() bool {
	o := t.orZero().operand()
	return o.storage != nil && o.whole()
}

// AsScalar returns the present value of a constant as a Scalar of some shape, which no
// write or release can change.
func (t *Tensor) AsScalar(shape ...int) *Tensor {
	view := &ir.Operand{DType: t.DType()}
	for _, size := range shape {
		view.Push(size, 0)
	}
	return t.device.scalar(view, *t.constant())
}

// Retain returns a new owner, in s, of what t views. It may be called from any
// goroutine, on a tensor that is in use by an op.
func (s *Scope) Retain(t *Tensor) *Tensor {
	if t.orZero().lease == nil {
		return t
	}
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	t = t.retain()
	t.lease.giveTo(s)
	return t
}

// Recomputing returns a child of s for work that repeats earlier work on purpose, to
// save memory. A compiled program does not merge the two.
func (s *Scope) Recomputing() *Scope {
	child := s.Child()
	child.generation = new(generation)
	return child
}

// A generation sets the steps of a trace apart from equal ones of other generations.
// Only its address matters.
type generation struct{ _ byte }
