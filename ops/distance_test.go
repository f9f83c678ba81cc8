package ops_test

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestDistancesAndTheirGradientStoreNoDifferences(t *testing.T) {
	const points, features = 200, 256
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for metric := range ops.CosineDistance + 1 {
			s := scope(t, dev)
			x := s.Normal(dtype.F32, 1, points, features)
			_, grads := s.Grad(tensors{x}, func(s *ops.Scope) *tensor.Tensor {
				return s.Sum(s.PairwiseDistances(x, x, ops.DistanceOptions{Metric: metric}))
			})
			if norm := float64(read(t, s.Norm(grads[0]))[0]); math.IsNaN(norm) || math.IsInf(norm, 0) || norm == 0 {
				t.Errorf("metric %d: the gradient's norm is %v", metric, norm)
			}
			s.Close()
		}
		if peak, differences := dev.Memory().Peak, 4*points*points*features; peak > differences/4 {
			t.Errorf("the peak is %d bytes, and the differences would take %d", peak, differences)
		}
	})
}

func TestDistancesInBlocksCompileAndHaveGradients(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	f := func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		total, grads := s.Grad(in[:1], func(s *ops.Scope) *tensor.Tensor {
			return s.Max(s.PairwiseDistances(in[0], in[1], ops.DistanceOptions{}))
		})
		return tensors{total, grads[0].Narrow(0, 148, 2)}
	}
	p := ops.Compile(f)
	defer p.Close()
	a, b := s.Arange(dtype.F32, 0, 150, 1).Unsqueeze(1), s.Arange(dtype.F32, 0, -40000, -1).Unsqueeze(1)
	for _, results := range []tensors{f(s, a, b), p.Run(s, a, b), p.Run(s, a, b)} {
		expect(t, results[0], 149+39999)
		expect(t, results[1], 0, 1)
	}
}
