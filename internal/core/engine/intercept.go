package engine

import (
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/tuning"
)

// An Interceptor sees each call of Submit just before it runs, and returns the
// algorithm to run it with: c.Algorithm to change nothing. It must not keep the call.
type Interceptor func(c Call) (algorithm string)

// Intercept returns a child of s whose calls, and those of its own children,
// go through f. Compiled programs run eagerly in it, so that f sees their calls.
func (s *Scope) Intercept(f Interceptor) *Scope {
	child := s.Child()
	child.intercept = f
	return child
}

// Op returns the call as a backend would see it. Its tensors must not have failed.
func (c Call) Op() *ir.Op {
	var s step
	_ = s.bind(&c) // fails only for a failed tensor
	return s.op()
}

// Problem returns the name under which a tuning cache knows the call, or "" if
// its kind is not tuned.
func (c Call) Problem() string { return tuning.Problem(c.Op()) }

// IsIota reports whether t's values are its own positions, held in no memory.
func (t *Tensor) IsIota() bool { return t.orZero().view.Iota }
