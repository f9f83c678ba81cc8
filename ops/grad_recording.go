package ops

// Gradients are recorded below the ops, where their work has become calls of a few
// kinds. So only the kinds have rules, and an op that is made of them needs none.

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// A recording is the engine.Recorder of a scope inside Grad.
type recording struct {
	// tapes has one for each enclosing Grad, the outermost first. Each records what
	// depends on its own tensors, the backward passes of later tapes included.
	tapes []*tape

	// segment is set inside Recompute. The tapes outside that are not in tapes.
	segment *segment
}

// recording returns the recording of s, or nil outside Grad.
func (s *Scope) recording() *recording {
	r, _ := s.core().Recorder().(*recording)
	return r
}

// An operation is something that has run, as a backward pass sees it.
type operation struct {
	inputs, outputs []*tensor.Tensor

	// saved holds the values that the rule reads. Any may be nil.
	saved []*tensor.Tensor

	// rule adds to the inputs' gradients. If it is nil, the outputs are constants.
	rule func(b *backward)
}

// tracks reports whether some gradient depends on t.
func (r *recording) tracks(t *tensor.Tensor) bool {
	return slices.ContainsFunc(r.tapes, func(on *tape) bool { return on.tracks(t) })
}

// Submit implements engine.Recorder.
func (r *recording) Submit(scope *engine.Scope, c engine.Call) error {
	s, op := (*Scope)(scope), operation{inputs: publics(c.In), outputs: publics(c.Out)}
	traits := c.Kind.Traits()
	if traits.KeepsOutput {
		op.inputs = append(op.inputs, op.outputs...)
	}
	if slices.ContainsFunc(op.inputs, r.tracks) {
		if traits.Expr == ir.Epilogue && !c.Expr.IsLeaf(ir.Acc) {
			return s.submitWithoutEpilogue(c)
		}
		if err := s.chooseRule(&op, &c); err != nil {
			return err
		}
	}
	run := scope.Execute
	if r.segment != nil {
		run = func(c engine.Call) error { return r.segment.execute(s, c) }
	}
	if err := run(c); err != nil {
		return err
	}
	return r.link(s, op)
}

// submitWithoutEpilogue runs a product and its epilogue as two calls, since the
// epilogue's gradient may need the sums. Compile joins them again if it does not.
func (s *Scope) submitWithoutEpilogue(c engine.Call) error {
	sums := s.core().Empty(ir.Wide(c.In[0].DType()), c.Out[0].Layout().Shape()...)
	product := engine.Call{Kind: c.Kind, Expr: ir.Expr{{Func: ir.Acc, DType: sums.DType()}}, Algorithm: c.Algorithm, In: c.In[:2], Out: []*engine.Tensor{sums}}
	if err := s.core().Submit(product); err != nil {
		return err
	}
	c.Kind, c.Algorithm, c.Expr, c.In = ir.Map{}, "", slices.Clone(c.Expr), append([]*engine.Tensor{sums}, c.In[2:]...)
	for i := range c.Expr {
		switch node := &c.Expr[i]; node.Func {
		case ir.Acc:
			node.Func = ir.Input
		case ir.Input:
			node.Args[0]--
		}
	}
	return s.core().Submit(c)
}

// Shared implements engine.Recorder.
func (r *recording) Shared(dst, src *engine.Tensor) {
	for _, t := range r.tapes {
		t.alias(public(dst), public(src))
	}
	if r.segment != nil {
		r.segment.shared(public(dst), public(src))
	}
}

// Allocated implements engine.Recorder.
func (r *recording) Allocated(t *engine.Tensor) {
	if r.segment != nil {
		r.segment.allocated(public(t))
	}
}

// Bypassed implements engine.Recorder. Each tape and segment opens a scope of its own,
// so this is about the innermost.
func (r *recording) Bypassed(read, written []*engine.Tensor, blame func(error) error) {
	if len(r.tapes) == 0 {
		r.segment.bypassed(publics(read), publics(written), blame)
	} else if t := r.tapes[len(r.tapes)-1]; slices.ContainsFunc(publics(slices.Concat(read, written)), t.tracks) {
		t.lose(publics(written), blame)
	}
}

// link puts an operation on each tape that it concerns.
func (r *recording) link(s *Scope, op operation) error {
	entries := mapSlice(r.tapes, func(t *tape) *entry { return t.add(op) })
	if !slices.ContainsFunc(entries, func(e *entry) bool { return e != nil && e.rule != nil }) {
		return nil
	}
	// Outputs are saved only now, so that an outer tape knows where they came from.
	for _, t := range op.saved {
		if t != nil {
			if t = s.snapshot(t); firstFailure(t) != nil {
				return t.Err()
			}
		}
		for i, e := range entries {
			if e != nil {
				e.saved = append(e.saved, r.tapes[i].hold(t))
			}
		}
	}
	return nil
}

// attach gives the outputs of an operation its rule, in place of the one that they have
// from the calls that computed them. It must be called within a frame.
func (s *Scope) attach(op operation) error {
	r := s.recording()
	if r == nil {
		return nil
	}
	if err := firstFailure(slices.Concat(op.inputs, op.outputs)...); err != nil {
		return err
	}
	if r.segment != nil {
		r.segment.attach(op)
	}
	return r.link(s, op)
}

// withRule returns forward of some inputs, for an op whose gradient is better written out
// than derived from its steps. The rule's saved values are the inputs.
func (s *Scope) withRule(rule func(b *backward), forward func(in []*tensor.Tensor) *tensor.Tensor, inputs ...*tensor.Tensor) *tensor.Tensor {
	if s.recording() == nil {
		return forward(inputs)
	}
	out := forward(mapSlice(inputs, s.detached))
	return resultOrError(out, s.attach(operation{inputs: inputs, outputs: []*tensor.Tensor{out}, saved: inputs, rule: rule}))
}

// forget makes a constant of x, a temporary, as far as gradients go.
func (s *Scope) forget(x *tensor.Tensor) *tensor.Tensor {
	if s.recording() == nil || core(x).StorageID() == (engine.StorageID{}) {
		return x
	}
	return resultOrError(x, s.attach(operation{outputs: []*tensor.Tensor{public(core(x).Whole())}}))
}

// detached is Detach for use within an op. Outside Grad it returns x itself.
func (s *Scope) detached(x *tensor.Tensor) *tensor.Tensor {
	if s.recording() == nil || !x.DType().IsFloat() {
		return x
	}
	return s.forget(s.snapshot(x))
}

// maxSharedExcess is how many times larger than a view its storage may be for a snapshot
// to share all of it. Sharing is free, but holds memory, and makes a later write copy it.
const maxSharedExcess = 4

// snapshot returns a temporary with t's present values, which later writes leave as they
// are. Mostly it shares t's memory, copy-on-write.
func (s *Scope) snapshot(t *tensor.Tensor) *tensor.Tensor {
	switch {
	case firstFailure(t) != nil || core(t).IsIota():
		return t
	case isConstant(t):
		return public(core(t).AsScalar(shapeOf(t)...))
	}
	if whole := public(core(t).Whole()); whole.Len() <= maxSharedExcess*distinct(t).Len() {
		return view(s.clone(whole), *layoutOf(t))
	}
	return s.clone(distinct(t)).BroadcastTo(shapeOf(t)...)
}
