package ops_test

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func fusedOps(s *ops.Scope, _ ...*tensor.Tensor) tensors {
	normal := func(shape ...int) *tensor.Tensor { return s.Normal(dtype.F32, uint64(len(shape)), shape...) }
	x, w := normal(3, 5), normal(5)
	q, k := normal(2, 4, 130, 8), normal(2, 2, 140, 8)
	unwritten := s.Pad(k, math.NaN(), [2]int{0, 3}, [2]int{})
	padding := s.Less(s.Arange(dtype.F32, 0, 143, 1), s.Scalar(140))
	deep := normal(2, 1, 1, 1, 1, 2, 3, 4)
	few := q.Narrow(2, 0, 5)
	_, grads := s.Grad(tensors{x, w, few, unwritten, deep}, func(s *ops.Scope) *tensor.Tensor {
		rows := s.Concat(0, s.Softmax(x, 0), s.LogSoftmax(x, 1), s.LayerNorm(x, ops.NormOptions{Weight: w}), s.MatVecs(x.Select(0, 0), w.BroadcastTo(5, 5))[0].Unsqueeze(0))
		mixed := s.Attention(few, unwritten, unwritten, ops.AttentionOptions{Mask: s.Log(s.Cast(padding, dtype.F32))})
		return s.Add(s.Mean(s.Sin(rows)), s.Add(s.Sum(s.Sin(mixed)), s.Sum(s.Attention(deep, deep, deep, ops.AttentionOptions{Causal: true}))))
	})
	return append(append(grads, s.MatVecs(w, x, x, x.Narrow(0, 0, 1), x)...),
		s.Softmax(x, 0), s.LogSoftmax(x, 1),
		s.LayerNorm(x, ops.NormOptions{Weight: w, Bias: w}), s.RMSNorm(x, ops.NormOptions{Weight: w}),
		s.Attention(q, k, k, ops.AttentionOptions{Mask: normal(130, 140)}),
		s.Attention(q, k, k, ops.AttentionOptions{Mask: s.Less(normal(130, 1), s.Scalar(0))}),
		s.Attention(q, unwritten, unwritten, ops.AttentionOptions{Causal: true, KeyLength: index(s, 140, 7)}),
		s.Attention(q, s.Cast(unwritten, dtype.F16), s.Cast(unwritten, dtype.BF16), ops.AttentionOptions{Mask: padding}),
		s.Attention(q, unwritten, unwritten, ops.AttentionOptions{Mask: s.Log(s.Cast(padding, dtype.F32))}),
		s.Attention(unwritten, unwritten, unwritten, ops.AttentionOptions{Causal: true}).Narrow(2, 0, 140),
		s.Attention(q, s.Cast(k, dtype.F16), s.Cast(k, dtype.BF16), ops.AttentionOptions{}),
		s.Attention(deep, deep, deep, ops.AttentionOptions{Causal: true}),
	)
}

func TestDecompositionsMatchFusedKernels(t *testing.T) {
	dev, spy := spyDevice(t, engine.Config{})
	spy.prepare = func(op *ir.Op) (*ir.Op, error) {
		switch op.Kind.(type) {
		case ir.Softmax, ir.Norm, ir.Attention, ir.MatVecs, ir.SoftmaxGradient, ir.NormGradient, ir.AttentionGradient:
			return nil, backend.ErrDecompose
		default:
			return op, nil
		}
	}
	s, compiled := scope(t, dev), ops.Compile(fusedOps)
	defer compiled.Close()
	fused := fusedOps(scope(t, testenv.CPU(t)))
	for _, decomposed := range []tensors{fusedOps(s), compiled.Run(s)} {
		for i, y := range decomposed {
			got, want := read(t, y), read(t, fused[i])
			for at := range want {
				if !(math.Abs(float64(got[at]-want[at])) < 1e-5) {
					t.Fatalf("result %d, element %d: got %v, want %v", i, at, got[at], want[at])
				}
			}
		}
	}
	must(t, s.Err())

	x := s.Ones(dtype.F32, 2, 2)
	expectError(t, readError(t, s.Attention(x, x, x, ops.AttentionOptions{KeyLength: index(s, 3)})), tensor.ErrIndex)
}
