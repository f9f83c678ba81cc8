package engine

import "slices"

// A temporary is a tensor that an op in progress has made. It is released when
// the op ends, unless it is one of the op's results.

// temporary makes t, a new owner, a temporary of the op in progress.
func (s *Scope) temporary(t *Tensor) *Tensor {
	s.temporaries = append(s.temporaries, t.lease)
	t.lease.temporary = len(s.temporaries)
	return t
}

// endOp releases the temporaries made since mark, and hands the op's results to
// the enclosing op, or else to the scope.
func (s *Scope) endOp(mark int, results []*Tensor) {
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	for i, t := range results {
		if t.lease != nil {
			results[i] = s.claim(t, mark)
		}
	}
	s.releaseTemporaries(mark)
	for _, t := range results {
		switch {
		case t.lease == nil:
		case s.depth == 0:
			t.lease.giveTo(s)
		default:
			s.temporary(t)
		}
	}
}

// claim returns an owner of what t views that is no temporary. That is t itself
// if the op that began at mark made it. The caller holds the device's mutex.
func (s *Scope) claim(t *Tensor, mark int) *Tensor {
	i := t.lease.temporary - 1
	if !t.owner || i < mark || i >= len(s.temporaries) || s.temporaries[i] != t.lease {
		return t.retain()
	}
	s.temporaries[i], t.lease.temporary = nil, 0
	return t
}

// releaseTemporaries releases those made since mark and not claimed, newest
// first. The caller holds the device's mutex.
func (s *Scope) releaseTemporaries(mark int) {
	for i, l := range slices.Backward(s.temporaries[mark:]) {
		if l != nil {
			s.device.release(l)
			s.temporaries[mark+i] = nil
		}
	}
	s.temporaries = s.temporaries[:mark]
}
