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
// activation(alpha·scaleA·scaleB·sum + beta·c + bias). Its tensors may be nil, and
// broadcast to the result.
type epilogue struct {
	alpha          *float64
	scaleA, scaleB *tensor.Tensor
	beta           float64
	c, bias        *tensor.Tensor
	activation     Activation
}

// call returns the op that multiplies a by b, applies the epilogue and writes
// to dst. kernelView gives a tensor of dst's shape the axes that the kind expects.
func (e *epilogue) call(kind ir.Kind, dst, a, b *tensor.Tensor, kernelView func(*tensor.Tensor) *tensor.Tensor) (engine.Call, error) {
	// With nothing to sum or alpha = 0, the factors are not read, as in BLAS.
	var f formula
	var sum term
	var factors []*engine.Tensor
	if wide := ir.Wide(a.DType()); a.Len() == 0 || b.Len() == 0 || e.alpha != nil && *e.alpha == 0 {
		kind, sum = ir.Map{}, f.constant(wide, 0)
	} else {
		factors, f.inputOffset = cores(a, b), 2
		sum = term{&f, f.builder.Add(ir.Node{Func: ir.Acc, DType: wide})}
	}
	result := e.apply(sum, dst)
	if f.err != nil {
		return engine.Call{}, f.err
	}
	call := result.call(kind, shapeOf(dst), kernelView(dst))
	call.In = slices.Concat(factors, mapSlice(call.In, func(t *engine.Tensor) *engine.Tensor { return core(kernelView(public(t))) }))
	return call, nil
}

// apply returns the element of dst that comes of the sum y.
func (e *epilogue) apply(y term, dst *tensor.Tensor) term {
	f, dt := y.f, dst.DType()
	if dt.IsFloat() && !y.dtype().IsFloat() {
		y = y.cast(ir.Wide(dt))
	}
	load := func(name string, t *tensor.Tensor) term {
		f.check(checkBroadcasts(name, t, "the result", shapeOf(dst)))
		if isScalar(t) {
			return f.loadAs(t, y.dtype())
		}
		if ir.Wide(t.DType()) != y.dtype() {
			f.check(dtypeError("%s is %v, which does not mix with sums in %v", name, t.DType(), y.dtype()))
		}
		return f.loadWide(t)
	}
	if e.alpha != nil {
		y = y.scaled(*e.alpha)
	}
	if e.scaleA != nil {
		y = y.mul(load("ScaleA", e.scaleA))
	}
	if e.scaleB != nil {
		y = y.mul(load("ScaleB", e.scaleB))
	}
	if e.beta != 0 {
		y = y.add(load("C", e.c).scaled(e.beta))
	}
	if e.bias != nil {
		y = y.add(load("the bias", e.bias))
	}
	if e.activation < 0 || int(e.activation) >= len(activations) {
		f.check(argumentError("there is no activation %d", e.activation))
	} else if e.activation != NoActivation {
		y = y.apply(activations[e.activation])
	}
	return y.cast(dt)
}

// productDType returns the default dtype of a product of a and b.
func productDType(a, b *tensor.Tensor) dtype.DType {
	if a.DType() == b.DType() {
		return sumDType(a.DType())
	}
	return ir.Wide(a.DType())
}
