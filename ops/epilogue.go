package ops

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// An Activation is a function that a product applies to its result as it
// writes it. Each is the Scope method of the same name.
type Activation int

// The activations.
const (
	NoActivation Activation = iota
	ReLU
	GELU
	GELUTanh
	SiLU
)

var activations = [...]ir.Func{ReLU: ir.ReLU, GELU: ir.GELU, GELUTanh: ir.GELUTanh, SiLU: ir.SiLU}

// An epilogue is what a Gemm or a convolution does to each sum of products:
// activation(alpha·scales·sum + beta·c + bias). Its tensors may be nil, and
// broadcast to the result.
type epilogue struct {
	alpha      *float64
	scales     []*tensor.Tensor
	beta       float64
	c, bias    *tensor.Tensor
	activation Activation
}

// call returns the op that writes the epilogue of a product of a and b to
// dst. lift turns a tensor of dst's shape into the view that the kind wants.
func (e *epilogue) call(kind ir.Kind, dst, a, b *tensor.Tensor, lift func(*tensor.Tensor) *tensor.Tensor) (engine.Call, error) {
	// With nothing to sum or alpha = 0, the factors are not read, as in BLAS.
	var f formula
	var sum term
	var factors []*engine.Tensor
	if wide := ir.Wide(a.DType()); a.Len() == 0 || b.Len() == 0 || e.alpha != nil && *e.alpha == 0 {
		kind, sum = ir.Map{}, f.constant(wide, 0)
	} else {
		factors, f.first = cores(a, b), 2
		sum = term{&f, f.builder.Add(ir.Node{Func: ir.Acc, DType: wide})}
	}
	result := e.apply(sum, dst.DType())
	if f.err != nil {
		return engine.Call{}, f.err
	}
	if _, err := f.shape.BroadcastTo(shapeOf(dst)...); err != nil {
		return engine.Call{}, err
	}
	call := result.call(kind, shapeOf(dst), lift(dst))
	call.In = slices.Concat(factors, mapSlice(call.In, func(t *engine.Tensor) *engine.Tensor { return core(lift(public(t))) }))
	return call, nil
}

func (e *epilogue) apply(y term, dt dtype.DType) term {
	f := y.f
	if dt.IsFloat() && !y.dtype().IsFloat() {
		y = y.cast(ir.Wide(dt))
	}
	load := func(t *tensor.Tensor) term {
		if !isScalar(t) && ir.Wide(t.DType()) == y.dtype() {
			return f.loadWide(t)
		}
		return f.loadAs(t, y.dtype())
	}
	scaled := func(x term, by float64) term {
		if by == 1 {
			return x
		}
		return x.mul(x.constant(by))
	}
	if e.alpha != nil {
		y = scaled(y, *e.alpha)
	}
	for _, scale := range e.scales {
		y = y.mul(load(scale))
	}
	if e.beta != 0 {
		y = y.add(scaled(load(e.c), e.beta))
	}
	if e.bias != nil {
		y = y.add(load(e.bias))
	}
	if e.activation < 0 || int(e.activation) >= len(activations) {
		f.check(argumentError("there is no activation %d", e.activation))
	} else if e.activation != NoActivation {
		y = y.apply(activations[e.activation])
	}
	return y.cast(dt)
}

// checkMixable checks that two factors have their products summed in one type.
func checkMixable(class ir.Class, a, b *tensor.Tensor) error {
	for _, t := range [...]*tensor.Tensor{a, b} {
		if err := checkDType(class, t.DType()); err != nil {
			return err
		}
	}
	if ir.Wide(a.DType()) != ir.Wide(b.DType()) {
		return dtypeError("cannot multiply %v by %v", a.DType(), b.DType())
	}
	return nil
}

// productDType returns the default dtype of a product of a and b.
func productDType(a, b *tensor.Tensor) dtype.DType {
	if a.DType() == b.DType() {
		return sumDType(a.DType())
	}
	return ir.Wide(a.DType())
}
