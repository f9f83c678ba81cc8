package cases

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Each op's gradient is held against PyTorch's, which settles what it means, and against
// central differences of the op itself in f64, which owe nothing to any rule.

func gradientCases(t *table) {
	for _, g := range storedGradients() {
		t.add(g.caseName("gradient"), func(c *check) { g.check(c, g.gradient) })
		// These have rules of their own, or work differently on a GPU.
		if slices.Contains([]string{"Conv2D/grouped", "MaxPool2D", "IndexSelect", "Softmax", "LayerNorm", "Attention"}, g.name) {
			t.add(g.caseName("second derivative"), g.checkSecondDerivative)
		}
	}
}

// A storedGradient is an entry of stored/gradients.py, with Weft's side of it.
type storedGradient struct {
	storedEntry
	op storedCall
}

func storedGradients() []storedGradient {
	calls := storedCalls()
	maps.Copy(calls, gradientCalls)
	return mapped(parseEntries(storedGradientsText), func(e storedEntry) storedGradient { return storedGradient{e, e.call(calls)} })
}

func (g storedGradient) caseName(kind string) string {
	op, variant, _ := strings.Cut(g.name, "/")
	return strings.TrimSpace(op + "/" + kind + " " + variant)
}

// A function is one that a case differentiates. Its result has one element.
type function func(c *check, in tensors) *tensor.Tensor

// in returns the case with another scope. An error that it records is lost, so it is for
// calls whose results carry their errors.
func (c *check) in(s *ops.Scope) *check {
	inner := *c
	inner.s = s
	return &inner
}

// value returns the sum of the op's float results, each element with its own weight.
func (g storedGradient) value(c *check, in tensors) *tensor.Tensor {
	if strings.HasSuffix(g.name, "Assign") {
		in = append(tensors{c.s.Contiguous(in[0])}, in[1:]...)
	}
	return weightedSum(c.s, g.op(c, in))
}

func weightedSum(s *ops.Scope, results tensors) *tensor.Tensor {
	sum := s.Scalar(0)
	for _, y := range results {
		if y.Err() != nil || y.DType().IsFloat() {
			weights := make([]float64, y.Len())
			for i := range weights {
				weights[i] = float64(i*7%11-5)/4 + 0.125
			}
			if y.DType() != dtype.F64 {
				y = s.Cast(y, dtype.F32)
			}
			sum = s.Add(sum, s.Sum(s.Mul(y, ops.FromSliceAs(s, y.DType(), weights).View(y.Shape()...))))
		}
	}
	return sum
}

func (g storedGradient) gradient(c *check, in tensors) tensors { return gradientOf(c, g.value, in) }

// gradientOf returns the gradient of f for each of its float inputs.
func gradientOf(c *check, f function, in tensors) tensors {
	wrt := slices.DeleteFunc(slices.Clone(in), func(x *tensor.Tensor) bool { return !x.DType().IsFloat() })
	_, grads := c.s.Grad(wrt, func(s *ops.Scope) *tensor.Tensor { return f(c.in(s), in) })
	return grads
}

// check holds a way to get the entry's gradients against both truths.
func (g storedGradient) check(c *check, gradient storedCall) {
	inputs, inErr := g.arrays("in")
	stored, outErr := g.arrays("out")
	c.require(g.op != nil, "no call for stored gradient %q", g.name)
	if !c.ok(errors.Join(inErr, outErr)) {
		return
	}
	wants := mapped(stored, c.roughly)
	grads := gradient(c, c.inputs(inputs))
	c.matchAll(wants, grads)
	if g.name != "Detach" { // whose purpose is to differ
		c.detail = "central differences"
		c.matchAll(mapped(c.centralDifferences(g.value, inputs), c.roughly), grads)
	}
}

// checkSecondDerivative checks a Hessian-vector product: the gradient of a weighted sum of
// the gradients.
func (g storedGradient) checkSecondDerivative(c *check) {
	inputs, err := g.arrays("in")
	slope := func(c *check, in tensors) *tensor.Tensor { return weightedSum(c.s, g.gradient(c, in)) }
	if c.ok(err) {
		c.matchAll(mapped(c.centralDifferences(slope, inputs), c.roughly), gradientOf(c, slope, c.inputs(inputs)))
	}
}

func (c *check) inputs(arrays []*reference.Array) tensors {
	return mapped(arrays, func(a *reference.Array) *tensor.Tensor { return c.input(anyhow, a).dev })
}

