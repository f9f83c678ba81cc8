package engine

import (
	"context"
	"errors"

	"github.com/weftgpu/weft/internal/core/ir"
)

// A Scope owns tensors, and runs ops under one context. Its fields stay
// unexported, since package ops defines its public type from this one.
type Scope struct {
	ctx    context.Context
	device *Device
	parent *Scope
	trace  *trace // if set, ops are recorded and not run

	intercept Interceptor // nil unless the scope or an ancestor came from Intercept
	programs  []*Program  // those whose functions are running in the scope

	recorder   Recorder    // nil unless the scope or an ancestor came from Recorded
	generation *generation // likewise for Recomputing

	// Guarded by the device's mutex: releases come from any goroutine, and a
	// child may belong to another one.
	leases   []*lease
	children map[*Scope]struct{}
	refusal  error // why it runs no more ops
	err      error

	op          string   // the outermost op in progress
	depth       int      // how many ops are in progress
	temporaries []*lease // what they have made
	writes      int      // launches that may have changed a tensor other than those

	// lastView is the view of the last temporary. Ops in a row mostly have results
	// of one shape, and a view would be half of the memory that each allocates.
	lastView *ir.Operand
}

// NewScope returns an outermost scope.
func NewScope(ctx context.Context, d *Device) *Scope {
	switch {
	case !d.valid():
		return brokenScope(errNilDevice)
	case ctx == nil:
		return brokenScope(errNilContext)
	default:
		return &Scope{ctx: ctx, device: d}
	}
}

func brokenScope(err error) *Scope {
	return &Scope{ctx: context.Background(), device: new(Device), refusal: err, err: err}
}

// OrBroken returns s, or for a nil or zero Scope one in which every op fails.
func (s *Scope) OrBroken() *Scope {
	if s == nil || s.device == nil {
		return brokenScope(Errorf(ErrArgument, "scope is nil"))
	}
	return s
}

// Context returns the context that bounds the scope's waits.
func (s *Scope) Context() context.Context { return s.ctx }

// Device returns the scope's device.
func (s *Scope) Device() *Device { return s.device }

// Child returns a scope that is closed with s at the latest.
func (s *Scope) Child() *Scope {
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	child := &Scope{
		ctx: s.ctx, device: s.device, parent: s, trace: s.trace, refusal: s.refusal,
		intercept: s.intercept, programs: s.programs, recorder: s.recorder, generation: s.generation,
	}
	if s.children == nil {
		s.children = map[*Scope]struct{}{}
	}
	s.children[child] = struct{}{}
	return child
}

// Err returns the first failure of an op in s or its children.
func (s *Scope) Err() error {
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	return s.err
}

// noteError makes err the error of s and its ancestors, unless they have one.
func (s *Scope) noteError(err error) {
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	for ; s != nil && s.err == nil; s = s.parent {
		s.err = err
	}
}

// Keep returns an owner of what t views that belongs to the parent scope, or
// to no scope. That is t itself if it was s's to give.
func (s *Scope) Keep(t *Tensor) *Tensor {
	if t.failure() != nil || t.lease == nil {
		return t.As(*t.Layout())
	}
	s.device.mu.Lock()
	err := s.admit(t)
	if err == nil {
		if !t.owner || t.lease.scope != s {
			t = t.retain()
		}
		t.lease.giveTo(s.parent)
	}
	s.device.mu.Unlock()
	if err != nil {
		err = Blame("Keep", err, t)
		s.noteError(err)
		return Failed(err)
	}
	return t
}

// Close releases all that s and its children own.
func (s *Scope) Close() {
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	s.close()
}

func (s *Scope) close() {
	for child := range s.children {
		child.close()
	}
	// Newest first, so that the pool hands the blocks out again in the same
	// order, and a loop meets its cached bind groups.
	for len(s.leases) > 0 {
		s.device.release(s.leases[len(s.leases)-1])
	}
	if s.recorder != nil {
		s.stopRecording()
	}
	if s.parent != nil {
		delete(s.parent.children, s)
	}
	if !errors.Is(s.refusal, ErrArgument) {
		s.refusal = errScopeClosed
	}
}

// giveTo hands l to a scope, or to none. The caller holds the device's mutex.
func (l *lease) giveTo(to *Scope) {
	if from := l.scope; from != nil {
		last := len(from.leases) - 1
		from.leases[l.slot] = from.leases[last]
		from.leases[l.slot].slot = l.slot
		from.leases[last] = nil
		from.leases = from.leases[:last]
	}
	if l.scope = to; to != nil {
		l.slot = len(to.leases)
		to.leases = append(to.leases, l)
	}
}
