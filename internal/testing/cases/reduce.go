package cases

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type reduction struct {
	name   string
	op     func(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor
	ref    func(x *reference.Array, axes ...int) *reference.Array
	dtypes []dtype.DType

	needsElement bool // reducing nothing is an error
	composite    bool // built from other reductions, whose cases cover reductionShapes
}

var reductions = []reduction{
	{name: "Sum", op: (*ops.Scope).Sum, ref: reference.Sum, dtypes: allDTypes},
	{name: "Prod", op: (*ops.Scope).Prod, ref: reference.Prod, dtypes: allDTypes},
	{name: "Max", op: (*ops.Scope).Max, ref: reference.Max, dtypes: allDTypes, needsElement: true},
	{name: "Min", op: (*ops.Scope).Min, ref: reference.Min, dtypes: allDTypes, needsElement: true},
	{name: "Mean", op: (*ops.Scope).Mean, ref: reference.Mean, dtypes: floats},
	{name: "SquaredNorm", op: (*ops.Scope).SquaredNorm, ref: reference.SquaredNorm, dtypes: numbers},
	{name: "Any", op: (*ops.Scope).Any, ref: reference.Any, dtypes: []dtype.DType{dtype.Bool, dtype.F32, dtype.I32}},
	{name: "All", op: (*ops.Scope).All, ref: reference.All, dtypes: []dtype.DType{dtype.Bool, dtype.F32, dtype.I32}},
	{name: "LogSumExp", op: (*ops.Scope).LogSumExp, ref: reference.LogSumExp, dtypes: modelFloats},
	{
		name: "SampleVar", op: (*ops.Scope).SampleVar, dtypes: modelFloats,
		ref: func(x *reference.Array, axes ...int) *reference.Array { return reference.Var(x, 1, axes...) },
	},
	{
		name: "Var", op: (*ops.Scope).Var, dtypes: modelFloats,
		ref: func(x *reference.Array, axes ...int) *reference.Array { return reference.Var(x, 0, axes...) },
	},
	{name: "Norm", op: (*ops.Scope).Norm, ref: reference.Length, dtypes: modelFloats, composite: true},
	{
		name: "Std", op: (*ops.Scope).Std, dtypes: modelFloats, composite: true,
		ref: func(x *reference.Array, axes ...int) *reference.Array { return reference.Std(x, 0, axes...) },
	},
	{
		name: "SampleStd", op: (*ops.Scope).SampleStd, dtypes: modelFloats[:1], composite: true,
		ref: func(x *reference.Array, axes ...int) *reference.Array { return reference.Std(x, 1, axes...) },
	},
	argReduction("ArgMax", (*ops.Scope).ArgMax, reference.ArgMax),
	argReduction("ArgMin", (*ops.Scope).ArgMin, reference.ArgMin),
}

func argReduction(name string, op func(*ops.Scope, *tensor.Tensor, int) *tensor.Tensor, ref func(*reference.Array, int) *reference.Array) reduction {
	return reduction{
		name: name, dtypes: allDTypes, needsElement: true,
		op:  func(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor { return op(s, x, axes[0]) },
		ref: func(x *reference.Array, axes ...int) *reference.Array { return ref(x, axes[0]) },
	}
}

func (r reduction) over(c *check, x operand, axes ...int) {
	c.detail = fmt.Sprint("axes ", axes)
	c.want(r.ref(x.ref, axes...)).from(r.op(c.s, x.dev, axes...))
}

// values returns an input whose result depends on single elements.
func (r reduction) values(c *check, dt dtype.DType, shape ...int) *reference.Array {
	switch {
	case r.name == "Any":
		return c.sprinkled(reference.New(dt, shape, 0), 1, -1, 1)
	case r.name == "All":
		return c.sprinkled(reference.New(dt, shape, 1, -3), 0, 0, 0)
	case r.name == "Prod" && reference.Count(shape) > 1000:
		return c.sprinkled(reference.New(dt, shape, 1, -1, 1), 3, -0.5, 2, 5)
	case r.name == "Prod" && dt.IsFloat():
		return c.between(dt, -1.25, -0.75, shape...)
	default:
		return c.ordinary(dt, shape...)
	}
}

// reductionShapes reach each way of sharing out a reduction: a thread or a
// workgroup to a row, columns side by side, and several passes.
var reductionShapes = []struct {
	shape []int
	axis  int
}{
	{[]int{1031, 3}, 1},
	{[]int{5, 1028}, 1},
	{[]int{70001}, 0},
	{[]int{301, 68}, 0},
	{[]int{20011, 3}, 0},
	{[]int{3, 1, 5}, 1},
}

func reductionCases(t *table) {
	for _, r := range reductions {
		for _, dt := range r.dtypes {
			t.add(name(r.name, dt), func(c *check) { r.over(c, c.input(anyhow, r.values(c, dt, 3, 7, 37)), -1) })
		}
		shapes := reductionShapes
		if r.composite {
			shapes = nil
		}
		for _, s := range shapes {
			t.add(name(r.name, s.shape, fmt.Sprint("axis ", s.axis)), func(c *check) {
				r.over(c, c.input(dense, r.values(c, r.dtypes[0], s.shape...)), s.axis)
			})
		}
		t.add(name(r.name, "empty"), r.emptyCase)
		t.add(name(r.name, "not finite"), r.notFiniteCase)
	}
	sumCases(t, reductions[0])
	t.add("Var/large mean", func(c *check) {
		x := c.input(dense, c.between(dtype.F32, 999, 1001, 4, 500))
		c.want(reference.Var(x.ref, 0, 1)).from(c.s.Var(x.dev, 1))
	})
	t.add("LogSumExp/large values", func(c *check) {
		x := c.input(dense, reference.Concat(0, c.between(dtype.F32, 990, 1000, 2, 50), c.between(dtype.F32, -1000, -990, 2, 50)))
		c.want(reference.LogSumExp(x.ref, 1)).from(c.s.LogSumExp(x.dev, 1))
	})
}

func (r reduction) emptyCase(c *check) {
	x := c.random(dense, r.dtypes[0], 3, 0)
	r.over(c, x, 0)
	if r.needsElement {
		c.refuses(r.op(c.s, x.dev, 1), tensor.ErrShape)
	} else {
		r.over(c, x, 1)
	}
}

// notFiniteCase has one special line to a row, among them lines of nothing but
// an infinity, which a fold that starts from the largest finite value gets wrong.
func (r reduction) notFiniteCase(c *check) {
	const n = 1028
	row := func(values ...float64) *reference.Array {
		return c.sprinkled(reference.New(dtype.F32, []int{1, n}, 1, -1), values...)
	}
	only := func(v float64) *reference.Array { return reference.New(dtype.F32, []int{1, n}, v) }
	rows := reference.Concat(0, row(nan), row(nan, inf, nan), row(inf), row(-inf), row(inf, -inf), only(inf), only(-inf), only(nan), row())
	r.over(c, c.input(dense, rows), 1)
	r.over(c, c.input(dense, rows.T()), 0)
}

// sumCases cover the axes and layouts, which all reductions handle alike.
func sumCases(t *table, sum reduction) {
	for _, l := range layouts {
		t.add(name("Sum", l), func(c *check) {
			x := c.random(l, dtype.F32, 5, 6, 7, 20)
			for _, axes := range [][]int{{}, {1}, {0, 2}, {-1, 1}} {
				sum.over(c, x, axes...)
			}
		})
	}
	t.add("Sum/scalar", func(c *check) { sum.over(c, c.random(offset, dtype.F32)) })
	t.add("Sum/rank 8", func(c *check) { sum.over(c, c.random(strided, dtype.I32, 2, 3, 2, 3, 2, 3, 2, 3), 0, 2, 5, 7) })
	t.add("Sum/wraps", func(c *check) { sum.over(c, c.edgy(dense, dtype.I32, 3, 500), 1) })
	t.add("Sum/no drift", func(c *check) { sum.over(c, c.input(dense, reference.New(dtype.F32, []int{200_000, 2}, 0.1)), 0) })
}

func cumSumCases(t *table) {
	scan := func(c *check, x operand, axis int) {
		c.want(reference.CumSum(x.ref, axis)).from(c.s.CumSum(x.dev, axis))
	}
	for _, dt := range allDTypes {
		t.add(name("CumSum", dt), func(c *check) { scan(c, c.random(anyhow, dt, 3, 7, 37), -1) })
	}
	for _, s := range reductionShapes {
		t.add(name("CumSum", s.shape, fmt.Sprint("axis ", s.axis)), func(c *check) { scan(c, c.random(dense, dtype.I32, s.shape...), s.axis) })
	}
	t.add("CumSum/long floats", func(c *check) { scan(c, c.random(reversed, dtype.F32, 2, 5003), 1) })
	t.add("CumSum/empty", func(c *check) { scan(c, c.random(dense, dtype.F32, 3, 0), 1) })
	t.add("CumSum/not finite", func(c *check) {
		scan(c, c.input(dense, c.sprinkled(c.ordinary(dtype.F32, 3, 700), inf, inf, -inf, nan)), 1)
	})
}

func cumProdCases(t *table) {
	scan := func(c *check, x operand, axis int) {
		c.want(reference.CumProd(x.ref, axis)).from(c.s.CumProd(x.dev, axis))
	}
	for _, dt := range allDTypes {
		t.add(name("CumProd", dt), func(c *check) { scan(c, c.random(anyhow, dt, 3, 7, 5), 1) })
	}
	for _, n := range []int{0, 1, 2, 5003} {
		t.add(name("CumProd", []int{n}), func(c *check) { scan(c, c.input(anyhow, c.between(dtype.F32, 0.9, 1.1, 2, n)), -1) })
	}
	t.add("CumProd/not finite", func(c *check) {
		scan(c, c.input(dense, c.sprinkled(c.ordinary(dtype.F32, 3, 70), inf, 0, 0, -inf, nan)), 1)
	})
	t.add("CumProd/stretches that overflow", func(c *check) {
		scan(c, c.input(dense, reference.New(dtype.F32, []int{2, 6}, 1e-30, 1, 1e30, 1e30, 1e-30, 1e-30, 1e30, 1, 1e-30, -1e-30, 1e30, 1e30)), 1)
		doubling := reference.New(dtype.F32, []int{600}, 2)
		doubling.Data[0] = 0
		x := c.input(dense, doubling)
		scan(c, x, 0)
		want := reference.New(dtype.F32, doubling.Shape, 0)
		want.Data[0] = inf
		c.roughly(want).from(gradientOf(c, func(c *check, in tensors) *tensor.Tensor { return c.s.Sum(c.s.CumProd(in[0], 0)) }, tensors{x.dev})[0])
	})
}
