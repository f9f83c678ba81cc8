package ops_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func compile(t testing.TB, f func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor) *ops.Program {
	p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors { return tensors{f(s, in...)} })
	t.Cleanup(p.Close)
	return p
}

func chainOfEight(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
	x, y := in[0], in[1]
	z := s.Sub(s.Mul(s.Add(x, y), s.Scalar(0.5)), y)
	return s.Abs(s.Add(s.Maximum(s.Mul(s.Neg(z), z), x), s.Scalar(1)))
}

// neighbours adds each element of a vector to the next.
func neighbours(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return s.Add(x.Narrow(0, 0, x.Len()-1), x.Narrow(0, 1, x.Len()-1))
}

func TestCompileLaunches(t *testing.T) {
	type in = tensors
	for name, c := range map[string]struct {
		f    func(s *ops.Scope, in in) *tensor.Tensor
		want string
	}{
		"chain":     {func(s *ops.Scope, in in) *tensor.Tensor { return chainOfEight(s, in...) }, "map"},
		"prologue":  {func(s *ops.Scope, in in) *tensor.Tensor { return s.Sum(s.Abs(s.Sub(in[0], in[1])).T(), 0) }, "reduce"},
		"dead work": {func(s *ops.Scope, in in) *tensor.Tensor { s.Sort(in[0], 0); return s.Neg(in[1]) }, "map"},
		"epilogue": {func(s *ops.Scope, in in) *tensor.Tensor {
			y := s.Reshape(s.MatMul(in[0], in[1]), 2, 2, 4)
			return s.ReLU(s.Add(y, in[1].Select(0, 0)))
		}, "gemm"},
		"a linear layer and its activation": {func(s *ops.Scope, in in) *tensor.Tensor {
			return s.ReLU(s.Linear(in[0].View(2, 2, 4), in[1], in[1].Select(0, 0)))
		}, "gemm"},
		"convolution": {func(s *ops.Scope, in in) *tensor.Tensor {
			x := in[0].View(1, 1, 4, 4)
			return s.ReLU(s.Add(x, s.Conv2D(x, x.Narrow(2, 0, 1).Narrow(3, 0, 1), ops.ConvOptions{})))
		}, "conv"},
		"copies": {func(s *ops.Scope, in in) *tensor.Tensor {
			return s.Reshape(s.CumSum(s.Reshape(s.Cast(in[0], dtype.F32), 16), 0), 8, 2)
		}, "scan"},
		"a reader that joins axes": {func(s *ops.Scope, in in) *tensor.Tensor {
			return s.Neg(s.Add(in[0], in[1].Select(0, 0)).View(16))
		}, "map"},
		"repeats": {func(s *ops.Scope, in in) *tensor.Tensor { return s.Add(s.CumSum(in[0], 0), s.CumSum(in[0], 0)) }, "scan map"},
		"no work repeated under a broadcast": {func(s *ops.Scope, in in) *tensor.Tensor {
			return s.Add(in[0], s.Abs(in[1].Select(0, 0)))
		}, "map map"},
		"cheap work repeated by a stencil": {func(s *ops.Scope, _ in) *tensor.Tensor {
			return neighbours(s, s.Neg(s.CumSum(s.Ones(dtype.F32, 5000), 0)))
		}, "map scan map"},
		"no costly work repeated by a stencil": {func(s *ops.Scope, _ in) *tensor.Tensor {
			return neighbours(s, s.Sqrt(s.CumSum(s.Ones(dtype.F32, 5000), 0)))
		}, "map scan map map"},
		"a reduction of a fill": {func(s *ops.Scope, _ in) *tensor.Tensor { return s.Sum(s.Ones(dtype.F32, 4, 5), 1) }, "map reduce"},
		"more operands than a kernel takes": {func(s *ops.Scope, in in) *tensor.Tensor {
			sum := in[0].Select(0, 0).Select(0, 0)
			for i := 1; i < 12; i++ {
				sum = s.Add(sum, in[0].View(16).Select(0, i))
			}
			return sum
		}, "map map map"},
	} {
		t.Run(name, func(t *testing.T) {
			dev, spy := spyDevice(t, engine.Config{})
			s := scope(t, dev)
			inputs := tensors{whole(s, 1, 4, 4), whole(s, 2, 4, 4)}
			p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return c.f(s, in) })
			var y *tensor.Tensor
			if got := strings.Join(spy.kinds(func() { y = p.Run(s, inputs...)[0] }), " "); got != c.want {
				t.Errorf("launched %q, want %q", got, c.want)
			}
			expect(t, y, read(t, c.f(s, inputs))...)
		})
	}
}