// onCPU runs a body with the case on a CPU device of its own, which has f64.
func (c *check) onCPU(body func(exact *check)) {
	if dev, err := cpu.Open(c.ctx, cpu.Options{Threads: 1}); c.ok(err) {
		defer dev.Close()
		body(c.in(ops.NewScope(c.ctx, dev)))
	}
}

// uploadWide puts an array on the device, in f64 if it holds floats.
func (c *check) uploadWide(a *reference.Array) *tensor.Tensor {
	if a.DType.IsFloat() {
		a = a.As(dtype.F64)
	}
	return upload(c.s, a)
}

// centralDifferences estimates the gradient of f for each of its float inputs, on the CPU
// in f64. With this step they are right to about nine digits.
func (c *check) centralDifferences(f function, inputs []*reference.Array) (grads []*reference.Array) {
	const step = 0x1p-18
	c.onCPU(func(exact *check) {
		at := func(x *float64, shift float64) float64 {
			shifted, was := exact.in(exact.s.Child()), *x
			defer shifted.s.Close()
			*x += shift
			value, err := tensor.Item[float64](c.ctx, f(shifted, mapped(inputs, shifted.uploadWide)))
			*x = was
			c.ok(err)
			return value
		}
		for _, a := range inputs {
			if a.DType.IsFloat() {
				grad := reference.New(dtype.F32, a.Shape, math.NaN())
				for i := range a.Data {
					grad.Data[i] = (at(&a.Data[i], step) - at(&a.Data[i], -step)) / (2 * step)
				}
				grads = append(grads, grad)
			}
		}
	})
	return grads
}

// gradientCalls are those of stored/gradients.py that generate.py does not have.
var gradientCalls = map[string]storedCall{
	"Cast/floats": func(c *check, in tensors) tensors {
		if in[0].DType() == dtype.F64 { // where rounding would spoil the differences
			return in
		}
		return tensors{c.s.Cast(in[0], dtype.BF16)}
	},
	"Gemm/scales": func(c *check, in tensors) tensors {
		return tensors{c.s.Gemm(in[0], in[1], ops.GemmOptions{ScaleA: in[2], ScaleB: in[3], Activation: ops.SiLU})}
	},
	"Einsum/diagonal": func(c *check, in tensors) tensors { return tensors{c.s.Einsum("bii,bi->b", in...)} },
	"MaxPool2D/wide windows": func(c *check, in tensors) tensors {
		return tensors{c.s.MaxPool2D(in[0], ops.PoolOptions{Size: [2]int{6, 3}, Stride: [2]int{1, 1}, Dilation: [2]int{1, 2}})}
	},
	"AvgPool2D/whole image": func(c *check, in tensors) tensors { return tensors{c.s.AvgPool2D(in[0], ops.PoolOptions{})} },
	"GemmPlan": func(c *check, in tensors) tensors {
		d := c.s.Contiguous(in[2]) // as in BLAS, it is both C and the destination
		plan, err := ops.NewGemmPlan(d, in[0], in[1], ops.GemmOptions{Alpha: new(0.5), Beta: -2, C: d, Bias: in[3], Activation: ops.GELU}, ops.PlanOptions{})
		return planResults(errors.Join(err, plan.Run(c.s)), d)
	},
	"ConvPlan": func(c *check, in tensors) tensors {
		y := c.s.Zeros(in[0].DType(), 2, 4, 5, 3).Permute(0, 3, 1, 2)
		plan, err := ops.NewConvPlan(y, in[0], in[1], ops.ConvOptions{Padding: oneRound, Bias: in[2]}, ops.PlanOptions{})
		return planResults(errors.Join(err, plan.Run(c.s)), y)
	},
	"MatVecsPlan": func(c *check, in tensors) tensors {
		dt := dtype.F32
		if in[0].DType() == dtype.F64 {
			dt = dtype.F64
		}
		ys := tensors{c.s.Zeros(dt, 3), c.s.Zeros(dt, 2)}
		plan, err := ops.NewMatVecsPlan(ys, in[0], in[1:], ops.PlanOptions{})
		return planResults(errors.Join(err, plan.Run(c.s)), ys...)
	},
}

// planResults returns a plan's destinations or, if it failed, a result that fails too.
func planResults(err error, destinations ...*tensor.Tensor) tensors {
	if err != nil {
		return tensors{nil}
	}
	return destinations
}
