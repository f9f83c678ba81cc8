package engine

import "cmp"

// failDestination records that a write to t failed. If t is a failed view, the
// stale numbers are in the tensor that it was taken from.
func (s *Scope) failDestination(t *Tensor, err error) {
	t = cmp.Or(t.orZero().viewed, t)
	if t.failure() != nil || t.lease == nil {
		return
	}
	t.device.mu.Lock()
	defer t.device.mu.Unlock()
	if !s.isReleased(t.lease) {
		t.lease.storage.err = err
	}
}

// Recover clears the errors of t's storage, and so makes whatever it holds
// readable. That includes late errors, whether or not they are known yet.
func Recover(t *Tensor) error {
	if err := t.failure(); err != nil {
		return err
	}
	if err := cmp.Or(t.refuseTraced(), t.clearErrors()); err != nil {
		return Blame("Recover", err, t)
	}
	return nil
}

func (t *Tensor) clearErrors() error {
	t.device.mu.Lock()
	defer t.device.mu.Unlock()
	err := t.gone()
	if err == nil && t.lease != nil {
		t.lease.storage.err, t.lease.storage.checks = nil, nil
	}
	return err
}
