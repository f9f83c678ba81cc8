package operator

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/ops"
)

func reductionRows() map[string]row {
	type scope = *ops.Scope
	return map[string]row{
		"ReduceL1":        reduction(18, mayOverflow, func(c *call, x *Tensor, axes []int) *Tensor { return c.Sum(c.Abs(x), axes...) }),
		"ReduceL2":        reduction(18, mayOverflow, ofFloats(scope.Norm)),
		"ReduceLogSum":    reduction(18, needsInt64, ofFloats(func(s scope, x *Tensor, axes ...int) *Tensor { return s.Log(s.Sum(x, axes...)) })),
		"ReduceLogSumExp": reduction(18, needsInt64, ofFloats(scope.LogSumExp)),
		"ReduceMax":       reduction(18, needsInt64, extreme(true)),
		"ReduceMean":      reduction(18, mayOverflow, reduceMean),
		"ReduceMin":       reduction(18, needsInt64, extreme(false)),
		"ReduceProd":      reduction(18, mayOverflow, ofAnyDType(scope.Prod)),
		"ReduceSum":       reduction(13, mayOverflow, ofAnyDType(scope.Sum)),
		"ReduceSumSquare": reduction(18, mayOverflow, ofAnyDType(scope.SquaredNorm)),

		"ArgMax": {in: arity{1, 1}, traits: needsInt64, build: argExtreme(scope.ArgMax)},
		"ArgMin": {in: arity{1, 1}, traits: needsInt64, build: argExtreme(scope.ArgMin)},

		"Hardmax":    {in: arity{1, 1}, build: alongRows(hardmax)},
		"LogSoftmax": {in: arity{1, 1}, traits: widens, build: alongRows(logSoftmax)},
		"Softmax":    {in: arity{1, 1}, build: alongRows(scope.Softmax)},
	}
}

// A reducer folds x over some axes, which may include ops.KeepDims.
type reducer func(c *call, x *Tensor, axes []int) *Tensor

// reduction returns the row of a reduction whose axes are an input from some opset on.
func reduction(axesAreInput int, traits Traits, reduce reducer) row {
	return row{in: arity{1, 2}, host: []int{1}, traits: Cheap | widens | traits, build: func(n *node) function {
		listed, keep, noneMeansNone := n.intsOrInput("axes", axesAreInput, 1), n.flagOn("keepdims"), n.flag("noop_with_empty_axes")
		return func(c *call) *Tensor {
			x, axes := c.in(0), listed(c)
			switch {
			case len(axes) > 0:
				axes = axesOf(axes, x.Rank())
			case noneMeansNone: // each element is folded alone, which squares it, for instance
				return c.reshape(c.narrowed(reduce(c, c.reshape(x, x.Len(), 1), []int{1}), x), x.Shape()...)
			default:
				axes = span(0, x.Rank())
			}
			if keep {
				axes = append(axes, ops.KeepDims)
			}
			return c.narrowed(reduce(c, x, axes), x)
		}
	}}
}

func ofAnyDType(f func(*ops.Scope, *Tensor, ...int) *Tensor) reducer {
	return func(c *call, x *Tensor, axes []int) *Tensor { return f(c.Scope, x, axes...) }
}

func ofFloats(f func(*ops.Scope, *Tensor, ...int) *Tensor) reducer {
	return func(c *call, x *Tensor, axes []int) *Tensor {
		return c.throughFloats(x, func(x *Tensor) *Tensor { return f(c.Scope, x, axes...) })
	}
}

func reduceMean(c *call, x *Tensor, axes []int) *Tensor {
	if x.DType().IsFloat() {
		return c.Mean(x, axes...)
	}
	sums := valid(c.Sum(x, axes...))
	return c.Div(sums, c.Scalar(float64(x.Len()/max(sums.Len(), 1))))
}

// extreme returns the reducer to the greatest or the least element, which for none is the dtype's other extreme.
func extreme(greatest bool) reducer {
	return func(c *call, x *Tensor, axes []int) *Tensor {
		isEmpty := slices.ContainsFunc(axes, func(axis int) bool { return axis != ops.KeepDims && x.Dim(axis) == 0 })
		if !isEmpty && greatest {
			return c.Max(x, axes...)
		}
		if !isEmpty {
			return c.Min(x, axes...)
		}
		dt, shape := c.dtype(0), valid(c.Any(x, axes...)).Shape()
		switch least, most := limitsOf(dt); {
		case greatest:
			return c.Full(dt, least, shape...)
		case dt == dtype.I64:
			return c.fill(int64s([]int{math.MaxInt64}), shape...)
		default:
			return c.Full(dt, most, shape...)
		}
	}
}

// An axisOp works along one axis.
type axisOp func(s *ops.Scope, x *Tensor, axis int) *Tensor

func argExtreme(find axisOp) func(*node) function {
	return func(n *node) function {
		axis, keep, last := n.int("axis", 0), n.flagOn("keepdims"), n.flag("select_last_index")
		return func(c *call) *Tensor {
			x := c.in(0)
			axis := axisOf(axis, x.Rank())
			var at *Tensor
			if last {
				at = c.Sub(c.Scalar(float64(x.Dim(axis)-1)), find(c.Scope, reversed(x, axis), axis))
			} else {
				at = find(c.Scope, x, axis)
			}
			if keep {
				at = at.Unsqueeze(axis)
			}
			return c.Cast(at, dtype.I64)
		}
	}
}

// alongRows builds Softmax and its kin. Before opset 13 they work on all axes from the given one together.
func alongRows(f axisOp) func(*node) function {
	return func(n *node) function {
		if n.opset >= 13 {
			axis := n.int("axis", -1)
			return func(c *call) *Tensor { return f(c.Scope, c.in(0), axis) }
		}
		axis := n.int("axis", 1)
		return func(c *call) *Tensor {
			return c.mergingFrom(c.in(0), axis, func(rows *Tensor) *Tensor { return f(c.Scope, rows, -1) })
		}
	}
}

// mergingFrom applies a function to x with its axes from a given one merged, and then parts them again.
func (c *call) mergingFrom(x *Tensor, axis int, f func(rows *Tensor) *Tensor) *Tensor {
	shape := x.Shape()
	axis = axisOf(axis, len(shape))
	return c.reshape(f(c.reshape(x, append(slices.Clone(shape[:axis]), intmath.Product(shape[axis:]))...)), shape...)
}

// logSoftmax keeps the digits of a result near 0, as the standard asks and LogSoftmax of package ops
// does not: it leaves the 1 that the greatest element gives out of the sum, and takes log1p of the rest.
func logSoftmax(s *ops.Scope, x *Tensor, axis int) *Tensor {
	if axis = axisOf(axis, x.Rank()); x.Len() == 0 {
		return x
	}
	shifted := s.Sub(x, s.Detach(s.Max(x, axis, ops.KeepDims)))
	isGreatest := s.Equal(shifted, s.Scalar(0))
	rest := s.Sum(s.Where(isGreatest, shifted, s.Exp(shifted)), axis, ops.KeepDims) // a 0 with the slope of eˣ
	ties := s.Sub(s.Sum(s.Cast(isGreatest, x.DType()), axis, ops.KeepDims), s.Scalar(1))
	return s.Sub(shifted, s.Log1p(s.Add(rest, ties)))
}

func hardmax(s *ops.Scope, x *Tensor, axis int) *Tensor {
	axis = axisOf(axis, x.Rank())
	if x.Len() == 0 {
		return x
	}
	return moveAxis(s.OneHot(x.DType(), s.ArgMax(x, axis), x.Dim(axis)), -1, axis)
}
