package plan_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// plainCaps are what WebGPU promises of every adapter.
func plainCaps(class backend.Class) plan.Caps {
	return plan.Caps{
		Class: class, MaxBinding: 128 << 20, BindingAlign: 256, MaxBindings: 8, MaxWorkgroups: 65535,
		MaxInvocations: 256, MaxSharedMemory: 16 << 10, MaxWork: 1 << 30,
	}
}

func richCaps(class backend.Class) plan.Caps {
	c := plainCaps(class)
	c.Subgroups, c.F16, c.F64, c.I64, c.PackedDot = true, true, true, true, true
	c.MaxSharedMemory = 32 << 10
	return c
}

func crampedCaps(class backend.Class) plan.Caps {
	c := richCaps(class)
	c.MaxBinding, c.MaxWorkgroups, c.MaxWork = 4<<10, 3, 1<<14
	return c
}

// checkLimits holds a plan to the rules of package plan.
func checkLimits(t *testing.T, op *ir.Op, caps plan.Caps, p *plan.Plan) {
	t.Helper()
	var sizes []int
	for _, o := range slices.Concat(op.In, op.Out) {
		_, end := o.Bytes()
		sizes = append(sizes, (end+15)&^15)
	}
	sizes = append(sizes, p.Scratch...)
	for _, d := range p.Dispatches {
		if d.Work > caps.MaxWork || int(slices.Max(d.Groups[:])) > caps.MaxWorkgroups || slices.Min(d.Groups[:]) == 0 {
			t.Fatalf("%+v: %s has work %d in groups %v", op, d.Shader.Name, d.Work, d.Groups)
		}
		for i, b := range d.Bindings {
			outside := b.Offset < 0 || b.Offset%caps.BindingAlign != 0 || b.Size <= 0 || b.Size > caps.MaxBinding || b.Offset+b.Size > sizes[b.Buffer]
			clashes := slices.ContainsFunc(d.Bindings[:i], func(a plan.Binding) bool { return a.Buffer == b.Buffer && (a.Writable || b.Writable) })
			if outside || clashes || b.Writable && b.Buffer < len(op.In) {
				t.Fatalf("%+v: %s binds %+v of buffers %v", op, d.Shader.Name, d.Bindings, sizes)
			}
		}
	}
}

func TestPlansKeepWithinLimits(t *testing.T) {
	for _, sampler := range samplers {
		t.Run(sampler.name, func(t *testing.T) {
			for seed := range 40 {
				s := newSample(seed, sampler.draw)
				caps := crampedCaps(pick(s, backend.Software, backend.Discrete))
				p, err := plan.Lower(&s.op, caps)
				if errors.Is(err, backend.ErrDecompose) {
					continue
				}
				if err != nil {
					t.Fatalf("%v: %v", s, err)
				}
				checkLimits(t, &s.op, caps, p)
			}
		})
	}
}

func dense(d dtype.DType, shape ...int) ir.Operand {
	return ir.Operand{Layout: layout.Dense(shape...), DType: d}
}

func transposed(d dtype.DType, rows, cols int) ir.Operand {
	o := dense(d, cols, rows)
	o.Layout, _ = o.Transpose(0, 1)
	return o
}

func operands(o ...ir.Operand) []ir.Operand { return o }

func TestLargeOpsTakeFewDispatches(t *testing.T) {
	const vocabulary, width, long = 50257, 768, 100_000_000
	f32 := ir.Expr{node(ir.Input, dtype.F32, 0)}
	tokens := dense(dtype.I32, width, 128)
	tokens.Strides = [layout.MaxRank]int{0, 1}
	for name, c := range map[string]struct {
		op   ir.Op
		most int
	}{
		"embedding":  {ir.Op{Kind: ir.Gather{}, In: operands(transposed(dtype.F32, width, vocabulary), tokens), Out: operands(transposed(dtype.F32, width, 128))}, 2},
		"transpose":  {ir.Op{Kind: ir.Map{}, Expr: f32, In: operands(transposed(dtype.F32, width, vocabulary)), Out: operands(dense(dtype.F32, width, vocabulary))}, 4},
		"sum":        {ir.Op{Kind: ir.Reduce{Axes: 1}, Expr: f32, In: operands(dense(dtype.F32, long)), Out: operands(dense(dtype.F32))}, 7},
		"column sum": {ir.Op{Kind: ir.Reduce{Axes: 1}, Expr: f32, In: operands(transposed(dtype.F32, long, 3)), Out: operands(dense(dtype.F32, long))}, 64},
		"histogram":  {ir.Op{Kind: ir.Scatter{Add: true}, In: operands(dense(dtype.F32, 20000), dense(dtype.I32, 20000)), Out: operands(dense(dtype.F32, 8))}, 3 + 1}, // passes of the sum, and the addition
		"scan":       {ir.Op{Kind: ir.Scan{}, In: operands(dense(dtype.F32, long)), Out: operands(dense(dtype.F32, long))}, 16},
		"sort":       {ir.Op{Kind: ir.Sort{}, In: operands(dense(dtype.F32, long)), Out: operands(dense(dtype.I32, long))}, 300},
	} {
		for _, class := range []backend.Class{backend.Software, backend.Discrete} {
			p, err := plan.Lower(&c.op, plainCaps(class))
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			checkLimits(t, &c.op, plainCaps(class), p)
			if len(p.Dispatches) > c.most {
				t.Errorf("%s on a %s takes %d dispatches, want at most %d", name, class, len(p.Dispatches), c.most)
			}
		}
	}
}

func TestSizesAndConstantsShareAShader(t *testing.T) {
	scale := func(n int, bits uint64) plan.Dispatch {
		e := ir.Expr{node(ir.Input, dtype.I32, 0), {Func: ir.Const, DType: dtype.I32, Bits: bits}, node(ir.Mul, dtype.I32, 0, 1)}
		p, err := plan.Lower(&ir.Op{Kind: ir.Map{}, Expr: e, In: operands(dense(dtype.I32, 3, n)), Out: operands(dense(dtype.I32, 3, n))}, plainCaps(backend.Discrete))
		if err != nil {
			t.Fatal(err)
		}
		return p.Dispatches[0]
	}
	a, b := scale(8, 2), scale(1000, 7)
	if a.Shader.Key != b.Shader.Key || slices.Equal(a.Params, b.Params) || len(a.Params) > 16 {
		t.Errorf("keys equal: %v; params %v and %v", a.Shader.Key == b.Shader.Key, a.Params, b.Params)
	}
}

func TestMissingArithmeticIsNamed(t *testing.T) {
	for _, d := range []dtype.DType{dtype.F64, dtype.I64} {
		op := ir.Op{Kind: ir.Map{}, Expr: ir.Expr{node(ir.Input, d, 0), node(ir.Neg, d, 0)}, In: operands(dense(d, 4)), Out: operands(dense(d, 4))}
		_, err := plan.Lower(&op, plainCaps(backend.Discrete))
		if !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), d.String()) {
			t.Errorf("negating %v: got %v", d, err)
		}
	}
}
