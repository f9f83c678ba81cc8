package ops_test

import (
	"fmt"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// dispatches returns the kernels that f runs.
func dispatches(t *testing.T, dev *tensor.Device, f func()) *tensor.Profile {
	t.Helper()
	must(t, dev.StartProfile(t.Context()))
	f()
	profile, err := dev.StopProfile(t.Context())
	must(t, err)
	return profile
}

func TestRoPEIsOneDispatch(t *testing.T) {
	dev := testenv.WebGPU(t)
	s := scope(t, dev)
	x, positions := s.Ones(dtype.F16, 2, 9, 64).Transpose(0, 1), index(s, 3, 4)
	for _, opts := range []ops.RoPEOptions{
		{},
		{Interleaved: true},
		{Features: 16},
		{Frequencies: s.Ones(dtype.F32, 8), Interleaved: true},
	} {
		if run := dispatches(t, dev, func() { must(t, s.RoPE(x, positions, opts).Err()) }); len(run.Spans) != 1 {
			t.Errorf("with %+v it ran\n%v", opts, run)
		}
	}
}

// BenchmarkRoPE rotates the queries of a token and of a prompt.
func BenchmarkRoPE(b *testing.B) {
	dev := testenv.CPU(b)
	for _, length := range []int{1, 512} {
		for _, interleaved := range []bool{false, true} {
			b.Run(fmt.Sprintf("length=%d/interleaved=%v", length, interleaved), func(b *testing.B) {
				s := scope(b, dev)
				x, positions := s.Ones(dtype.F32, 32, length, 128), s.Arange(dtype.I32, 0, float64(length), 1)
				for b.Loop() {
					y := s.RoPE(x, positions, ops.RoPEOptions{Interleaved: interleaved})
					must(b, y.Err())
					y.Release()
				}
			})
		}
	}
}
