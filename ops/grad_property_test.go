package ops_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// smoothInstructions are like instructions, but have no kinks, so that central differences
// can check a program of them. Those that they share are views, copies and writes.
func smoothInstructions() map[string]pair {
	smooth := map[string]pair{
		"mul":     func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { return s.Mul(s.Sin(a), b) },
		"tanh":    func(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor { return s.Tanh(a) },
		"softmax": func(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor { return s.Softmax(a, 0) },
		"gemm": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
			return s.Gemm(a, b, ops.GemmOptions{Alpha: new(0.25), Bias: b.Select(1, 2), Activation: ops.SiLU})
		},
		"norm": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
			return s.LayerNorm(a, ops.NormOptions{Weight: b.Select(0, 1), Eps: 1})
		},
		"attend": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
			return s.Attention(a, b, a, ops.AttentionOptions{Causal: true})
		},
		"broadcast": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
			return s.Sub(a.Narrow(1, 3, 1).BroadcastTo(4, 4), s.Mean(b, 0))
		},
		"look up": func(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor {
			return s.IndexSelect(a, 1, index(s, 3, 0, 3, -2))
		},
		// A write's error also reaches its destination.
		"scale part": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
			_ = s.MulAssign(a.Slice(1, 3, 0, -2), s.Cos(b.Narrow(1, 1, 2)))
			return a
		},
		"clear row": func(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor {
			_ = s.Assign(a.Select(0, 1), s.Scalar(0.5))
			return a
		},
	}
	for _, name := range []string{"add", "sub", "copy", "tril", "transpose", "reverse", "shuffle", "add row", "concat", "assign", "add assign", "assign part", "scatter"} {
		smooth[name] = instructions[name]
	}
	return smooth
}

// A randomFunction is a program of two matrices, some of whose steps are recomputed.
type randomFunction struct {
	table    map[string]pair
	program  []instruction
	from, to int
}

// value runs the program, which may write to its inputs, and mixes all that it has made.
func (f randomFunction) value(s *ops.Scope, in tensors) *tensor.Tensor {
	values := tensors{in[0], in[1].Narrow(0, 1, 4)}
	run := func(s *ops.Scope, steps []instruction, keep func(*tensor.Tensor) *tensor.Tensor) {
		back := func(n int) *tensor.Tensor { return values[len(values)-1-n%len(values)] }
		for _, step := range steps {
			values = append(values, keep(f.table[step.Name](s, back(step.A), back(step.B))))
		}
	}
	same := func(x *tensor.Tensor) *tensor.Tensor { return x }
	run(s, f.program[:f.from], same)
	s.Recompute(func(s *ops.Scope) *tensor.Tensor { run(s, f.program[f.from:f.to], s.Keep); return s.Scalar(0) })
	run(s, f.program[f.to:], same)
	all := s.Stack(0, values[max(len(values)-4, 0):]...)
	return s.Sum(s.Mul(all, s.Cast(s.Uniform(dtype.F32, 9, all.Shape()...), all.DType())))
}

// slope returns the derivative of value in a direction, by the gradient. It leaves the inputs as they are.
func (f randomFunction) slope(s *ops.Scope, in, direction tensors) *tensor.Tensor {
	in = tensors{s.Contiguous(in[0]), s.Contiguous(in[1])}
	_, grads := s.Grad(in, func(s *ops.Scope) *tensor.Tensor { return f.value(s, in) })
	return s.Add(s.Sum(s.Mul(grads[0], direction[0])), s.Sum(s.Mul(grads[1], direction[1])))
}

func checkRandomGradients(t *testing.T, dev *tensor.Device, dt dtype.DType, tolerance float64, programs int) {
	table, back := smoothInstructions(), rapid.IntRange(0, 5)
	names, exact := slices.Sorted(maps.Keys(table)), testenv.CPU(t)
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) instruction {
		return instruction{rapid.SampledFrom(names).Draw(t, "name"), back.Draw(t, "a"), back.Draw(t, "b")}
	}), 2, 10)
	point := func(s *ops.Scope, dt dtype.DType, seed uint64) tensors {
		return tensors{s.Cast(s.Uniform(dtype.F32, seed, 4, 4), dt), s.Cast(s.Uniform(dtype.F32, seed+1, 5, 4), dt)}
	}
	item := func(x *tensor.Tensor) float64 {
		v, err := tensor.Item[float64](t.Context(), x)
		must(t, err)
		return v
	}
	difference := func(f func(s *ops.Scope, in tensors) *tensor.Tensor) float64 {
		const step = 0x1p-20
		s := ops.NewScope(t.Context(), exact)
		defer s.Close()
		at := func(shift float64) float64 {
			in := point(s, dtype.F64, 1)
			for i, direction := range point(s, dtype.F64, 3) {
				must(t, s.AddAssign(in[i], s.Mul(direction, s.Scalar(shift))))
			}
			return item(f(s, in))
		}
		return (at(step) - at(-step)) / (2 * step)
	}
	for seed := range programs {
		f := randomFunction{table: table, program: steps.Example(seed)}
		if seed%2 == 1 {
			f.from = seed / 2 % len(f.program)
			f.to = min(f.from+1+seed%5, len(f.program))
		}
		slope := func(s *ops.Scope, in tensors) *tensor.Tensor { return f.slope(s, in, point(s, in[0].DType(), 3)) }
		both := func(s *ops.Scope, in ...*tensor.Tensor) tensors {
			_, grads := s.Grad(in, func(s *ops.Scope) *tensor.Tensor { return slope(s, in) })
			direction := point(s, dt, 3)
			return tensors{slope(s, in), s.Add(s.Sum(s.Mul(grads[0], direction[0])), s.Sum(s.Mul(grads[1], direction[1])))}
		}
		s, compiled := ops.NewScope(t.Context(), dev), ops.Compile(both)
		wants := []float64{difference(f.value), difference(slope)}
		for way, got := range map[string]tensors{"eager": both(s, point(s, dt, 1)...), "compiled": compiled.Run(s, point(s, dt, 1)...)} {
			for order, want := range wants {
				if got := item(got[order]); !(math.Abs(got-want) <= tolerance*max(math.Abs(want), 1)) {
					t.Fatalf("%s, derivative %d of %v with steps %d to %d recomputed: got %v, want %v", way, order+1, f.program, f.from, f.to, got, want)
				}
			}
		}
		compiled.Close()
		s.Close()
	}
	expectNothingLive(t, dev)
}

func TestGradientsOfRandomPrograms(t *testing.T) {
	t.Run("cpu", func(t *testing.T) { checkRandomGradients(t, testenv.CPU(t), dtype.F64, 1e-6, 400) })
	t.Run("webgpu", func(t *testing.T) { checkRandomGradients(t, testenv.WebGPU(t), dtype.F32, 1e-4, 6) })
}
