package engine

// enter admits an op, and keeps the device open until the matching leave. Its
// error is that of the first operand that has one, or else says why s cannot run
// the op. A destination may have failed already, since a write can mend it: such
// errors are returned as earlier.
func (s *Scope) enter(operands, dsts []*Tensor) (earlier []error, err error) {
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	if err := s.admitOperands(operands); err != nil {
		return nil, err
	}
	for _, t := range dsts {
		if err := s.admit(t); err != nil {
			return nil, err
		}
		if err := t.writable(); err != nil {
			return nil, err
		}
		if err := t.lease.storage.failure(); err != nil {
			earlier = append(earlier, err)
		}
	}
	if err := s.usable(); err != nil {
		return nil, err
	}
	s.device.calls++
	return earlier, nil
}

// usable reports why s runs no ops. The caller holds the device's mutex.
func (s *Scope) usable() error {
	switch {
	case s.device.closed:
		return errDeviceClosed
	case s.refusal != nil:
		return s.refusal
	default:
		return s.ctx.Err()
	}
}

// admitOperands reports why s cannot read some tensors. The caller holds the
// device's mutex.
func (s *Scope) admitOperands(operands []*Tensor) error {
	for _, t := range operands {
		if err := s.admit(t); err != nil {
			return err
		}
		if t.lease != nil {
			if err := t.lease.storage.failure(); err != nil {
				return err
			}
		}
	}
	return nil
}

// admit reports why s cannot use t, whatever t now holds. While s is tracing, it
// notes each tensor that comes from outside. The caller holds the device's mutex.
func (s *Scope) admit(t *Tensor) error {
	switch {
	case t.failure() != nil:
		return t.failure()
	case s.refusal != nil:
		return s.refusal
	case t.device != s.device:
		return ErrWrongDevice
	case s.device.closed:
		return errDeviceClosed
	case t.lease == nil:
		return nil
	}
	placeholder := t.lease.storage.placeholder
	switch {
	case placeholder != nil && placeholder.trace != s.trace:
		return errTraced
	case s.isReleased(t.lease):
		return ErrReleased
	case placeholder == nil && s.trace != nil:
		s.trace.noteOutside(t.lease)
	}
	return nil
}
