package engine

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A Tensor is a view of a storage, a Scalar, an iota, or a failure. It never
// changes once made. Its fields stay unexported, since package tensor defines
// its public type from this one.
type Tensor struct {
	device *Device
	view   *ir.Operand // never changed, so tensors may share one
	lease  *lease      // nil unless there is a storage
	owner  bool        // the lease is its own, not borrowed
	scalar *constant   // nil unless it is a constant with no storage

	err    error
	viewed *Tensor // what a failed view was to be a view of
}

var (
	noView     = new(ir.Operand) // of failed tensors
	scalarView = &ir.Operand{DType: dtype.F32}
)

// A lease is one owner's reference to a storage.
type lease struct {
	storage   *storage
	temporary int // its place in Scope.temporaries, counted from 1, or 0

	// Guarded by the device's mutex.
	released bool
	scope    *Scope // which will release it, if any
	slot     int    // its place in scope.leases
}

// Failed returns a tensor that stands for an error.
func Failed(err error) *Tensor { return &Tensor{view: noView, err: err} }

// Iota returns an input for an expression whose elements are their own
// positions under l. The dtype is I32 or U32.
func (d *Device) Iota(dt dtype.DType, l layout.Layout) *Tensor {
	return &Tensor{device: d, view: &ir.Operand{Layout: l, DType: dt, Iota: true}}
}

// own returns a tensor that takes over one reference to st.
func (d *Device) own(view *ir.Operand, st *storage) *Tensor {
	return &Tensor{device: d, view: view, lease: &lease{storage: st}, owner: true}
}

var zeroTensor = Tensor{view: noView}

// orZero makes the accessors safe on a nil or zero tensor.
func (t *Tensor) orZero() *Tensor {
	if t == nil || t.view == nil {
		return &zeroTensor
	}
	return t
}

// Device returns t's device, or nil if t failed before it had one.
func (t *Tensor) Device() *Device { return t.orZero().device }

// Layout returns t's layout, which must not be changed.
func (t *Tensor) Layout() *layout.Layout { return &t.orZero().view.Layout }

// DType returns t's element type.
func (t *Tensor) DType() dtype.DType { return t.orZero().view.DType }

// Traced reports whether t stands for values that only a run of a program has.
func (t *Tensor) Traced() bool {
	t = t.orZero()
	if c := t.constant(); c != nil && c.variable.isOpen() {
		return true
	}
	return t.lease != nil && t.lease.storage.placeholder != nil
}

// Signature returns t's dtype and shape, as in "f32[2 3]".
func (t *Tensor) Signature() string { return fmt.Sprintf("%v%v", t.DType(), t.Layout().Shape()) }

// As returns a view of t's storage under another layout.
func (t *Tensor) As(l layout.Layout) *Tensor {
	if t.failure() != nil {
		return &Tensor{view: noView, err: t.failure(), viewed: t.orZero().viewed}
	}
	v := &struct { // one allocation in place of two
		Tensor
		own ir.Operand
	}{*t, *t.view}
	v.own.Layout, v.view, v.owner = l, &v.own, false
	return &v.Tensor
}

// Reinterpret is As with another dtype too. Unless that is its own, t must be a temporary
// that is stored, and that has not yet been read.
func (t *Tensor) Reinterpret(dt dtype.DType, l layout.Layout) *Tensor {
	v := t.As(l)
	if v.failure() != nil || dt == t.DType() {
		return v
	}
	if p := t.lease.storage.placeholder; p != nil {
		p.reinterpreted = true
	}
	v.view.DType = dt
	return v
}

// Derive is As for the public view called op, whose layout may have failed.
func (t *Tensor) Derive(op string, l layout.Layout, err error) *Tensor {
	if t.failure() == nil && err != nil {
		return &Tensor{view: noView, err: Blame(op, err), viewed: t}
	}
	return t.As(l)
}

// failure returns the error that t was made with.
func (t *Tensor) failure() error {
	switch {
	case t != nil && t.err != nil:
		return t.err
	case t == nil || t.device == nil:
		return errNilTensor
	default:
		return nil
	}
}

// firstFailure returns the first error that one of some tensors was made with.
func firstFailure(tensors []*Tensor) error {
	for _, t := range tensors {
		if err := t.failure(); err != nil {
			return err
		}
	}
	return nil
}

// Err returns why t cannot be read, as far as is known without waiting.
func (t *Tensor) Err() error {
	if err := t.failure(); err != nil {
		return err
	}
	t.device.mu.Lock()
	defer t.device.mu.Unlock()
	if err := t.gone(); err != nil || t.lease == nil {
		return err
	}
	return t.lease.storage.failure()
}

// gone reports that t's memory was given up. The caller holds the device's mutex.
func (t *Tensor) gone() error {
	switch {
	case t.device.closed:
		return errDeviceClosed
	case t.lease != nil && t.lease.released:
		return ErrReleased
	default:
		return nil
	}
}

// Release ends t's lease, if it has one of its own.
func (t *Tensor) Release() {
	if t == nil || !t.owner {
		return
	}
	t.device.mu.Lock()
	defer t.device.mu.Unlock()
	t.device.release(t.lease)
}

// release ends a lease, once. The caller holds d.mu.
func (d *Device) release(l *lease) {
	if !l.released {
		l.released = true
		l.giveTo(nil)
		d.unref(l.storage)
	}
}

// retain returns a new owner of what t views. The caller holds the device's mutex.
func (t *Tensor) retain() *Tensor {
	t.lease.storage.refs++
	return t.device.own(t.view, t.lease.storage)
}

// writable reports why t cannot be a destination, whatever it now holds.
func (t *Tensor) writable() error {
	switch {
	case t.lease == nil:
		return Errorf(ErrArgument, "a Scalar cannot be written to")
	case t.view.IsBroadcast() && t.view.Len() > 0:
		return layout.Errorf("the destination %v is broadcast", t.view.Shape())
	default:
		return nil
	}
}

// stored reports whether t's values are in a storage's block or, in a trace, will be.
func (t *Tensor) stored() bool { return t.lease != nil && t.lease.storage.constant == nil }

func (t *Tensor) operand() operand {
	if !t.stored() {
		return operand{Operand: *t.view}
	}
	return operand{*t.view, t.lease.storage}
}

// denseLike returns the row-major view of a new tensor of t's dtype and shape.
func denseLike(t *Tensor) *ir.Operand {
	return &ir.Operand{Layout: layout.Dense(t.view.Shape()...), DType: t.DType()}
}

// Aliases reports whether t and other are views of one storage.
func (t *Tensor) Aliases(other *Tensor) bool {
	return t.lease != nil && other.lease != nil && t.lease.storage == other.lease.storage
}
