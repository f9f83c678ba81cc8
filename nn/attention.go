package nn

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A MultiheadAttention is PyTorch's layer of that name, with batch_first set. Its masks are
// those of [ops.Scope.Attention]: false hides a key, where PyTorch's layer has true.
type MultiheadAttention struct {
	InProjWeight *tensor.Tensor // [3·Width, Width], for the queries, the keys and the values
	InProjBias   *tensor.Tensor // [3·Width], or nil
	OutProj      Linear
	Heads        int
}

// NewMultiheadAttention returns a layer whose heads share out a width. Its first projection
// has Xavier's uniform initialisation, and its biases are 0.
func NewMultiheadAttention(s *ops.Scope, r Random, width, heads int) MultiheadAttention {
	if width < 1 || heads < 1 || width%heads != 0 {
		failed := refuse(s, "NewMultiheadAttention", shapeError("a width of %d cannot be split into %d heads", width, heads))
		return MultiheadAttention{InProjWeight: failed, Heads: heads}
	}
	return MultiheadAttention{
		InProjWeight: r.uniform(s, math.Sqrt(6/float64(width+3*width)), 3*width, width),
		InProjBias:   s.Zeros(dtype.F32, 3*width),
		OutProj:      Linear{r.forFanIn(s, width, width, width), s.Zeros(dtype.F32, width)},
		Heads:        heads,
	}
}

// Forward is self-attention over x [..., L, Width]. The result has x's shape.
func (a MultiheadAttention) Forward(s *ops.Scope, x *tensor.Tensor, opts ops.AttentionOptions) *tensor.Tensor {
	all, width := s.Linear(x, a.InProjWeight, a.InProjBias), a.InProjWeight.Dim(1)
	return a.attend(s, all.Narrow(-1, 0, width), all.Narrow(-1, width, width), all.Narrow(-1, 2*width, width), opts)
}

// Attend is attention from queries [..., Lq, Width] to keys and values [..., Lk, Width], as
// in cross-attention. The result has the queries' shape.
func (a MultiheadAttention) Attend(s *ops.Scope, queries, keys, values *tensor.Tensor, opts ops.AttentionOptions) *tensor.Tensor {
	project := func(i int, x *tensor.Tensor) *tensor.Tensor {
		width := a.InProjWeight.Dim(1)
		part := Linear{Weight: a.InProjWeight.Narrow(0, i*width, width)}
		if a.InProjBias != nil {
			part.Bias = a.InProjBias.Narrow(0, i*width, width)
		}
		return part.Forward(s, x)
	}
	return a.attend(s, project(0, queries), project(1, keys), project(2, values), opts)
}

func (a MultiheadAttention) attend(s *ops.Scope, q, k, v *tensor.Tensor, opts ops.AttentionOptions) *tensor.Tensor {
	if min(q.Rank(), k.Rank(), v.Rank()) < 2 || a.Heads < 1 || q.Dim(-1)%a.Heads != 0 {
		return refuse(s, "MultiheadAttention", shapeError("needs sequences [... L Width] whose width splits into %d heads, not %v", a.Heads, q.Shape()), q, k, v)
	}
	byHead := func(x *tensor.Tensor) *tensor.Tensor {
		return x.View(append(x.Shape()[:x.Rank()-1], a.Heads, x.Dim(-1)/a.Heads)...).Transpose(-3, -2)
	}
	mixed := s.Attention(byHead(q), byHead(k), byHead(v), opts)
	return a.OutProj.Forward(s, s.Flatten(mixed.Transpose(-3, -2), -2, -1))
}
