package cases

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
)

var activations = []struct {
	name string
	ref  reference.Unary
}{
	ops.NoActivation: {"identity", reference.Identity},
	ops.ReLU:         {"ReLU", reference.ReLU},
	ops.GELU:         {"GELU", reference.GELU},
	ops.GELUTanh:     {"GELUTanh", reference.GELUTanh},
	ops.SiLU:         {"SiLU", reference.SiLU},
}

// A gemm describes one product. Its zero fields take the values in complete.
type gemm struct {
	batch      []int
	m, n, k    int
	a, b, d    dtype.DType
	la, lb, ld layout

	kernel       ops.Kernel
	alpha        *float64
	beta         float64
	inPlace      bool // C is the destination
	bias, scales bool
	activation   ops.Activation
}

func gemmCases(t *table) {
	for activation, a := range activations {
		for _, bias := range []bool{false, true} {
			g := gemm{alpha: new(0.25), activation: ops.Activation(activation), bias: bias}
			t.add(name("Gemm", a.name, fmt.Sprint("bias=", bias)), g.call)
		}
	}
	t.add("Gemm/beta", gemm{beta: -1.5, alpha: new(0.5), bias: true, batch: []int{2}}.call)
	t.add("Gemm/alpha 0", gemm{alpha: new(0.0), beta: 2}.call)
	for _, g := range []gemm{
		{a: dtype.F64, d: dtype.F64, alpha: new(0.1), beta: 0.3, bias: true, activation: ops.GELU},
		{a: dtype.F32, b: dtype.F16, lb: transposed, bias: true},
		{a: dtype.BF16, b: dtype.F32, la: offset},
		{a: dtype.F16, d: dtype.F16, bias: true, beta: 1, activation: ops.ReLU},
		{a: dtype.BF16, b: dtype.F16, d: dtype.BF16},
		{a: dtype.F8E4M3FN, d: dtype.BF16, scales: true, lb: transposed},
		{a: dtype.F8E5M2, b: dtype.F8E4M3FN, scales: true, la: strided},
		{a: dtype.F16, b: dtype.F8E5M2, d: dtype.F8E4M3FN, scales: true},
		{a: dtype.I8, d: dtype.I32, lb: transposed, k: 36, alpha: new(3.0), beta: -1, bias: true, activation: ops.ReLU},
		{a: dtype.I8, scales: true, bias: true},
	} {
		g = g.complete()
		t.add(name("Gemm", g.a, g.b, g.d), g.call)
	}
	for kernel, kernelName := range []string{ops.KernelAuto: "auto", ops.KernelNaive: "naive", ops.KernelTiled: "tiled"} {
		for _, la := range []layout{padded, transposed} {
			for _, lb := range []layout{padded, transposed} {
				t.add(name("Gemm", kernelName, la, lb), gemm{kernel: ops.Kernel(kernel), m: 67, n: 131, k: 35, la: la, lb: lb}.call)
			}
		}
	}
	gemmPlanCases(t)
}

func gemmPlanCases(t *table) {
	for _, l := range writableLayouts {
		t.add(name("GemmPlan", "to "+l), gemm{ld: l, batch: []int{2}, beta: 0.5, inPlace: true}.planned)
	}
	for _, d := range floats[2:] {
		t.add(name("GemmPlan", "to", d), gemm{d: d, ld: offset}.planned)
	}
	t.add("GemmPlan/overwrites a factor", func(c *check) {
		x, y := c.destination(dense, c.ordinary(dtype.F32, 67, 67)), c.random(dense, dtype.F32, 67, 67)
		if p, err := ops.NewGemmPlan(x.dev, x.dev, y.dev, ops.GemmOptions{}, ops.PlanOptions{}); c.ok(err) {
			c.ok(p.Run(c.s))
			x.becomes(reference.MatMul(x.ref, y.ref))
		}
	})
	// Each algorithm is a shader of its own for each of these, so each changes several things at once.
	for _, each := range []struct {
		name string
		gemm
	}{
		{"whole tiles", gemm{m: 128, n: 256, k: 64}},
		{"ragged", gemm{m: 131, n: 133, k: 37, lb: transposed, ld: offset, bias: true, activation: ops.ReLU}},
		{"transposed batch", gemm{batch: []int{2}, m: 68, n: 36, k: 44, la: transposed, lb: padded, beta: 2, inPlace: true}},
		{"long and narrow floats", gemm{m: 9, n: 20, k: 4100, a: dtype.F16, la: transposed, lb: transposed}},
		{"bytes", gemm{m: 35, n: 21, k: 68, a: dtype.I8, d: dtype.I32, lb: transposed}},
		{"f64", gemm{m: 35, n: 21, k: 300, a: dtype.F64, d: dtype.F64}},
		{"row by rows", gemm{m: 1, n: 67, k: 2052, lb: transposed, bias: true}},
		{"row by columns", gemm{m: 1, n: 67, k: 2051}},
	} {
		t.add(name("GemmPlan", "every algorithm", each.name), each.everyAlgorithm)
	}
}

