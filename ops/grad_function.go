package ops

import (
	"cmp"
	"errors"
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// A Function is an op with a gradient rule of its own. That gives a gradient to a custom
// kernel, or a quicker or more accurate one to any other code.
type Function struct {
	// Name stands for the function in errors.
	Name string

	// Forward returns the results. It must not write to the inputs. Any other tensor
	// that it uses is differentiated as usual.
	Forward func(s *Scope, inputs ...*tensor.Tensor) []*tensor.Tensor

	// Backward returns the gradient of each input, in its shape and any float dtype, or
	// nil for zeros. It is given the inputs, the results and the results' gradients,
	// which are nil for those that are not floats, and must write to none of them. If it
	// is made of ops that have gradients, the function has higher derivatives too.
	Backward func(s *Scope, inputs, results, grads []*tensor.Tensor) []*tensor.Tensor
}

// Run returns the results of Forward, as new tensors of s. They fail together.
func (f Function) Run(s *Scope, inputs ...*tensor.Tensor) []*tensor.Tensor {
	name := cmp.Or(f.Name, "Function")
	if f.Forward == nil || f.Backward == nil {
		return s.failAll(name, 1, argumentError("a Function needs both Forward and Backward"))
	}
	child := s.Child()
	defer child.Close()
	detached := inputs
	if s.recording() != nil {
		detached = child.op(name, inputs...).results(len(inputs), func() ([]*tensor.Tensor, error) { return mapSlice(inputs, child.detached), nil })
	}
	results := f.Forward(child, detached...)
	return s.op(name, slices.Concat(inputs, results)...).results(len(results), func() ([]*tensor.Tensor, error) {
		outputs, n := mapSlice(results, s.clone), len(inputs)
		if s.recording() == nil {
			return outputs, nil
		}
		blame := engine.BlameLater(name)
		return outputs, s.attach(operation{
			inputs: slices.Concat(inputs, results), outputs: outputs, saved: slices.Concat(inputs, outputs),
			rule: func(b *backward) { b.function(f, n, blame) },
		})
	})
}

// function is the rule of a Function of n inputs. The entry's other inputs are what
// Forward returned, which may depend on tensors from elsewhere.
func (b *backward) function(f Function, n int, blame func(error) error) {
	s := b.Child()
	defer s.Close()
	inputs, results := slices.Clip(b.saved[:n]), b.saved[n:]
	grads := make([]*tensor.Tensor, len(results))
	for i, result := range results {
		if g := b.grads[i]; g != nil {
			b.add(b.inputs[n+i], g)
			grads[i] = s.Cast(g, result.DType())
		} else if result.DType().IsFloat() {
			grads[i] = s.ZerosLike(result)
		}
	}
	if !slices.ContainsFunc(b.inputs[:n], use.tracked) {
		return
	}
	borrowed := func(t *tensor.Tensor) *tensor.Tensor { return view(t, *layoutOf(t)) }
	grads = f.Backward(s, mapSlice(inputs, borrowed), mapSlice(results, borrowed), grads)
	if len(grads) != n {
		b.failAs(blame(argumentError("Backward returned %d gradients for %d inputs", len(grads), n)))
		return
	}
	for i, g := range grads {
		switch x := b.inputs[i]; {
		case g == nil || !x.tracked():
		case firstFailure(g) != nil:
			b.failAs(g.Err())
		case errors.Is(g.Err(), tensor.ErrReleased):
			b.failAs(blame(engine.Errorf(tensor.ErrReleased, "Backward returned a gradient for input %d that was released", i)))
		case g.Device() != s.Device():
			b.failAs(blame(engine.Errorf(tensor.ErrWrongDevice, "Backward returned a gradient for input %d on another device", i)))
		case !slices.Equal(shapeOf(g), x.layout.Shape()):
			b.failAs(blame(shapeError("Backward returned a gradient of shape %v for input %d, of shape %v", g.Shape(), i, inputs[i].Shape())))
		case !g.DType().IsFloat():
			b.failAs(blame(dtypeError("Backward returned a gradient of %v for input %d", g.DType(), i)))
		default:
			b.add(x, b.Cast(g, x.dtype))
		}
	}
}
