package nn

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Linear is a fully connected layer. For one without a bias, set Bias to nil.
type Linear struct {
	Weight *tensor.Tensor // [Out, In]
	Bias   *tensor.Tensor // [Out]
}

// NewLinear returns a layer whose weights are drawn evenly from ±1/√in.
func NewLinear(s *ops.Scope, r Random, in, out int) Linear {
	return Linear{r.forFanIn(s, in, out, in), r.forFanIn(s, in, out)}
}

// Forward maps x [..., In] to [..., Out].
func (l Linear) Forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return s.Linear(x, l.Weight, l.Bias)
}

// An Embedding is a table with a vector for each id.
type Embedding struct {
	Weight *tensor.Tensor // [Count, Width]
}

// NewEmbedding returns a table whose entries are drawn from the standard normal distribution.
func NewEmbedding(s *ops.Scope, r Random, count, width int) Embedding {
	work := s.Child()
	defer work.Close()
	return Embedding{work.Keep(work.NormalFrom(dtype.F32, r.Next(work), count, width))}
}

// Forward maps integer ids [...] to their vectors, [..., Width]. As in
// [ops.Scope.IndexSelect], a negative id counts from the end.
func (e Embedding) Forward(s *ops.Scope, ids *tensor.Tensor) *tensor.Tensor {
	return s.IndexSelect(e.Weight, 0, ids)
}

// forFanIn returns PyTorch's initial weights for a layer whose outputs each have so many inputs.
func (r Random) forFanIn(s *ops.Scope, inputs int, shape ...int) *tensor.Tensor {
	if inputs == 0 {
		return r.uniform(s, 0, shape...)
	}
	return r.uniform(s, 1/math.Sqrt(float64(inputs)), shape...)
}

// uniform returns floats drawn evenly from ±bound.
func (r Random) uniform(s *ops.Scope, bound float64, shape ...int) *tensor.Tensor {
	work := s.Child()
	defer work.Close()
	centered := work.Sub(work.UniformFrom(dtype.F32, r.Next(work), shape...), work.Scalar(0.5))
	return work.Keep(work.Mul(centered, work.Scalar(2*bound)))
}
