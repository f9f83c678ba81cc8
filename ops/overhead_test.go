package ops_test

import (
	"context"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type idleBackend struct{ backend.Backend }

func (idleBackend) Launch(context.Context, []backend.Command) error { return nil }

func skipIfAllocationsVary(t *testing.T) {
	t.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties a sync.Pool at random")
	}
}

// A slice that escapes on the way to a gradient's recorder would cost every op an allocation.
func TestAnOpOutsideGradAllocatesOnlyItsResult(t *testing.T) {
	skipIfAllocationsVary(t)
	s := scope(t, testenv.CPU(t))
	x := vector(s, 1, 2, 3)
	y := s.Neg(x)
	if n := testing.AllocsPerRun(1000, func() { s.Add(x, y).Release() }); n > 1 {
		t.Errorf("an addition made %v allocations, want 1", n)
	}
}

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
