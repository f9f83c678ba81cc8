package engine

import (
	"cmp"
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A Tensor is a view of a storage, a constant, an iota, or a failure. It never
// changes once made. Its fields stay unexported, since package tensor defines
// its public type from this one.
type Tensor struct {
	device *Device
	view   ir.Operand
	lease  *lease // nil unless there is a storage
	owner  bool   // the lease is its own, not borrowed

	constant bool
	value    float64

	err    error
	viewed *Tensor // what a failed view was to be a view of
}

// A lease is one owner's reference to a storage. All but storage is guarded by
// the device's mutex.
type lease struct {
	storage  *storage
	released bool
	scope    *Scope // which will release it, if any
	slot     int    // its place in scope.leases
}

// Failed returns a tensor that stands for an error.
func Failed(err error) *Tensor { return &Tensor{err: err} }

// Constant returns a rank-0 F32 tensor that keeps v exactly, and needs no
// memory unless it is used as an operand.
func (d *Device) Constant(v float64) *Tensor {
	return &Tensor{device: d, view: ir.Operand{DType: dtype.F32}, constant: true, value: v}
}

// Iota returns an input for an expression whose elements are their own
// positions under l. The dtype is I32 or U32.
func (d *Device) Iota(dt dtype.DType, l layout.Layout) *Tensor {
	return &Tensor{device: d, view: ir.Operand{Layout: l, DType: dt, Iota: true}}
}

// own returns a tensor that takes over one reference to st.
func (d *Device) own(view ir.Operand, st *storage) *Tensor {
	return &Tensor{device: d, view: view, lease: &lease{storage: st}, owner: true}
}

var none Tensor

func (t *Tensor) orNone() *Tensor {
	if t == nil {
		return &none
	}
	return t
}

// Device returns t's device, or nil if t failed before it had one.
func (t *Tensor) Device() *Device { return t.orNone().device }

// Layout returns t's layout, which must not be changed.
func (t *Tensor) Layout() *layout.Layout { return &t.orNone().view.Layout }

// DType returns t's element type.
func (t *Tensor) DType() dtype.DType { return t.orNone().view.DType }

// Constant returns the value of a tensor made by [Device.Constant].
func (t *Tensor) Constant() (v float64, ok bool) { return t.orNone().value, t.orNone().constant }

// Traced reports whether t stands for values that only a run of a program has.
func (t *Tensor) Traced() bool {
	l := t.orNone().lease
	return l != nil && l.storage.trace != nil
}

// Signature returns t's dtype and shape, as in "f32[2 3]".
func (t *Tensor) Signature() string { return fmt.Sprintf("%v%v", t.DType(), t.Layout().Shape()) }

// As returns a view of t's storage under another layout.
func (t *Tensor) As(l layout.Layout) *Tensor {
	if t.failure() != nil {
		return &Tensor{err: t.failure(), viewed: t.orNone().viewed}
	}
	v := *t
	v.view.Layout, v.owner = l, false
	return &v
}

// Derive is As for the public view called op, whose layout may have failed.
func (t *Tensor) Derive(op string, l layout.Layout, err error) *Tensor {
	if t.failure() == nil && err != nil {
		return &Tensor{err: Blame(op, err), viewed: t}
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
		l.moveTo(nil)
		d.unref(l.storage)
	}
}

// retain returns a new owner of what t views. The caller holds the device's mutex.
func (t *Tensor) retain() *Tensor {
	t.lease.storage.refs++
	return t.device.own(t.view, t.lease.storage)
}

// fail records that a write to t did not happen, and returns err. If t is a
// failed view, the stale numbers are in the tensor that it was taken from.
func (t *Tensor) fail(err error) error {
	t = cmp.Or(t.orNone().viewed, t)
	if t.failure() != nil || t.lease == nil {
		return err
	}
	t.device.mu.Lock()
	defer t.device.mu.Unlock()
	if !t.lease.released {
		t.lease.storage.err = err
	}
	return err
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

func (t *Tensor) operand() operand {
	if t.lease == nil {
		return operand{Operand: t.view}
	}
	return operand{t.view, t.lease.storage}
}

// Aliases reports whether t and other are views of one storage.
func (t *Tensor) Aliases(other *Tensor) bool {
	return t.lease != nil && other.lease != nil && t.lease.storage == other.lease.storage
}
