package ops

import (
	"context"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// A Scope runs ops on one device and owns their results, until it is closed.
// It belongs to one goroutine; each of its children may belong to another.
type Scope engine.Scope

// NewScope returns a scope on dev. Once ctx ends its ops fail, and any that is
// waiting for the device returns.
func NewScope(ctx context.Context, dev *tensor.Device) *Scope {
	return (*Scope)(engine.NewScope(ctx, (*engine.Device)(dev)))
}

// Child returns a scope for shorter-lived tensors, such as those of one turn
// of a loop. Closing s closes it too.
func (s *Scope) Child() *Scope { return (*Scope)(s.core().Child()) }

// Device returns the device that s runs ops on.
func (s *Scope) Device() *tensor.Device { return (*tensor.Device)(s.core().Device()) }

// Keep lets t outlive s. It returns an owner of t's elements that belongs to
// the parent scope or, from an outermost scope, to the caller, who releases it.
// Nothing is copied: if t is a view, or not s's own, the result aliases it.
func (s *Scope) Keep(t *tensor.Tensor) *tensor.Tensor { return public(s.core().Keep(core(t))) }

// Err returns the first failure of an op in s or its children, or nil. Errors
// that only the device can find come out of reading the tensors concerned.
func (s *Scope) Err() error { return s.core().Err() }

// Close releases all that s owns. It may be repeated.
func (s *Scope) Close() { s.core().Close() }
