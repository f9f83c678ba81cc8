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

// An instruction is one step of a random program. Every value is a 4×4 matrix
// of small whole numbers, so any two can meet, and fusion may not change a bit.
type instruction struct {
	Name string
	A, B int // which earlier values it uses, counting back from the latest
}

type pair = func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor

func small(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return s.Clamp(x, s.Scalar(-99), s.Scalar(99))
}

var instructions = map[string]pair{
	"add": (*ops.Scope).Add,
	"sub": (*ops.Scope).Sub,
	"max": (*ops.Scope).Maximum,
	"mul": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
		return small(s, s.Mul(small(s, a), small(s, b)))
	},
	"matmul": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { return small(s, s.MatMul(s.Sign(a), b)) },
	"where":  func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { return s.Where(s.Less(a, b), s.Scalar(3), b) },
	"narrow": func(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor {
		return s.Cast(s.Cast(a, dtype.F8E5M2), dtype.F32)
	},
	"copy": func(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor { return s.Contiguous(a) },
	"constant": func(s *ops.Scope, _, _ *tensor.Tensor) *tensor.Tensor {
		return s.Arange(dtype.F32, 0, 16, 1).View(4, 4)
	},
	"tril":      func(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor { return s.Tril(a, 0) },
	"cumsum":    func(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor { return small(s, s.CumSum(a, 0)) },
	"transpose": func(_ *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor { return a.T() },
	"reverse":   func(_ *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor { return a.Slice(1, -1, math.MinInt, -1) },
	"shuffle": func(s *ops.Scope, a, _ *tensor.Tensor) *tensor.Tensor {
		return s.Reshape(s.Reshape(a, 2, 8).T(), 4, 4)
	},
	"add row": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { return s.Add(a, s.Contiguous(b.Select(0, 2))) },
	"sum": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
		return small(s, s.Sub(a, s.Sum(b, 1).Unsqueeze(1)))
	},
	"concat": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
		return s.Concat(1, a.Narrow(1, 1, 3), b.Narrow(1, 2, 1))
	},
	"gather": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { return s.Gather(a, 0, s.ArgSort(b, 1)) },
	"conv": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
		w := s.Sign(b.Narrow(0, 0, 2).Narrow(1, 0, 2)).Unsqueeze(0, 1)
		return small(s, s.Conv2D(a.Unsqueeze(0), w, ops.ConvOptions{Padding: [2][2]int{{1, 0}, {0, 1}}}).Squeeze())
	},
	// A write's error also reaches its destination.
	"assign":     func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { _ = s.Assign(a, b); return a },
	"add assign": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { _ = s.AddAssign(a, b); return b },
	"assign part": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
		_ = s.Assign(a.Narrow(0, 1, 2), b.Narrow(0, 0, 2))
		return b
	},
	"scatter": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
		_ = s.IndexAssign(a, 0, index(s, 3, 0), b.Narrow(0, 0, 2))
		return a
	},
}

// runTwice runs a program on fresh inputs and a captured tensor, and returns
// all that can be seen afterwards.
func runTwice(t *testing.T, dev *tensor.Device, program []instruction, results, inputs []int, compiled bool) (seen [][]float32) {
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	outside := tensors{whole(s, 1, 4, 4), whole(s, 2, 4, 4), whole(s, 3, 5, 4)}
	choices := tensors{outside[0], outside[1], outside[1].T(), outside[2].Narrow(0, 0, 4), outside[2].Narrow(0, 1, 4)}
	run := func(s *ops.Scope, in ...*tensor.Tensor) (out tensors) {
		values := append(tensors{outside[0]}, in...)
		back := func(n int) *tensor.Tensor { return values[len(values)-1-n%len(values)] }
		for _, step := range program {
			values = append(values, instructions[step.Name](s, back(step.A), back(step.B)))
		}
		for _, n := range results {
			out = append(out, s.Contiguous(back(n)))
		}
		return out
	}
	if compiled {
		p := ops.Compile(run)
		defer p.Close()
		run = p.Run
	}
	for range 2 {
		out := run(s, choices[inputs[0]], choices[inputs[1]])
		for _, y := range slices.Concat(out, outside) {
			seen = append(seen, read(t, y))
			must(t, s.Assign(y, whole(s, uint64(len(seen)), y.Shape()...))) // shows if two are one
		}
	}
	return seen
}

func checkCompiledAgainstEager(t *testing.T, dev *tensor.Device, programs int) {
	names := slices.Sorted(maps.Keys(instructions))
	back := rapid.IntRange(0, 5)
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) instruction {
		return instruction{rapid.SampledFrom(names).Draw(t, "name"), back.Draw(t, "a"), back.Draw(t, "b")}
	}), 2, 12)
	reference := testenv.CPU(t)
	for seed := range programs {
		program := steps.Example(seed)
		results := rapid.SliceOfN(back, 1, 3).Example(seed + programs)
		inputs := []int{(seed + 1) % 5, (seed/5 + 3) % 5}
		got, want := runTwice(t, dev, program, results, inputs, true), runTwice(t, reference, program, results, inputs, false)
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("program %v with results %v on inputs %v:\ngot  %v\nwant %v", program, results, inputs, got, want)
		}
	}
	expectNothingLive(t, dev)
}

func TestCompiledProgramsMatchEagerOnes(t *testing.T) {
	t.Run("cpu", func(t *testing.T) { checkCompiledAgainstEager(t, testenv.CPU(t), 2000) })
	t.Run("webgpu", func(t *testing.T) { checkCompiledAgainstEager(t, testenv.WebGPU(t), 25) })
}