func (g gemm) complete() gemm {
	g.m, g.n, g.k = cmp.Or(g.m, 19), cmp.Or(g.n, 21), cmp.Or(g.k, 37)
	g.a, g.d = cmp.Or(g.a, dtype.F32), cmp.Or(g.d, dtype.F32)
	g.b = cmp.Or(g.b, g.a)
	g.la, g.lb, g.ld = cmp.Or(g.la, dense), cmp.Or(g.lb, dense), cmp.Or(g.ld, dense)
	return g
}

// A gemmRun is a product with its operands on the device.
type gemmRun struct {
	a, b, d operand
	opts    ops.GemmOptions
	want    *reference.Array
}

func (g gemm) prepare(c *check) gemmRun {
	g = g.complete()
	shape := func(rows, columns int) []int { return slices.Concat(g.batch, []int{rows, columns}) }
	r := gemmRun{a: c.random(g.la, g.a, shape(g.m, g.k)...), b: c.random(g.lb, g.b, shape(g.k, g.n)...)}
	var addend, bias, scaleA, scaleB operand
	if g.inPlace {
		r.d = c.destination(g.ld, c.ordinary(g.d, shape(g.m, g.n)...))
		addend = r.d
	} else {
		r.d = c.output(g.ld, g.d, shape(g.m, g.n)...)
		if g.beta != 0 {
			addend = c.random(anyhow, g.d, g.m, g.n)
		}
	}
	if g.bias {
		bias = c.random(dense, g.d, g.n)
	}
	alpha := *cmp.Or(g.alpha, new(1.0))
	if g.scales {
		scaleA, scaleB = c.random(offset, dtype.F32), c.random(dense, dtype.F32)
		alpha *= scaleA.ref.At() * scaleB.ref.At()
	}
	sums := reference.MatMul(r.a.ref, r.b.ref).As(g.d)
	r.want = reference.Epilogue{Alpha: alpha, Beta: g.beta, C: addend.ref, Bias: bias.ref, Activation: activations[g.activation].ref}.Of(sums)
	r.opts = ops.GemmOptions{
		Kernel: g.kernel, DType: g.d, Alpha: g.alpha, Beta: g.beta, C: addend.dev,
		Bias: bias.dev, Activation: g.activation, ScaleA: scaleA.dev, ScaleB: scaleB.dev,
	}
	return r
}

func (g gemm) call(c *check) {
	r := g.prepare(c)
	c.want(r.want).from(c.s.Gemm(r.a.dev, r.b.dev, r.opts))
}

func (r gemmRun) plan(c *check) (*ops.GemmPlan, bool) {
	r.d.becomes(r.want)
	p, err := ops.NewGemmPlan(r.d.dev, r.a.dev, r.b.dev, r.opts, ops.PlanOptions{})
	return p, c.ok(err)
}

func (g gemm) planned(c *check) {
	if p, ok := g.prepare(c).plan(c); ok {
		c.ok(p.Run(c.s))
	}
}

func (g gemm) everyAlgorithm(c *check) {
	r := g.prepare(c)
	if p, ok := r.plan(c); ok {
		c.eachAlgorithm(p, r.d)
	}
}

// longLoopCase is longer than the 65,535 turns after which some drivers cut a loop short.
func longLoopCase(c *check) {
	const k = 200_000
	ones := c.s.Ones(dtype.F32, 2, k)
	for _, kernel := range []ops.Kernel{ops.KernelAuto, ops.KernelNaive, ops.KernelTiled} {
		c.equals(c.s.Gemm(ones.Select(0, 0), ones.Select(0, 1), ops.GemmOptions{Kernel: kernel}), dtype.F32, nil, k)
	}
	for _, n := range []int{1, 2} {
		rows := ones.Narrow(0, 0, n)
		r := gemmRun{a: operand{dev: rows}, b: operand{dev: rows.T()}, d: c.output(dense, dtype.F32, n, n), want: reference.New(dtype.F32, []int{n, n}, k)}
		if p, ok := r.plan(c); ok {
			c.eachAlgorithm(p, r.d)
		}
	}
}
