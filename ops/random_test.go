package ops_test

import (
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestCompiledStepsDrawAnew(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		counter := index(s, 7)
		counting := compile(t, func(s *ops.Scope, _ ...*tensor.Tensor) *tensor.Tensor {
			noise := s.UniformFrom(dtype.F32, counter, 5)
			must(t, s.AddAssign(counter, s.Scalar(1)))
			return s.Abs(noise) // which must not be fused past the write of the seed
		})
		seeded := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return s.UniformFrom(dtype.F32, in[0], 5) })
		for seed := uint64(7); seed < 10; seed++ {
			want := read(t, s.Uniform(dtype.F32, seed, 5))
			expect(t, counting.Run(s)[0], want...)
			expect(t, seeded.Run(s, index(s, int32(seed)))[0], want...)
			expect(t, seeded.Run(s, s.Scalar(float64(seed<<40+1)))[0], read(t, s.Uniform(dtype.F32, seed<<40+1, 5))...)
		}
		if a, b := counting.Recordings(), seeded.Recordings(); a != 1 || b != 2 {
			t.Errorf("the steps recorded %d and %d times, want once for each type of seed", a, b)
		}
	})
}