func TestSmallOpsCompile(t *testing.T) {
	f := func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		x, w := in[0], in[1]
		return tensors{
			s.ZerosLike(x), s.OnesLike(x), s.FullLike(x, 7), s.Flatten(x.T(), 1, 2), s.ReLU(s.Linear(x, w, w.Select(1, 0))),
			s.Norm(x, 0, 2), s.Normalize(x, 1), s.Std(x), s.SampleStd(x, -1, ops.KeepDims), s.Max(x, ops.KeepDims),
			s.AllClose(x, x, ops.AllCloseOptions{}), s.AllClose(x, s.Neg(x), ops.AllCloseOptions{}),
			s.Median(x, 1), s.SearchSorted(s.Sort(x, -1), s.Neg(x), ops.SearchOptions{}), s.PairwiseDistances(x, x, ops.DistanceOptions{}),
		}
	}
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s, recordings := scope(t, dev), 0
		p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors { recordings++; return f(s, in...) })
		defer p.Close()
		for _, magnitude := range []float64{1, 0x1p100, 0x1p-100} {
			x, w := s.Mul(whole(s, 1, 2, 3, 5), s.Scalar(magnitude)), s.Mul(whole(s, 2, 4, 5), s.Scalar(1.0/16))
			got := p.Run(s, x, w)
			for i, want := range f(s, x, w) {
				same, err := tensor.Item[bool](t.Context(), s.AllClose(got[i], want, ops.AllCloseOptions{RTol: new(1e-6), ATol: new(0.0)}))
				if must(t, err); !same || !slices.Equal(got[i].Shape(), want.Shape()) {
					t.Errorf("result %d is %v, want %v", i, got[i], want)
				}
			}
		}
		if recordings != 1 {
			t.Errorf("called the function %d times", recordings)
		}
	})
}

func TestCompileKeepsCustomOperandsAligned(t *testing.T) {
	dev, spy := spyDevice(t, engine.Config{})
	spy.prepare = func(op *ir.Op) (*ir.Op, error) { // a copy stands in for the user's kernel
		if _, custom := op.Kind.(ir.Custom); !custom {
			return op, nil
		}
		if start, _ := op.In[0].Bytes(); start%ir.CustomAlign != 0 {
			t.Errorf("an input starts at byte %d", start)
		}
		return &ir.Op{Kind: ir.Map{}, Expr: ir.Expr{{Func: ir.Input, DType: dtype.F32}}, In: op.In, Out: op.Out}, nil
	}
	p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
		x, y := s.Contiguous(s.Contiguous(in[0].Narrow(0, 1, 2))), s.Zeros(dtype.F32, 2)
		call := engine.Call{Kind: ir.Custom{}, In: []*engine.Tensor{(*engine.Tensor)(x)}, Out: []*engine.Tensor{(*engine.Tensor)(y)}}
		core := (*engine.Scope)(s)
		must(t, core.Begin("Custom").Write(func() error { return core.Submit(call) }))
		return y
	})
	s := scope(t, dev)
	expect(t, p.Run(s, vector(s, 1, 2, 3))[0], 2, 3)
}

func TestCompileTracesOnceForEachShape(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		cache, traces := s.Zeros(dtype.F32, 4), 0
		step := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
			traces++
			count := vector(s, 0)
			must(t, s.AddAssign(count, s.Scalar(1)))
			must(t, s.IndexAssign(cache, 0, in[0], count))
			return s.Sum(cache)
		})
		positions := index(s, 0, 1, 2, 3, 4)
		for i := range 3 {
			expect(t, step.Run(s, positions.Narrow(0, i, 1))[0], float32(i+1))
		}
		expect(t, step.Run(s, positions.Narrow(0, 2, 2))[0], 4)
		expectError(t, readError(t, step.Run(s, positions.Narrow(0, 4, 1))[0]), tensor.ErrIndex)
		expectError(t, readError(t, cache), tensor.ErrIndex)
		if traces != 2 {
			t.Errorf("traced %d times, want 2", traces)
		}
	})
}

