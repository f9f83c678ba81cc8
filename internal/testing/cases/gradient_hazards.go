package cases

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func gradientOfSum(s *ops.Scope, wrt tensors, f func(s *ops.Scope) *tensor.Tensor) tensors {
	_, grads := s.Grad(wrt, func(s *ops.Scope) *tensor.Tensor { return s.Sum(f(s)) })
	return grads
}

// gradientHazards are the corners in which other libraries have given wrong gradients.
func gradientHazards(t *table) {
	type vectors = [][]float64
	add := func(name string, inputs, want vectors, f func(s *ops.Scope, in tensors) *tensor.Tensor) {
		t.add(name, func(c *check) {
			arrays := func(vs vectors) []*reference.Array {
				return mapped(vs, func(v []float64) *reference.Array { return reference.Vector(dtype.F32, v...) })
			}
			in := c.inputs(arrays(inputs))
			c.matchAll(mapped(arrays(want), c.roughly), gradientOfSum(c.s, in[:len(want)], func(s *ops.Scope) *tensor.Tensor { return f(s, in) }))
		})
	}
	add("Grad/powers of 0", vectors{{0, 3}, {2, 2}}, vectors{{0, 6}, {0, 9 * math.Log(3)}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Add(s.Pow(in[0], in[1]), s.Pow(in[0], s.Scalar(0)))
	})
	add("Grad/powers of a negative base", vectors{{-2, 0}}, vectors{{13, 1}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Add(s.Pow(in[0], s.Scalar(3)), s.Pow(in[0], s.Scalar(1)))
	})
	add("Grad/ties", vectors{{2, 5}, {2, 1}}, vectors{{0.5, 1}, {0.5, 0}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Maximum(in[0], in[1])
	})
	add("Grad/ties in a reduction", vectors{{3, 1, 3}}, vectors{{0.5, 0, 0.5}}, func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Max(in[0]) })
	add("Grad/ties in a window", vectors{{0, 0, 0, 0}}, vectors{{1, 1, 1, 0}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.MaxPool2D(in[0].Unsqueeze(0), ops.PoolOptions{Size: [2]int{1, 2}, Stride: [2]int{1, 1}})
	})
	add("Grad/ties with a window's padding", vectors{{-inf, -inf, -inf, -inf}}, vectors{{4, 2, 2, 1}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.MaxPool2D(s.Reshape(in[0], 2, 2), ops.PoolOptions{Size: twos, Stride: [2]int{1, 1}, Padding: oneRound})
	})
	add("Grad/kinks", vectors{{0}, {0}, {0, 1}}, vectors{{0}, {0}, {1, 1}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Concat(0, s.ReLU(in[0]), s.Abs(in[1]), s.Clamp(in[2], s.Scalar(0), s.Scalar(1)))
	})
	add("Grad/lengths of zero", vectors{{0, 0}, {3, 3}}, vectors{{0, 0}, {0, 0}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Stack(0, s.Norm(in[0]), s.Std(in[1]), s.Atan2(in[0].Select(0, 0), in[0].Select(0, 1)))
	})
	add("Grad/lengths whose squares are out of range", vectors{{3e30, 4e30}, {3e-30, 4e-30}}, vectors{{0.6, 0.8}, {0.6, 0.8}},
		func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Add(s.Norm(in[0]), s.Norm(in[1])) })
	add("Grad/lengths that are out of range", vectors{{3e38, 3e38}, {3e38, 2e38}, {6e4, 6e4}}, vectors{{math.Sqrt2 / 2, math.Sqrt2 / 2}, {0.5, -0.5}, {math.Sqrt2 / 2, math.Sqrt2 / 2}},
		func(s *ops.Scope, in tensors) *tensor.Tensor {
			return s.Stack(0, s.Norm(in[0]), s.Std(in[1]), s.Cast(s.Norm(s.Cast(in[2], dtype.F16)), dtype.F32))
		})
	add("Grad/deviations from a mean that is rounded", vectors{{4e6, 4e6 + 0.25, 4e6 + 0.25}}, vectors{{-math.Sqrt2 / 3, math.Sqrt2 / 6, math.Sqrt2 / 6}},
		func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Std(in[0]) })
	add("Grad/the branch not taken", vectors{{0, 200}, {4, 0, -1}}, vectors{{1, 0}, {0.75, 0, 0}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		x, y, zero := in[0], in[1], s.Scalar(0)
		return s.Concat(0, s.Where(s.Greater(x, s.Scalar(100)), zero, s.Exp(x)), s.Where(s.Greater(y, zero), s.Div(s.Mul(s.Sqrt(y), y), s.Scalar(4)), zero))
	})
	add("Grad/repeated indices", vectors{{7, 8, 9}, {1, 2, 4}}, vectors{{2, 0, 5}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Mul(s.IndexSelect(in[0], 0, ops.FromSlice(s, []int32{2, 0, 2})), in[1])
	})
	add("Grad/a write through a strided view", vectors{{1, 2, 3, 4, 5}}, vectors{{0, 4, 0, 8, 0}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		y := s.Mul(in[0], in[0])
		_ = s.Assign(y.Slice(0, 0, 5, 2), s.Scalar(0)) // y carries the error
		return y
	})
	add("Grad/a write over a saved value", vectors{{0, 1}}, vectors{{3, 3 * math.E}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		y := s.Exp(in[0])
		_ = s.MulAssign(y, s.Scalar(3)) // y carries the error
		return y
	})
	add("Grad/a permuted broadcast", vectors{{1, 2, 3, 4, 5, 6}}, vectors{{1, 9, 17, 5, 13, 21}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Mul(in[0].View(2, 1, 3).BroadcastTo(2, 2, 3).Permute(2, 0, 1), s.Arange(dtype.F32, 0, 12, 1).View(3, 2, 2))
	})
	add("Grad/input that a stride leaves over", vectors{slices.Repeat([]float64{1}, 8), {1, 2, 3}}, vectors{{1, 2, 3, 1, 2, 3, 0, 0}, {2, 2, 2}},
		func(s *ops.Scope, in tensors) *tensor.Tensor {
			return s.Conv1D(in[0].Unsqueeze(0), in[1].Unsqueeze(0, 1), ops.Conv1DOptions{Stride: 3})
		})
	attend := func(s *ops.Scope, in tensors, opts ops.AttentionOptions) *tensor.Tensor {
		return s.Attention(in[0].Unsqueeze(1), in[1].Unsqueeze(1), in[2].Unsqueeze(1), opts)
	}
	add("Grad/a wholly masked row", vectors{{1, 1}, {1, 1}, {2, 6}}, vectors{{0, 0}, {-1, 1}, {0.5, 0.5}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return attend(s, in, ops.AttentionOptions{Mask: ops.FromSlice(s, []bool{true, true, false, false}, 2, 2)})
	})
	add("Grad/a wholly masked query that is NaN", vectors{{1, nan, 1}, {1, 1}, {2, 6}, {1, nan, 1}}, vectors{{0, 0, 0}, {-2, 2}, {1, 1}},
		func(s *ops.Scope, in tensors) *tensor.Tensor {
			mask := ops.FromSlice(s, []bool{true, false, true}, 3, 1).BroadcastTo(3, 2)
			return s.Mul(attend(s, in, ops.AttentionOptions{Mask: mask}), in[3].Unsqueeze(1))
		})
	// Padding is often masked with the lowest float, which leaves its keys in sight. The mask's
	// own gradient makes every device take the steps.
	lowest := slices.Repeat([]float64{-math.MaxFloat32}, 4)
	add("Grad/a mask of the lowest float", vectors{{1, 1}, {1, 1}, {2, 6}, lowest}, vectors{{0, 0}, {-1, 1}, {1.5, 0.5}, {0, 0, -1, 1}},
		func(s *ops.Scope, in tensors) *tensor.Tensor {
			return attend(s, in, ops.AttentionOptions{Mask: s.Reshape(in[3], 2, 2), Causal: true})
		})
	add("Grad/hidden keys that are NaN", vectors{{1}, {1, 1, nan}, {2, 6, nan}}, vectors{{0}, {-1, 1, 0}, {0.5, 0.5, 0}},
		func(s *ops.Scope, in tensors) *tensor.Tensor {
			return attend(s, in, ops.AttentionOptions{KeyLength: s.Scalar(2)})
		})
	add("Grad/ignored examples that are NaN", vectors{{0, 0, nan, nan}}, vectors{{0.5, -0.5, 0, 0}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.CrossEntropy(s.Reshape(in[0], 2, 2), ops.FromSlice(s, []int32{1, -100}), ops.CrossEntropyOptions{})
	})
	add("Grad/targets that are missing", vectors{{0, 0, nan}, {1, nan, 1}}, vectors{{-0.5, 0, 0}, {0, 0, 0}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Where(ops.FromSlice(s, []bool{true, false, false}), s.BinaryCrossEntropy(in[0], in[1], ops.ReduceNone), s.Scalar(0))
	})
	add("Detach/in a product", vectors{{2, 3}}, vectors{{2, 3}}, func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Mul(in[0], s.Detach(in[0])) })
	add("Recompute/with writes", vectors{{2, 3}}, vectors{{12, 27}}, func(s *ops.Scope, in tensors) *tensor.Tensor {
		y := s.Contiguous(in[0])
		return s.Recompute(func(s *ops.Scope) *tensor.Tensor {
			_ = s.MulAssign(y, in[0]) // y carries the error
			return s.Mul(y, in[0])
		})
	})

	t.add("VJP/two results", func(c *check) {
		x, cotangent := c.random(anyhow, dtype.F32, 3, 5), c.random(anyhow, dtype.F32, 5)
		want := c.want(reference.Mul.Of(reference.Add.Of(x.ref, x.ref), cotangent.ref))
		_, grads := c.s.VJP(tensors{x.dev}, tensors{cotangent.dev, nil}, func(s *ops.Scope) tensors { return tensors{s.Mul(x.dev, x.dev), s.Exp(x.dev)} })
		want.from(grads[0])
	})
	t.add("Grad/only the winner of a scatter", func(c *check) {
		src := c.input(dense, counting(dtype.F32, 600))
		value, grads := c.s.Grad(tensors{src.dev}, func(s *ops.Scope) *tensor.Tensor {
			return s.Sum(s.Scatter(s.Zeros(dtype.F32, 3), 0, s.Ones(dtype.I32, 600), src.dev))
		})
		if winner := c.read(value); winner != nil {
			c.roughly(reference.OneHot(dtype.F32, winner, 600)).from(grads[0])
		}
	})
	t.add("Grad/an index out of range", func(c *check) {
		x := c.random(dense, dtype.F32, 3).dev
		c.refuses(gradientOfSum(c.s, tensors{x}, func(s *ops.Scope) *tensor.Tensor { return s.IndexSelect(x, 0, ops.FromSlice(s, []int32{0, 3})) })[0], tensor.ErrIndex)
	})
	t.add("Grad/many look-ups of few rows", func(c *check) {
		table, index, weights := c.random(dense, dtype.F32, 5, 33), c.input(dense, c.between(dtype.I32, -4, 4, 1500)), c.random(dense, dtype.F32, 1500, 33)
		gradient := func() *tensor.Tensor {
			return gradientOfSum(c.s, tensors{table.dev}, func(s *ops.Scope) *tensor.Tensor { return s.Mul(s.IndexSelect(table.dev, 0, index.dev), weights.dev) })[0]
		}
		rows := index.ref.Unsqueeze(1).BroadcastTo(1500, 33)
		c.want(reference.ScatterAdd(reference.New(dtype.F32, []int{5, 33}, 0), 0, rows, weights.ref)).from(gradient())
		if first := c.read(gradient()); first != nil {
			c.detail = "the same bits again"
			c.want(first).from(gradient())
		}
	})
}
