package linalg

import (
	"cmp"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// tensors are the operands or the results of a call.
type tensors = []*tensor.Tensor

func core(t *tensor.Tensor) *engine.Tensor   { return (*engine.Tensor)(t) }
func public(t *engine.Tensor) *tensor.Tensor { return (*tensor.Tensor)(t) }

func cores(ts tensors) []*engine.Tensor {
	converted := make([]*engine.Tensor, len(ts))
	for i, t := range ts {
		converted[i] = core(t)
	}
	return converted
}

// A call is one of the package's functions in progress. It is an op like those of package
// ops: the tensors that it makes are released when it ends, and its errors bear its name.
type call struct {
	*ops.Scope
	name string
	err  error // the first, with which all the results fail
}

// run runs the body of a function that has n results, if its operands are usable. The body
// may return nil once it has failed the call.
func run(s *ops.Scope, name string, n int, operands tensors, body func(c *call) tensors) tensors {
	scope := (*engine.Scope)(s).OrBroken()
	c := &call{Scope: (*ops.Scope)(scope), name: name}
	results := make(tensors, n)
	for i, t := range scope.Begin(name, cores(operands)...).Results(n, func(results []*engine.Tensor) error {
		copy(results, cores(body(c)))
		return c.err
	}) {
		results[i] = public(t)
	}
	return results
}

func (c *call) engine() *engine.Scope { return (*engine.Scope)(c.Scope) }

// ok fails the call if there is an error, and reports whether the call is still sound.
func (c *call) ok(err error) bool {
	c.err = cmp.Or(c.err, err)
	return c.err == nil
}

// made is ok for the errors of tensors that could not be made. Code that computes with their
// shapes must ask it first.
func (c *call) made(ts ...*tensor.Tensor) bool {
	for _, t := range ts {
		if t.Device() == nil {
			c.ok(t.Err())
		}
	}
	return c.err == nil
}

// step runs a part of the call that only writes to earlier tensors, and then releases
// those that the part has made.
func (c *call) step(part func()) {
	c.ok(c.engine().Begin(c.name).Write(func() error {
		part()
		return c.err
	}))
}

func (c *call) submit(op engine.Call) {
	if c.err == nil {
		c.ok(c.engine().Submit(op))
	}
}

// empty returns a dense tensor of arbitrary contents.
func (c *call) empty(dt dtype.DType, shape ...int) *tensor.Tensor {
	return public(c.engine().Empty(dt, shape...))
}

// kernels returns the factorisations for the call's device.
func (c *call) kernels() kernels {
	if c.engine().Device().Info().Class == backend.CPU {
		return onCPU{c}
	}
	return onGPU{c}
}

// A rule is the Backward of an [ops.Function].
type rule = func(s *ops.Scope, inputs, results, grads tensors) tensors

// withGradient returns the n results of forward, whose gradient is given by a rule.
func (c *call) withGradient(backward rule, n int, inputs tensors, forward func(c *call, inputs tensors) tensors) tensors {
	body := func(s *ops.Scope, inputs ...*tensor.Tensor) tensors {
		return run(s, c.name, n, inputs, func(c *call) tensors { return forward(c, inputs) })
	}
	if c.engine().Recorder() == nil {
		return body(c.Scope, inputs...)
	}
	return ops.Function{Name: c.name, Forward: body, Backward: backward}.Run(c.Scope, inputs...)
}

// unary runs a function of one batch of matrices, which must pass a check. Forward gets them
// as a stack, with the batch's shape. It returns n results, whose first axis is the stack's.
func unary(s *ops.Scope, name string, a *tensor.Tensor, check func(*tensor.Tensor) error, n int, backward rule,
	forward func(c *call, a *tensor.Tensor, batch []int) tensors,
) tensors {
	return run(s, name, n, tensors{a}, func(c *call) tensors {
		if !c.ok(check(a)) {
			return nil
		}
		return c.withGradient(backward, n, tensors{a}, func(c *call, in tensors) tensors {
			stack := c.stack(in[0])
			if !c.made(stack) {
				return nil
			}
			return c.unstack(forward(c, stack, batchOf(a)), batchOf(a))
		})
	})
}
