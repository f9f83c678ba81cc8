package wgpu_test

import (
	"math/rand/v2"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// BenchmarkUnrelatedPrograms compiles, runs and releases programs that have no
// shader in common, and reports what the process then holds. Give it a count, such
// as -benchtime 400x.
func BenchmarkUnrelatedPrograms(b *testing.B) {
	for _, name := range driverNames() {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, needDriver(b, name), backend.Downgrade{})
			dev := r.Public()
			random := rand.New(rand.NewPCG(1, 2))
			before := residentBytes()
			for b.Loop() {
				runRandomProgram(b, dev, random)
			}
			b.ReportMetric(float64(residentBytes()-before)/(1<<20), "MB")
			b.ReportMetric(float64(r.spy.live["NewPipeline"]), "pipelines")
		})
	}
}

func runRandomProgram(t testing.TB, dev *tensor.Device, random *rand.Rand) {
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		y := in[0]
		for range 10 {
			y = [...]func(a, b *tensor.Tensor) *tensor.Tensor{s.Add, s.Sub, s.Mul, s.Maximum}[random.IntN(4)](y, in[0])
		}
		return []*tensor.Tensor{y}
	})
	defer program.Close()
	_, err := tensor.Read[float32](t.Context(), program.Run(s, s.Ones(dtype.F32, 64))[0])
	check(t, err)
}
