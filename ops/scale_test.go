package ops_test

import (
	"slices"
	"testing"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// largeWork holds work whose cost must grow in proportion to its size. Each
// function does n units of it, and returns a tensor whose value is n.
var largeWork = map[string]struct {
	size int
	do   func(t testing.TB, s *ops.Scope, n int) *tensor.Tensor
}{
	"ops that read one tensor": {80_000, func(t testing.TB, s *ops.Scope, n int) *tensor.Tensor {
		return compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
			sum := s.Zeros(dtype.F32, 1)
			for range n {
				sum = s.Add(sum, in[0])
			}
			return sum
		}).Run(s, vector(s, 1))[0]
	}},
	"written inputs": {20_000, func(t testing.TB, s *ops.Scope, n int) *tensor.Tensor {
		inputs := make(tensors, n)
		for i := range inputs {
			inputs[i] = s.Zeros(dtype.F32, 1)
		}
		p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
			for _, x := range in {
				_ = s.AddAssign(x, s.Scalar(float64(n))) // x has the error
			}
			return in
		})
		defer p.Close()
		return p.Run(s, inputs...)[n-1]
	}},
	"pieces": {100_000, func(_ testing.TB, s *ops.Scope, n int) *tensor.Tensor {
		return s.Split(s.Arange(dtype.F32, 1, float64(n+1), 1), 0, slices.Repeat([]int{1}, n)...)[n-1]
	}},
}

func TestLargeWork(t *testing.T) {
	for name, work := range largeWork {
		t.Run(name, func(t *testing.T) {
			n := work.size
			if testing.Short() {
				n /= 100
			}
			expect(t, work.do(t, scope(t, testenv.CPU(t)), n), float32(n))
		})
	}
}

// BenchmarkGrowth reports how many times longer large work takes than a tenth of it.
func BenchmarkGrowth(b *testing.B) {
	for name, work := range largeWork {
		b.Run(name, func(b *testing.B) {
			timed := func(n int) time.Duration {
				s := scope(b, testenv.CPU(b))
				defer s.Device().Close()
				start := time.Now()
				expect(b, work.do(b, s, n), float32(n))
				return time.Since(start)
			}
			var small, large time.Duration
			for b.Loop() {
				small += timed(work.size / 10)
				large += timed(work.size)
			}
			b.ReportMetric(float64(large)/float64(small), "large/tenth")
		})
	}
}
