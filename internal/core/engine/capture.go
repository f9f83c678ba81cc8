package engine

import (
	"slices"
	"sync"
)

// captures are the tensors from outside that a program's function has used, such
// as weights. The program keeps their memory until it is closed, and the
// function may use them even after their owners have released them. Without that,
// a run would succeed or fail by whether its shapes happened to be recorded.
type captures struct {
	mu     sync.Mutex // may be taken under a device's mutex
	leases map[*lease]*Device
	closed bool
}

// add takes a reference to each tensor that a finished trace used, if its owner
// still has it. That leaves out those that the function made and released itself.
func (c *captures) add(t *trace) {
	t.device.mu.Lock()
	defer t.device.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.leases == nil {
		c.leases = map[*lease]*Device{}
	}
	for l := range t.outside {
		if !c.closed && !l.released && c.leases[l] == nil {
			c.leases[l] = t.device
			l.storage.refs++
		}
	}
}

func (c *captures) has(l *lease) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leases[l] != nil
}

// close drops all references.
func (c *captures) close() {
	c.mu.Lock()
	leases := c.leases
	c.leases, c.closed = nil, true
	c.mu.Unlock()
	for l, d := range leases {
		d.drop(l.storage)
	}
}

// isReleased reports whether l has ended for the ops of s. The caller holds the
// mutex of l's device.
func (s *Scope) isReleased(l *lease) bool {
	return l.released && !slices.ContainsFunc(s.programs, func(p *Program) bool { return p.captures.has(l) })
}