func TestCompileReusesAndFreesMemory(t *testing.T) {
	dev := testenv.CPU(t)
	s := ops.NewScope(t.Context(), dev)
	const size = 1 << 16
	x := s.Ones(dtype.F32, size/4, 1)
	p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
		y := x
		for range 50 {
			y = s.CumSum(y, 1)
		}
		return y
	})
	if got := read(t, p.Run(s)[0]); slices.Max(got) != 1 || dev.Memory().Peak > 4*size {
		t.Errorf("got %v, with memory %+v", got[0], dev.Memory())
	}
	s.Close()
	p.Close()
	expectNothingLive(t, dev)
}

func TestCompileFailsAsEagerCodeDoes(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x := vector(s, 1, 2)
	p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors { return tensors{s.Add(in[0], in[1]), s.Neg(in[0])} })
	defer p.Close()
	late := s.IndexSelect(x, 0, index(s, 0, 2))
	for cause, y := range map[error]*tensor.Tensor{tensor.ErrShape: vector(s, 1, 2, 3), tensor.ErrArgument: nil, tensor.ErrIndex: late} {
		out := p.Run(s, x, y)
		expectError(t, readError(t, out[0]), cause)
		expect(t, out[1], -1, -2)
	}
}

func TestCompileRefusesFunctionsThatLookAtValues(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	var leaked *tensor.Tensor
	p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
		leaked = s.Keep(s.Neg(in[0]))
		_ = readError(t, in[0])
		return leaked
	})
	expectError(t, p.Run(s, vector(s, 1))[0].Err(), tensor.ErrArgument)
	expectError(t, s.Neg(leaked).Err(), tensor.ErrArgument)
}

func TestPrintingInsideAProgramShowsShapes(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	weight, printed := vector(s, 2), ""
	p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
		y := s.Mul(s.Mul(in[0], weight), in[1])
		printed += fmt.Sprintf("%v %.2f %s %v %v", in[0], y.Unsqueeze(0), s.Less(y, y), s.Neg(in[1]), weight)
		return y
	})
	expect(t, p.Run(s, vector(s, 1, 2), s.Scalar(1))[0], 2, 4)
	expect(t, p.Run(s, vector(s, 3, 4), s.Scalar(2))[0], 12, 16)
	if want := "<f32[2] being compiled> <f32[1 2] being compiled> <bool[2] being compiled> <f32[] being compiled> [2.]"; printed != want {
		t.Errorf("printed %q, want %q", printed, want)
	}
}

func TestRefusedProgramsFailTheirDestinations(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	total, x := vector(s, 0), vector(s, 1)
	p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		must(t, s.AddAssign(total, in[0]))
		must(t, s.Assign(in[0], s.Scalar(0)))
		_ = readError(t, in[0])
		return nil
	})
	defer p.Close()
	p.Run(s, x)
	expectError(t, readError(t, total), tensor.ErrArgument)
	expectError(t, readError(t, x), tensor.ErrArgument)
}

func TestProgramsNestAndOutliveClose(t *testing.T) {
	dev, spy := spyDevice(t, engine.Config{})
	s := scope(t, dev)
	inner := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return s.Mul(in[0], in[1]) })
	outer := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return s.Neg(inner.Run(s, in...)[0]) })
	x := vector(s, 1, 2)
	if kinds := spy.kinds(func() { expect(t, outer.Run(s, x, s.Scalar(3))[0], -3, -6) }); len(kinds) != 1 {
		t.Errorf("launched %v", kinds)
	}
	expect(t, outer.Run(s, x, s.Scalar(4))[0], -4, -8)
	outer.Close()
	expect(t, outer.Run(s, x, x)[0], -1, -4)
}
