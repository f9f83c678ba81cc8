package engine

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A Call is an op on tensors. It meets its kind's contract in package ir,
// except that inputs may be constants or overlap outputs, and that a call whose
// outputs are all empty does nothing.
type Call struct {
	Kind      ir.Kind
	Expr      ir.Expr
	Algorithm string
	In, Out   []*Tensor

	// Scalars holds the constants that the Param nodes of Expr stand for.
	Scalars []*Tensor

	// Checked, if set, holds integers that must lie within Bounds, or is a flag
	// that stands for them. It is Checkable and not empty, and need not be an input.
	Checked *Tensor
	Bounds  Bounds
}

// failure returns the error of the first of the call's tensors that has failed.
func (c *Call) failure() error {
	err := cmp.Or(firstFailure(c.In), firstFailure(c.Out))
	if err == nil && c.Checked != nil {
		return c.Checked.failure()
	}
	return err
}

func (c *Call) isEmpty() bool {
	return !slices.ContainsFunc(c.Out, func(t *Tensor) bool { return t.view.Len() > 0 })
}

// Empty returns a dense temporary of the op in progress, of arbitrary contents.
func (s *Scope) Empty(dt dtype.DType, shape ...int) *Tensor {
	view := s.lastView
	if view == nil || view.DType != dt || !slices.Equal(view.Shape(), shape) {
		var err error
		if view, err = denseView(dt, shape); err != nil {
			return Failed(err)
		}
		s.lastView = view
	}
	whole := &struct { // one allocation in place of three
		Tensor
		lease   lease
		storage storage
	}{}
	whole.storage.size, whole.storage.refs = view.Len()*dt.Size(), 1
	whole.lease.storage = &whole.storage
	whole.device, whole.view, whole.Tensor.lease, whole.owner = s.device, view, &whole.lease, true
	if s.trace != nil {
		whole.storage.placeholder = &placeholder{trace: s.trace, slot: noSlot}
	} else if err := s.device.allocateFor(&whole.storage); err != nil {
		return Failed(err)
	}
	if s.recorder != nil {
		s.recorder.Allocated(&whole.Tensor)
	}
	return s.temporary(&whole.Tensor)
}

func denseView(dt dtype.DType, shape []int) (*ir.Operand, error) {
	if dt.Size() == 0 {
		return nil, Errorf(ErrDType, "%v is not a dtype", dt)
	}
	if err := layout.Check(shape); err != nil {
		return nil, err
	}
	view := &ir.Operand{DType: dt}
	view.SetDense(shape)
	return view, nil
}

// Adopt makes a temporary of a tensor that was made outside any scope.
// In a trace its values become a constant of the program, copied
// at each run in case the program writes to them.
func (s *Scope) Adopt(t *Tensor, err error) *Tensor {
	if err != nil {
		return Failed(err)
	}
	if s.temporary(t); s.trace != nil {
		return s.Copy(t)
	}
	return t
}

// Copy returns a dense temporary with t's values. Where it can, it shares t's
// block until one of the two is written.
func (s *Scope) Copy(t *Tensor) *Tensor {
	if t.failure() != nil {
		return Failed(t.failure())
	}
	if src := t.operand(); s.trace == nil && src.storage != nil && src.whole() {
		dst := s.temporary(s.device.own(denseLike(t), s.device.share(src.storage)))
		if s.recorder != nil {
			s.recorder.Shared(dst, t)
		}
		return dst
	}
	dst := s.Empty(t.DType(), t.view.Shape()...)
	if err := s.Submit(copyCall(dst, t)); err != nil {
		return Failed(err)
	}
	return dst
}

func copyCall(dst, src *Tensor) Call {
	if src.IsConstant() {
		return Call{Kind: ir.Map{}, Expr: ir.Expr{{Func: ir.Param, DType: dst.DType()}}, Scalars: []*Tensor{src}, Out: []*Tensor{dst}}
	}
	return Call{Kind: ir.Map{}, Expr: ir.Expr{{Func: ir.Input, DType: src.DType()}}, In: []*Tensor{src}, Out: []*Tensor{dst}}
}

// Submit runs a call, or records it if s is tracing. With its short cut
// [Scope.Apply] it is the one way to a backend's kernels, and must be called within
// a Frame.
func (s *Scope) Submit(c Call) error {
	if s.recorder != nil && c.failure() == nil && !c.isEmpty() {
		return s.recorder.Submit(s, c)
	}
	return s.Execute(c)
}

// Execute is Submit that bypasses the scope's [Recorder].
func (s *Scope) Execute(c Call) error {
	st := spareSteps.Get().(*step)
	defer spareSteps.Put(st)
	if err := st.bind(&c); err != nil || c.isEmpty() {
		return err
	}
	if s.intercept != nil {
		st.algorithm = s.intercept(c)
	}
	if err := s.snapshotInputs(st, c.In); err != nil {
		return err
	}
	if len(c.Scalars) > 0 {
		st.setScalars(s.trace, c.Scalars)
	}
	if c.Checked != nil {
		st.requires = &requirement{c.Bounds, s.op, callSite()}
	}
	err := s.submit(st)
	if st.launch.started && slices.ContainsFunc(c.Out, func(t *Tensor) bool { return t.lease.temporary == 0 }) {
		s.writes++
	}
	return err
}

// submit runs or records a step, which it does not keep.
func (s *Scope) submit(st *step) error {
	st.launch.started = false
	if s.trace == nil {
		return s.device.run(s.ctx, st)
	}
	recorded := new(step).assign(st)
	recorded.expr, recorded.generation = slices.Clone(st.expr), s.generation
	return s.trace.record(s.ctx, recorded)
}

// snapshotInputs gives memory of their own to the inputs of a step that have none,
// or that overlap an output.
func (s *Scope) snapshotInputs(st *step, inputs []*Tensor) error {
	for i, t := range inputs {
		if t.constant() == nil && !st.overlaps(i) {
			continue
		}
		snapshot := s.snapshot(t)
		if err := snapshot.failure(); err != nil {
			return err
		}
		st.in[i] = snapshot.operand()
	}
	return nil
}

// bind makes s the step for a call.
func (s *step) bind(c *Call) error {
	if err := c.failure(); err != nil {
		return err
	}
	s.kind, s.expr, s.algorithm, s.requires = c.Kind, c.Expr, c.Algorithm, nil
	s.in, s.out = setOperands(s.in, c.In...), setOperands(s.out, c.Out...)
	if c.Checked != nil {
		s.checked = c.Checked.operand()
	}
	return nil
}

// setOperands returns the operands for some tensors, in the memory of operands if
// they fit.
func setOperands(operands []operand, tensors ...*Tensor) []operand {
	if cap(operands) < len(tensors) {
		operands = make([]operand, len(tensors))
	}
	operands = operands[:len(tensors)]
	for i, t := range tensors {
		o := &operands[i] // filled in place, since an operand is large
		if o.Operand = *t.view; t.lease != nil {
			o.storage = t.lease.storage
		} else {
			o.storage = nil
		}
	}
	return operands
}

// snapshot returns t's values in memory of their own, still broadcast.
func (s *Scope) snapshot(t *Tensor) *Tensor {
	distinct := t.As(t.view.Unbroadcast())
	dst := s.Empty(t.DType(), distinct.view.Shape()...)
	if err := s.Execute(copyCall(dst, distinct)); err != nil {
		return Failed(err)
	}
	l, err := dst.view.BroadcastTo(t.view.Shape()...)
	return dst.Derive("BroadcastTo", l, err)
}
