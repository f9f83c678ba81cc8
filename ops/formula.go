package ops

import (
	"cmp"
	"slices"
	"sync"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// A formula is an element-wise expression over tensors that broadcast
// together, which becomes one kernel. It keeps its first error, so an op builds
// it with no checks in between:
//
//	var f formula
//	return s.evaluate(f.load(a).mul(f.load(b)).apply(ir.Sqrt))
type formula struct {
	builder     ir.Builder
	inputs      []*tensor.Tensor
	scalars     []*tensor.Tensor // what its Param nodes stand for
	inputOffset int              // how many inputs of the op come before these, as a product's factors do
	shape       layout.Layout
	err         error
}

// spareFormulas saves ops on a Scalar or a broadcast their allocations, which in a browser
// would be a tenth of their cost.
var spareFormulas = sync.Pool{New: func() any { return new(formula) }}

// spareFormula returns an empty formula, to be recycled once it has been evaluated.
func spareFormula() *formula { return spareFormulas.Get().(*formula) }

func (f *formula) recycle() {
	f.builder.Reset()
	f.inputs, f.scalars, f.shape, f.err = f.inputs[:0], f.scalars[:0], layout.Layout{}, nil
	spareFormulas.Put(f)
}

// A term is a value within a formula.
type term struct {
	f    *formula
	node uint8
}

// check records err, unless the formula has failed already.
func (f *formula) check(err error) {
	if f.err == nil {
		f.err = err
	}
}

// broadcastWith broadcasts the formula's shape with another.
func (f *formula) broadcastWith(shape []int) {
	if slices.Equal(f.shape.Shape(), shape) {
		return
	}
	if f.shape.Rank == 0 && layout.Check(shape) == nil {
		f.shape.SetDense(shape)
		return
	}
	var err error
	f.shape, err = layout.Broadcast(f.shape.Shape(), shape)
	f.check(err)
}

// load returns an element of t.
func (f *formula) load(t *tensor.Tensor) term {
	f.check(firstFailure(t))
	f.broadcastWith(shapeOf(t))
	if f.inputs == nil {
		f.inputs = make([]*tensor.Tensor, 0, 4) // with room for call's output
	}
	i := slices.Index(f.inputs, t)
	if i < 0 {
		i, f.inputs = len(f.inputs), append(f.inputs, t)
	}
	return term{f, f.builder.Input(f.inputOffset+i, t.DType())}
}

// loadWide returns an element of t in the type that it is computed in.
func (f *formula) loadWide(t *tensor.Tensor) term { return f.load(t).cast(ir.Wide(t.DType())) }

// loadAs returns an element of t, which must have dtype dt or be a Scalar.
func (f *formula) loadAs(t *tensor.Tensor, dt dtype.DType) term {
	if t.DType() != dt && !isScalar(t) {
		x := f.load(t)
		f.check(dtypeError("dtypes differ: %v and %v", dt, t.DType()))
		return x
	}
	if !isConstant(t) {
		return f.load(t)
	}
	if !core(t).Fits(dt) {
		f.check(checkHolds(dt, core(t).Value()))
	}
	return f.convertConstant(t, dt)
}

// convertConstant returns the constant t in dtype dt, converted as by Cast. Its
// value is not read here, so that a compiled function serves every value.
func (f *formula) convertConstant(t *tensor.Tensor, dt dtype.DType) term {
	f.broadcastWith(shapeOf(t))
	i := slices.Index(f.scalars, t)
	if i < 0 {
		i, f.scalars = len(f.scalars), append(f.scalars, t)
	}
	return term{f, f.builder.Param(i, dt)}
}

// loadConverted returns an element of t, of any dtype, as the float dtype dt.
func (f *formula) loadConverted(t *tensor.Tensor, dt dtype.DType) term {
	if isScalar(t) {
		return f.loadAs(t, dt)
	}
	return f.load(t).cast(dt)
}

// constant returns v, which must fit dt.
func (f *formula) constant(dt dtype.DType, v float64) term {
	f.check(checkHolds(dt, v))
	return term{f, f.builder.Const(dt, v)}
}

func (x term) dtype() dtype.DType { return x.f.builder.DType(x.node) }

func (x term) cast(dt dtype.DType) term { return term{x.f, x.f.builder.Cast(x.node, dt)} }

// constant returns a constant of x's type.
func (x term) constant(v float64) term { return x.f.constant(x.dtype(), v) }

// apply calls a scalar function with x as its first argument.
func (x term) apply(fn ir.Func, rest ...term) term {
	x.f.check(checkDType(fn.Row().Accepts, x.dtype()))
	args := [3]uint8{x.node}
	for i, y := range rest {
		args[i+1] = y.node
	}
	return term{x.f, x.f.builder.Apply(fn, args[:1+len(rest)]...)}
}

func (x term) add(y term) term  { return x.apply(ir.Add, y) }
func (x term) sub(y term) term  { return x.apply(ir.Sub, y) }
func (x term) mul(y term) term  { return x.apply(ir.Mul, y) }
func (x term) div(y term) term  { return x.apply(ir.Div, y) }
func (x term) less(y term) term { return x.apply(ir.Less, y) }
func (x term) squared() term    { return x.mul(x) }
func (x term) neg() term        { return x.apply(ir.Neg) }

func (x term) plus(v float64) term  { return x.add(x.constant(v)) }
func (x term) times(v float64) term { return x.mul(x.constant(v)) }
func (x term) is(v float64) term    { return x.apply(ir.Equal, x.constant(v)) }

// scaled is times that adds no node for a factor of 1.
func (x term) scaled(v float64) term {
	if v == 1 {
		return x
	}
	return x.times(v)
}

func (x term) isNaNOrInf() term { return x.apply(ir.IsNaN).apply(ir.Or, x.apply(ir.IsInf)) }

// where returns a where the condition x holds, else b.
func (x term) where(a, b term) term { return x.apply(ir.Where, a, b) }

// call returns the op with expression x, on its inputs broadcast to a shape.
// The formula must not be used afterwards.
func (x term) call(kind ir.Kind, shape []int, out *tensor.Tensor) engine.Call {
	for i, t := range x.f.inputs {
		if !slices.Equal(shapeOf(t), shape) {
			x.f.inputs[i] = t.BroadcastTo(shape...)
		}
	}
	n := len(x.f.inputs)
	return engine.Call{
		Kind: kind, Expr: x.f.builder.Expr(x.node), Scalars: cores(x.f.scalars...),
		In: cores(x.f.inputs...), Out: cores(append(x.f.inputs, out)[n:]...),
	}
}

// evaluate returns x for each element of its formula's shape.
func (s *Scope) evaluate(x term) *tensor.Tensor {
	if x.f.err != nil {
		return fail(x.f.err)
	}
	out := s.empty(x.dtype(), x.f.shape.Shape()...)
	return resultOrError(out, s.store(out, x))
}

// store sets each element of dst, which has x's type, to x.
func (s *Scope) store(dst *tensor.Tensor, x term) error { return s.storeChecked(dst, x, rangeCheck{}) }

// storeChecked is store, subject to a check.
func (s *Scope) storeChecked(dst *tensor.Tensor, x term, check rangeCheck) error {
	if err := cmp.Or(firstFailure(dst), x.f.err); err != nil {
		return err
	}
	if !slices.Equal(x.f.shape.Shape(), shapeOf(dst)) {
		if _, err := x.f.shape.BroadcastTo(shapeOf(dst)...); err != nil {
			return err
		}
	}
	return s.core().Submit(check.on(x.call(ir.Map{}, shapeOf(dst), dst)))
}

// asDType returns x in dtype dt: unlike Cast, x itself if it has that dtype.
func (s *Scope) asDType(x *tensor.Tensor, dt dtype.DType) *tensor.Tensor {
	if x.DType() == dt {
		return x
	}
	return s.Cast(x, dt)
}

// widened returns x in the type that kernels compute in.
func (s *Scope) widened(x *tensor.Tensor) *tensor.Tensor { return s.asDType(x, ir.Wide(x.DType())) }
