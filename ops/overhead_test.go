package ops_test

import (
	"context"
	"testing"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type idleBackend struct{ backend.Backend }

func (idleBackend) Launch(context.Context, []backend.Command) error { return nil }

// BenchmarkOverhead times all that an op costs above the backend.
func BenchmarkOverhead(b *testing.B) {
	dev := (*tensor.Device)(engine.NewDevice(idleBackend{(*engine.Device)(testenv.CPU(b)).Backend()}, engine.Config{}))
	x := vector(scope(b, dev), 1, 2, 3)
	b.ReportAllocs()
	for i := 0; i < b.N; i += 1024 {
		s, y := ops.NewScope(b.Context(), dev), x
		for range 1024 {
			y = s.Add(y, x)
		}
		must(b, s.Err())
		s.Close()
	}
}
