package cases

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// The stored gradients are too small to reach the blocks, tiles and teams of the kernels
// that compute gradients. Here each such op is held against the gradient of its definition,
// written in element-wise ops and sums, on the CPU in f64.

// A definition is an op, or the same in plainer ops.
type definition func(s *ops.Scope, in tensors) *tensor.Tensor

// againstDefinition allows 256 epsilons of each gradient's greatest magnitude, which is
// about what a product of a few thousand terms is allowed.
func (c *check) againstDefinition(op, plain definition, operands ...operand) {
	gradient := func(c *check, f definition, in tensors) tensors {
		return gradientOf(c, func(c *check, in tensors) *tensor.Tensor { return weightedSum(c.s, tensors{f(c.s, in)}) }, in)
	}
	arrays, in := unzip(operands)
	var truths []*reference.Array
	c.onCPU(func(exact *check) {
		truths = mapped(gradient(exact, plain, mapped(arrays, exact.uploadWide)), c.read)
	})
	if c.err != nil {
		return
	}
	floats := slices.DeleteFunc(slices.Clone(in), func(x *tensor.Tensor) bool { return !x.DType().IsFloat() })
	for i, truth := range truths {
		bound := 256 * reference.Epsilon(dtype.F32) * max(slices.Max(truth.Data), -slices.Min(truth.Data), 1)
		truth.DType, truth.Slack = floats[i].DType(), slices.Repeat([]float64{bound}, len(truth.Data))
	}
	c.matchAll(mapped(truths, c.want), gradient(c, op, in))
}

func rowGradientCases(t *table) {
	standardized := func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
		return s.Mul(x, s.Rsqrt(s.Add(s.Mean(s.Mul(x, x), -1, ops.KeepDims), s.Scalar(1e-5))))
	}
	logSoftmax := func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Sub(in[0], s.Log(s.Sum(s.Exp(in[0]), -1, ops.KeepDims)))
	}
	for _, o := range []struct {
		name      string
		op, plain definition
	}{
		{"Softmax", func(s *ops.Scope, in tensors) *tensor.Tensor {
			return s.Mul(s.Softmax(in[0], -1), s.Scalar(float64(in[1].Len())))
		},
			func(s *ops.Scope, in tensors) *tensor.Tensor {
				return s.Mul(s.Exp(logSoftmax(s, in)), s.Scalar(float64(in[1].Len())))
			}},
		{"LogSoftmax", func(s *ops.Scope, in tensors) *tensor.Tensor { return s.LogSoftmax(in[0], -1) }, logSoftmax},
		{"LayerNorm", func(s *ops.Scope, in tensors) *tensor.Tensor {
			return s.LayerNorm(in[0], ops.NormOptions{Weight: in[1]})
		},
			func(s *ops.Scope, in tensors) *tensor.Tensor {
				return s.Mul(standardized(s, s.Sub(in[0], s.Mean(in[0], -1, ops.KeepDims))), in[1])
			}},
		{"RMSNorm", func(s *ops.Scope, in tensors) *tensor.Tensor { return s.RMSNorm(in[0], ops.NormOptions{}) },
			func(s *ops.Scope, in tensors) *tensor.Tensor { return standardized(s, in[0]) }},
	} {
		add := func(variant any, x func(c *check) operand) {
			t.add(name(o.name, "gradient", variant), func(c *check) {
				x := x(c)
				c.againstDefinition(o.op, o.plain, x, c.random(dense, dtype.F32, x.ref.Dim(-1)))
			})
		}
		for _, shape := range [][]int{{301, 3}, {300, 128}, {5, 769}, {2, 50257}} {
			add(shape, func(c *check) operand { return c.random(dense, dtype.F32, shape...) })
		}
		add(transposed, func(c *check) operand { return c.random(transposed, dtype.F32, 3, 20, 68) })
		if o.name == "LayerNorm" {
			add("large mean", func(c *check) operand { return c.input(dense, c.between(dtype.F32, 998, 1002, 4, 384)) })
		}
	}
}

