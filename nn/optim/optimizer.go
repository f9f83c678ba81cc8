package optim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// An Optimizer updates some parameters in place. Its state belongs to the scope that made it.
type Optimizer struct {
	rule  rule
	slots []slot
	steps *tensor.Tensor // an int32
}

// A rule is what sets one optimiser apart from another.
type rule interface {
	// moments names the tensors that it keeps for each parameter. They start as zeros.
	moments() []string

	// prepare does the work that a step's parameters of one dtype share. The rate and the
	// step's number, counted from 1, have that dtype.
	prepare(s *ops.Scope, rate, step *tensor.Tensor) update
}

// An update changes the moments of a parameter, and returns its next value.
type update func(s *ops.Scope, p *slot, value, grad *tensor.Tensor) *tensor.Tensor

// A slot is a parameter and its state.
type slot struct {
	nn.Parameter
	master  *tensor.Tensor // nil unless the parameter is narrower than f32
	moments []*tensor.Tensor
	decays  bool
}

func newOptimizer(s *ops.Scope, params nn.Params, r rule, noDecay func(nn.Parameter) bool) (*Optimizer, error) {
	work := s.Child()
	defer work.Close()
	o := &Optimizer{rule: r, steps: work.Zeros(dtype.I32)}
	if err := cmp.Or(work.Err(), checkParams(params, work.Device())); err != nil {
		return nil, err
	}
	for _, p := range params {
		state, wide := slot{Parameter: p, decays: noDecay == nil || !noDecay(p)}, ir.Wide(p.Value.DType())
		if wide != p.Value.DType() {
			state.master = work.Cast(p.Value, wide)
		}
		for range r.moments() {
			state.moments = append(state.moments, work.Zeros(wide, p.Value.Shape()...))
		}
		o.slots = append(o.slots, state)
	}
	if err := work.Err(); err != nil {
		return nil, err
	}
	for _, t := range o.State() {
		work.Keep(t)
	}
	return o, nil
}

// checkParams refuses a list that would be updated wrongly. One from nn.Parameters passes,
// but a list can also be made by hand, or joined from several.
func checkParams(params nn.Params, dev *tensor.Device) error {
	if len(params) == 0 {
		return argumentError("there are no parameters to optimise")
	}
	byName := map[string]*tensor.Tensor{}
	for _, p := range params {
		switch {
		case p.Value.Err() != nil:
			return fmt.Errorf("%s: %w", p.Name, p.Value.Err())
		case p.Value.Device() != dev:
			return engine.Errorf(tensor.ErrWrongDevice, "the parameter %q is on another device than the scope", p.Name)
		case !p.Value.DType().IsFloat():
			return argumentError("the parameter %q is %v, which is not a float", p.Name, p.Value.DType())
		case byName[p.Name] != nil:
			return argumentError("two parameters are named %q: to train several models, give nn.Parameters one struct that holds them all", p.Name)
		}
		byName[p.Name] = p.Value
	}
	distinct, err := nn.Parameters(byName)
	if err != nil {
		return err
	}
	for _, p := range distinct {
		delete(byName, p.Name)
	}
	if len(byName) > 0 {
		return argumentError("the parameters %q are tied to others in the list, and would be updated twice", slices.Sorted(maps.Keys(byName)))
	}
	return nil
}

// Step updates the parameters from their gradients, which are in the same order and of any
// float dtype. The learning rate is a [ops.Scope.Scalar] or a float of rank 0. If an
// argument has failed or does not fit, nothing changes. The error is also that of s.
func (o *Optimizer) Step(s *ops.Scope, grads []*tensor.Tensor, rate *tensor.Tensor) error {
	if err := admit(s, "Step", append(slices.Clip(grads), rate), func() error { return o.check(grads, rate) }); err != nil {
		return err
	}
	work, updates := s.Child(), map[dtype.DType]update{}
	defer work.Close()
	if err := work.AddAssign(o.steps, work.Scalar(1)); err != nil {
		return err
	}
	for i := range o.slots {
		wide := ir.Wide(o.slots[i].Value.DType())
		if updates[wide] == nil {
			updates[wide] = o.rule.prepare(work, work.Cast(rate, wide), work.Cast(o.steps, wide))
		}
		if err := o.slots[i].apply(work.Child(), updates[wide], grads[i]); err != nil {
			return err
		}
	}
	return nil
}

