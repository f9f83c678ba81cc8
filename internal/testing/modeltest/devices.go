package modeltest

import (
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A runner is a *testing.T or a *testing.B.
type runner[T any] interface {
	testing.TB
	Run(name string, f func(T)) bool
}

// EachBackend is [Need], and then runs f on the CPU and on WebGPU. One driver is
// enough: the case table covers how they differ, at far less cost than a model.
func EachBackend[T runner[T]](t T, f func(t T, dev *tensor.Device)) {
	Need(t)
	t.Run("cpu", func(t T) { f(t, testenv.CPU(t)) })
	t.Run("webgpu", func(t T) {
		if testing.Short() {
			t.Skip("a model is slow on a software adapter")
		}
		f(t, testenv.WebGPU(t))
	})
}

// Measure times forward and the reading of its result, after a run that compiles it.
func Measure(b *testing.B, dev *tensor.Device, forward func(*ops.Scope) *tensor.Tensor) {
	once := func() {
		s := ops.NewScope(b.Context(), dev)
		defer s.Close()
		if _, err := tensor.Read[float32](b.Context(), forward(s)); err != nil {
			b.Fatal(err)
		}
	}
	once()
	for b.Loop() {
		once()
	}
}
