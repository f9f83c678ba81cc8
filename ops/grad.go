package ops

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// Grad calls f, whose result is a float with one element, and returns it with its
// gradient for each of wrt, in that tensor's dtype and shape:
//
//	loss, grads := s.Grad([]*tensor.Tensor{w}, func(s *ops.Scope) *tensor.Tensor {
//		return s.SquaredNorm(s.Sub(s.MatMul(x, w), y))
//	})
//
// f must compute with the scope that it is given, which is closed when it returns:
// [Scope.Keep] saves other results. It may use views, writes and programs, and may
// call Grad itself, for higher derivatives. Inside [Compile], the gradient is
// compiled with the rest.
//
// The gradient of a view is that of the elements it shows, and of a tensor that f
// writes to, that of the values it had before. It is zero if f does not depend on
// them. Whatever fails the result fails the gradients too.
func (s *Scope) Grad(wrt []*tensor.Tensor, f func(s *Scope) *tensor.Tensor) (value *tensor.Tensor, grads []*tensor.Tensor) {
	values, grads := s.pullBack("Grad", wrt, []*tensor.Tensor{s.Scalar(1)}, func(s *Scope) []*tensor.Tensor {
		if f == nil {
			return s.failAll("Grad", 1, errNoFunction)
		}
		value := f(s)
		if value.Err() == nil && value.Len() != 1 {
			return s.failAll("Grad", 1, shapeError("the function's result must have one element, not shape %v: take its Sum or Mean, or use VJP", value.Shape()))
		}
		return []*tensor.Tensor{value}
	})
	return values[0], grads
}

// VJP is [Scope.Grad] for results of any number and shape: the vector-Jacobian
// product. It returns the gradients of Σᵢ Sum(valuesᵢ · cotangentsᵢ), taking the
// cotangents as constants. There is one for each result, to which it broadcasts. A
// nil one leaves its result out of the sum.
func (s *Scope) VJP(wrt, cotangents []*tensor.Tensor, f func(s *Scope) []*tensor.Tensor) (values, grads []*tensor.Tensor) {
	return s.pullBack("VJP", wrt, cotangents, f)
}

// Detach returns a copy of x through which no gradient passes.
func (s *Scope) Detach(x *tensor.Tensor) *tensor.Tensor {
	return s.op("Detach", x).result(func() *tensor.Tensor {
		if isConstant(x) {
			return s.fold(x.DType(), func(args [3]float64) (float64, error) { return args[0], nil }, x)
		}
		return s.forget(s.clone(x))
	})
}

var errNoFunction = argumentError("there is no function")

// failAll returns n results of an op that fails with err.
func (s *Scope) failAll(name string, n int, err error) []*tensor.Tensor {
	return s.op(name, fail(err)).results(n, nil) // the failed operand keeps the body from running
}

// pullBack is VJP under a given name.
func (s *Scope) pullBack(name string, wrt, cotangents []*tensor.Tensor, f func(s *Scope) []*tensor.Tensor) (values, grads []*tensor.Tensor) {
	work, n := s.Child(), len(cotangents)
	defer work.Close()
	values, grads, err := work.differentiate(name, s, wrt, cotangents, f)
	// With the cotangents here, any other Grad that tracks one learns that the results depend on it.
	operands := slices.Concat(values, nonNil(grads...), nonNil(cotangents...))
	if err != nil {
		operands = []*tensor.Tensor{fail(err)}
	}
	results := s.op(name, operands...).results(n+len(wrt), func() ([]*tensor.Tensor, error) {
		results := mapSlice(values, s.clone)
		for i, x := range wrt {
			if grads[i] == nil {
				results = append(results, s.Zeros(x.DType(), shapeOf(x)...))
			} else {
				results = append(results, s.Cast(grads[i], x.DType()))
			}
		}
		return results, nil
	})
	return slices.Clip(results[:n]), results[n:]
}

// differentiate runs the forward pass in a child of caller, and the backward pass in s.
// Its gradients are wide, and nil for zeros.
func (s *Scope) differentiate(name string, caller *Scope, wrt, cotangents []*tensor.Tensor, f func(s *Scope) []*tensor.Tensor) (values, grads []*tensor.Tensor, err error) {
	err = s.op(name, slices.Concat(wrt, nonNil(cotangents...))...).Write(func() error { return checkArguments(wrt, f) })
	if err != nil {
		return nil, nil, err
	}
	for _, x := range wrt {
		s.core().DependOnIdentity(core(x))
	}
	t := newTape(s, wrt)
	if values = t.record(caller, f); len(values) != len(cotangents) {
		return nil, nil, cmp.Or(firstFailure(values...), argumentError("the function has %d results, and there are %d cotangents", len(values), len(cotangents)))
	}
	seeds := make([]*tensor.Tensor, len(values))
	for i, cotangent := range cotangents {
		if cotangent != nil {
			seeds[i] = s.op(name, values[i], cotangent).result(func() *tensor.Tensor { return s.seed(values[i], cotangent) })
		}
	}
	grads, err = t.backpropagate(name, values, seeds)
	return values, grads, err
}

func checkArguments(wrt []*tensor.Tensor, f func(s *Scope) []*tensor.Tensor) error {
	if f == nil {
		return errNoFunction
	}
	for i, x := range wrt {
		if isConstant(x) {
			return argumentError("wrt[%d] is a Scalar, which is a constant: make it with Full", i)
		}
		if !x.DType().IsFloat() {
			return dtypeError("wrt[%d] is %v, and only floats have gradients", i, x.DType())
		}
	}
	return nil
}

// seed returns the gradient that a backward pass starts from. It reads the value, so
// that every gradient inherits the value's late errors.
func (s *Scope) seed(value, cotangent *tensor.Tensor) *tensor.Tensor {
	var f formula
	if !value.DType().IsFloat() || !cotangent.DType().IsFloat() {
		return fail(dtypeError("only floats have gradients, not a result of %v with a cotangent of %v", value.DType(), cotangent.DType()))
	}
	f.check(checkBroadcasts("a cotangent", cotangent, "its result", shapeOf(value)))
	g := f.loadConverted(cotangent, ir.Wide(value.DType()))
	return s.evaluate(f.load(value).apply(ir.IsNaN).where(g, g))
}