func (o *Optimizer) check(grads []*tensor.Tensor, rate *tensor.Tensor) error {
	switch {
	case o == nil || o.rule == nil:
		return errNoOptimizer
	case len(grads) != len(o.slots):
		return argumentError("there are %d gradients for %d parameters", len(grads), len(o.slots))
	case rate.Rank() > 0 || !rate.DType().IsFloat():
		return argumentError("the learning rate must be a Scalar or a float of rank 0, not %v%v", rate.DType(), rate.Shape())
	}
	for i, p := range o.slots {
		if err := p.Value.Err(); err != nil {
			return engine.Errorf(engine.Cause(err), "%s: %v", p.Name, err)
		}
		if g := grads[i]; !slices.Equal(g.Shape(), p.Value.Shape()) || !g.DType().IsFloat() {
			return layout.Errorf("%s has shape %v, and its gradient is %v%v", p.Name, p.Value.Shape(), g.DType(), g.Shape())
		}
	}
	return nil
}

// apply updates the parameter in a scope of its own, which it closes.
func (p *slot) apply(s *ops.Scope, next update, grad *tensor.Tensor) error {
	defer s.Close()
	if p.master == nil {
		return s.Assign(p.Value, next(s, p, p.Value, s.Cast(grad, p.Value.DType())))
	}
	// Where the parameter is no longer the master copy rounded, it has been loaded or set since.
	narrow, wide := p.Value.DType(), p.master.DType()
	value := s.Where(s.Equal(s.Cast(p.master, narrow), p.Value), p.master, s.Cast(p.Value, wide))
	if err := s.Assign(p.master, next(s, p, value, s.Cast(grad, wide))); err != nil {
		return err
	}
	return s.Assign(p.Value, s.Cast(p.master, narrow))
}

// Steps waits for the device, and returns how many steps have been taken, those before a
// checkpoint included.
func (o *Optimizer) Steps(ctx context.Context) (int, error) {
	if o == nil || o.rule == nil {
		return 0, errNoOptimizer
	}
	return tensor.Item[int](ctx, o.steps)
}

// State returns the optimiser's own tensors, for an [nn.Checkpoint]. They are "step", and
// for each parameter NAME those such as "NAME.exp_avg" and "NAME.master".
func (o *Optimizer) State() map[string]*tensor.Tensor {
	if o == nil || o.rule == nil {
		return nil
	}
	state := map[string]*tensor.Tensor{"step": o.steps}
	for _, p := range o.slots {
		for i, moment := range o.rule.moments() {
			state[p.Name+"."+moment] = p.moments[i]
		}
		if p.master != nil {
			state[p.Name+".master"] = p.master
		}
	}
	return state
}

var errNoOptimizer = argumentError("the optimiser is not from NewSGD or NewAdamW")

func argumentError(format string, args ...any) error {
	return engine.Errorf(tensor.ErrArgument, format, args...)
}

// admit checks the operands of an op of s as any op does, and then with check. Its error
// names the op and the caller's line, and is also that of s.
func admit(s *ops.Scope, op string, operands []*tensor.Tensor, check func() error) error {
	scope, cores := (*engine.Scope)(s).OrBroken(), make([]*engine.Tensor, len(operands))
	for i, t := range operands {
		cores[i] = (*engine.Tensor)(t)
	}
	if err := scope.Begin(op, cores...).Write(func() error { return nil }); err != nil {
		return err
	}
	return scope.Begin(op).Write(check) // with no operands, which would clutter its error
}
