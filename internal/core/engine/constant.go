package engine

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A constant is a value that the host knows, and that every element of a tensor
// has. It never changes.
//
// A Scalar is a constant and nothing else. The result of an op on constants has a
// storage too, since it may be written like any other result. That storage holds
// the constant in place of a block, until the first write materialises it.
type constant struct {
	value    float64
	variable *variable // set if the value differs between the runs of a trace
}

// Scalar returns a rank-0 F32 constant that keeps v exactly, and cannot be written.
func (d *Device) Scalar(v float64) *Tensor { return d.scalar(scalarView, constant{value: v}) }

func (d *Device) scalar(view *ir.Operand, c constant) *Tensor {
	both := &struct { // one allocation in place of two
		Tensor
		own constant
	}{own: c}
	both.Tensor = Tensor{device: d, view: view, scalar: &both.own}
	return &both.Tensor
}

// newConstant returns a temporary with a dense view, whose storage holds c.
func (s *Scope) newConstant(view *ir.Operand, c *constant) *Tensor {
	st := &storage{size: view.Len() * view.DType.Size(), refs: 1, constant: c}
	if s.trace != nil {
		st.placeholder = &placeholder{trace: s.trace, slot: noSlot}
	}
	return s.temporary(s.device.own(view, st))
}

// constant returns the constant that t holds, or nil.
func (t *Tensor) constant() *constant {
	if t.lease != nil {
		return t.lease.storage.constant
	}
	return t.scalar
}

// IsConstant reports whether the host knows t's value: t came from [Device.Scalar],
// or from [Scope.Fold] and has not been written since.
func (t *Tensor) IsConstant() bool { return t.orZero().constant() != nil }

// Value returns the value of a constant. If t is a variable of a trace, the
// recording then serves only this value: so ops pass constants on as
// [Call.Scalars] or to [Scope.Fold], and use Value for the text of an error.
func (t *Tensor) Value() float64 {
	c := t.constant()
	if c.variable != nil {
		bits := math.Float64bits(c.value)
		c.variable.require(func(v float64) bool { return math.Float64bits(v) == bits })
	}
	return c.value
}

// Fits reports whether dt can hold the value of a constant.
func (t *Tensor) Fits(dt dtype.DType) bool {
	c := t.constant()
	fits := element.Holds(dt, c.value)
	if c.variable != nil && !dt.IsFloat() { // a float takes any value
		c.variable.require(func(v float64) bool { return element.Holds(dt, v) == fits })
	}
	return fits
}

// A HostFunc computes a constant from the values of up to three others. It must
// be pure, since a program calls it again at each run.
type HostFunc func(args [3]float64) (float64, error)

// Fold returns, as a temporary of some shape, the constant that f gives for some
// constants. Its dtype is F32, or Bool for a truth value.
func (s *Scope) Fold(dt dtype.DType, shape []int, f HostFunc, operands ...*Tensor) *Tensor {
	view, err := denseView(dt, shape)
	if err != nil {
		return Failed(err)
	}
	var args [3]float64
	for i, t := range operands {
		args[i] = t.constant().value
	}
	v, err := f(args)
	if err != nil {
		return Failed(err)
	}
	return s.newConstant(view, &constant{v, deriveVariable(f, operands)})
}

// materializeThen runs a body that writes to dsts, once they are all in memory.
func (s *Scope) materializeThen(dsts []*Tensor, body func() error) error {
	for _, dst := range dsts {
		if dst.stored() {
			continue
		}
		// A trace must change nothing outside it. So this run is eager, and the next
		// trace finds the destination in memory.
		if s.trace != nil && dst.lease.storage.external() {
			s.trace.abandoned.Store(true)
			return nil
		}
		if err := s.materialize(dst); err != nil {
			return err
		}
	}
	return body()
}

// materialize makes an ordinary tensor of a destination that is a constant, by
// storing its value in memory.
func (s *Scope) materialize(dst *Tensor) error {
	st := dst.lease.storage
	whole := &ir.Operand{Layout: layout.Dense(st.size / dst.DType().Size()), DType: dst.DType()}
	value := s.device.scalar(whole, *st.constant)
	if s.trace != nil {
		st.constant = nil
		return s.Submit(copyCall(s.device.own(whole, st), value))
	}
	filled := s.Copy(value)
	if err := filled.failure(); err != nil {
		return err
	}
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	st.constant = nil
	return s.device.moveBlock(st, filled.lease.storage)
}
