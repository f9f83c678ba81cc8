package operator

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

func randomRows() map[string]row {
	return map[string]row{
		"Dropout":           {in: arity{1, 3}, out: 2, host: []int{1, 2}, build: dropout},
		"Multinomial":       {in: arity{1, 1}, traits: Eager | Random, build: multinomial},
		"RandomNormal":      {traits: Eager | Random, build: random(normal)},
		"RandomNormalLike":  {in: arity{1, 1}, traits: Eager | Random, build: random(normal)},
		"RandomUniform":     {traits: Eager | Random, build: random(uniform)},
		"RandomUniformLike": {in: arity{1, 1}, traits: Eager | Random, build: random(uniform)},
	}
}

// seeds returns a source of a new seed for each run. If the node has a seed of its own, the
// runs of each loaded model repeat the same series.
func (n *node) seeds() func() uint64 {
	first := rand.Uint64()
	if n.has("seed") {
		first = math.Float64bits(n.float("seed", 0))
	}
	var runs atomic.Uint64
	return func() uint64 { return first + runs.Add(1) }
}

// A distribution draws floats.
type distribution func(c *call, dt dtype.DType, seed uint64, shape []int) *Tensor

func normal(n *node) distribution {
	mean, scale := n.float("mean", 0), n.float("scale", 1)
	return func(c *call, dt dtype.DType, seed uint64, shape []int) *Tensor {
		return c.plus(c.times(c.Normal(dt, seed, shape...), scale), mean)
	}
}

func uniform(n *node) distribution {
	low, high := n.float("low", 0), n.float("high", 1)
	return func(c *call, dt dtype.DType, seed uint64, shape []int) *Tensor {
		return c.plus(c.times(c.Uniform(dt, seed, shape...), high-low), low)
	}
}

// random builds an operator that draws a tensor of a given shape, or one like its input.
func random(distributionOf func(*node) distribution) func(*node) function {
	return func(n *node) function {
		draw, seed, declared := distributionOf(n), n.seeds(), n.dtype("dtype", 0)
		var shape []int
		if !n.hasInput(0) {
			n.require("shape")
			shape = n.ints("shape")
		}
		return func(c *call) *Tensor {
			dt, shape := cmp.Or(declared, dtype.F32), shape
			if c.has(0) {
				dt, shape = cmp.Or(declared, c.dtype(0)), c.value(0).Shape()
			}
			return c.as(draw(c, ir.Wide(dt), seed(), shape), dt)
		}
	}
}

func multinomial(n *node) function {
	dt, samples, seed := n.dtype("dtype", dtype.I32), n.positive("sample_size", 1), n.seeds()
	return func(c *call) *Tensor {
		logits, key := c.ranked(0, 2, 2), seed()
		logits = logits.Unsqueeze(1).BroadcastTo(logits.Dim(0), samples, logits.Dim(1))
		return c.as(c.Categorical(logits, c.upload(arrayOf([]uint32{uint32(key), uint32(key >> 32)}, 2))), dt)
	}
}

// dropout passes its input through, as it does outside training.
func dropout(n *node) function {
	n.hint("ratio", "seed") // which are for training
	hasBoolMask := n.opset >= 10
	return func(c *call) *Tensor {
		if c.int(2, 0) != 0 && c.float(1, 0.5) != 0 {
			refuse(tensor.ErrUnsupported, "Dropout in training mode is not supported: export the model for inference")
		}
		x := c.in(0)
		if c.wants(1) && hasBoolMask {
			c.set(1, c.Ones(dtype.Bool, x.Shape()...))
		} else if c.wants(1) {
			c.set(1, c.OnesLike(x))
		}
		return x
	}
}