func convGradientCases(t *table) {
	for _, v := range []struct {
		name   string
		x, w   []int
		layout layout
		dt     dtype.DType
		opts   ops.ConvOptions
	}{
		{"many tiles", []int{3, 5, 21, 35}, []int{18, 5, 3, 3}, dense, dtype.F32, ops.ConvOptions{Padding: oneRound}},
		{"many blocks", []int{2, 37, 6, 6}, []int{70, 37, 3, 3}, channelsLast, dtype.F32, ops.ConvOptions{Padding: oneRound, AllowWinograd: true}},
		{"many images", []int{70, 2, 8, 8}, []int{3, 2, 1, 1}, reversed, dtype.F32, ops.ConvOptions{Stride: twos}},
		{"long rows", []int{1, 4, 2, 1100}, []int{6, 2, 2, 5}, padded, dtype.F32, ops.ConvOptions{Stride: [2]int{1, 3}, Dilation: [2]int{1, 2}, Groups: 2}},
		{"wide padding", []int{2, 3, 9, 9}, []int{4, 3, 2, 3}, strided, dtype.BF16, ops.ConvOptions{Stride: twos, Padding: [2][2]int{{4, 0}, {1, 5}}}},
	} {
		t.add(name("Conv2D", "gradient", v.name), func(c *check) {
			op := func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Conv2D(in[0], in[1], v.opts) }
			plain := func(s *ops.Scope, in tensors) *tensor.Tensor { return convolveByTaps(s, in[0], in[1], v.opts) }
			c.againstDefinition(op, plain, c.random(v.layout, v.dt, v.x...), c.random(v.layout, v.dt, v.w...))
		})
	}
}

func convolveByTaps(s *ops.Scope, x, w *tensor.Tensor, o ops.ConvOptions) *tensor.Tensor {
	x, groups, sum := s.Pad(x, 0, o.Padding[:]...), max(o.Groups, 1), s.Scalar(0)
	for tap := range w.Dim(2) * w.Dim(3) {
		at, seen := [2]int{tap / w.Dim(3), tap % w.Dim(3)}, x
		for a, i := range at {
			step := max(o.Dilation[a], 1)
			seen = seen.Slice(2+a, i*step, x.Dim(2+a)-(w.Dim(2+a)-1-i)*step, max(o.Stride[a], 1))
		}
		seen = seen.View(x.Dim(0), groups, 1, -1, seen.Dim(2), seen.Dim(3))
		weights := w.Select(2, at[0]).Select(2, at[1]).View(groups, -1, w.Dim(1), 1, 1)
		sum = s.Add(sum, s.Sum(s.Mul(seen, weights), 3))
	}
	return s.Flatten(sum, 1, 2)
}

func attentionGradientCases(t *table) {
	for _, v := range []struct {
		name                           string
		heads, keyHeads, queries, keys int
		causal                         bool
		mask, cache                    dtype.DType
	}{
		{name: "causal", heads: 4, keyHeads: 2, queries: 150, keys: 150, causal: true},
		{name: "more queries than keys", heads: 2, keyHeads: 2, queries: 140, keys: 30, causal: true},
		{name: "masked", heads: 3, keyHeads: 1, queries: 50, keys: 70, mask: dtype.Bool, cache: dtype.F16},
		{name: "biased", heads: 2, keyHeads: 2, queries: 131, keys: 9, mask: dtype.F32},
		{name: "one long head", heads: 1, keyHeads: 1, queries: 300, keys: 900},
	} {
		t.add(name("Attention", "gradient", v.name), func(c *check) {
			const depth, width = 16, 12
			cache := cmp.Or(v.cache, dtype.F32)
			operands := []operand{
				c.random(anyhow, dtype.F32, v.heads, v.queries, depth),
				c.random(anyhow, cache, v.keyHeads, v.keys, depth), c.random(anyhow, cache, v.keyHeads, v.keys, width),
			}
			if v.mask != 0 {
				operands = append(operands, c.random(anyhow, v.mask, v.queries, v.keys))
			}
			c.againstDefinition(func(s *ops.Scope, in tensors) *tensor.Tensor {
				return s.Attention(in[0], in[1], in[2], ops.AttentionOptions{Causal: v.causal, Mask: append(slices.Clone(in), nil)[3]})
			}, func(s *ops.Scope, in tensors) *tensor.Tensor {
				shared := func(x *tensor.Tensor) *tensor.Tensor { return s.RepeatInterleave(x, 0, v.heads/v.keyHeads) }
				weights := s.Exp(s.Div(s.MatMul(in[0], shared(in[1]).T()), s.Scalar(math.Sqrt(depth))))
				switch {
				case v.causal:
					weights = s.Tril(weights, v.keys-v.queries)
				case v.mask == dtype.Bool:
					weights = s.Where(in[3], weights, s.Scalar(0))
				case v.mask != 0:
					weights = s.Mul(weights, s.Exp(in[3]))
				}
				return s.MatMul(s.Div(weights, s.Maximum(s.Sum(weights, -1, ops.KeepDims), s.Scalar(1e-100))), shared(in[2]))
			}, operands...)
		})
	}
}
