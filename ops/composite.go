package ops

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// A composite is a function of one float that is a formula of the scalar functions. Its
// slope is written out, since the one derived from the formula would be wrong wherever the
// formula has a kink that the function has not, as |x| has at 0.
type composite struct{ value, slope func(x term) term }

// composite returns a function of each element of x.
func (s *Scope) composite(name string, x *tensor.Tensor, c composite) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor {
		if isScalar(x) {
			return s.foldComposite(x, c)
		}
		return s.withRule(c.gradient, func(in []*tensor.Tensor) *tensor.Tensor {
			if err := checkDType(ir.Floats, x.DType()); err != nil {
				return fail(err)
			}
			f := spareFormula()
			defer f.recycle()
			return s.evaluate(c.value(f.loadWide(in[0])).cast(x.DType()))
		}, x)
	})
}

func (c composite) gradient(b *backward) {
	var f formula
	g := f.load(b.g())
	b.add(b.inputs[0], b.evaluate(zeroWhereUnused(g, g.mul(c.slope(f.loadWide(b.saved[0]))), b.recording() != nil)))
}

// foldComposite returns the function of a Scalar, which it computes on the host in float64.
func (s *Scope) foldComposite(x *tensor.Tensor, c composite) *tensor.Tensor {
	var f formula
	result := c.value(term{&f, f.builder.Param(0, dtype.F64)})
	if f.err != nil {
		return fail(f.err)
	}
	expr := f.builder.Expr(result.node)
	return s.fold(dtype.F32, func(args [3]float64) (float64, error) { return interpret(expr, args[0]), nil }, x)
}

// interpret evaluates an expression of float64 and bools that has one parameter.
func interpret(expr ir.Expr, parameter float64) float64 {
	values := make([]float64, len(expr))
	for i, node := range expr {
		switch args := node.Args; {
		case node.Func == ir.Param:
			values[i] = parameter
		case node.Func == ir.Const:
			values[i] = node.Float()
		case node.Func != ir.Where:
			values[i] = node.Func.Row().Float(values[args[0]], values[args[1]])
		case values[args[0]] != 0:
			values[i] = values[args[1]]
		default:
			values[i] = values[args[2]]
		}
	}
	return values[len(expr)-1]
}

func (x term) above(v float64) term   { return x.constant(v).less(x) }
func (x term) below(v float64) term   { return x.less(x.constant(v)) }
func (x term) atLeast(v float64) term { return x.apply(ir.Max, x.constant(v)) }
func (x term) atMost(v float64) term  { return x.apply(ir.Min, x.constant(v)) }
