package cpu_test

import (
	"fmt"
	"testing"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/turns"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func newScope(b *testing.B) *ops.Scope {
	b.Helper()
	dev, err := cpu.Open(b.Context(), cpu.Options{})
	if err != nil {
		b.Fatal(err)
	}
	s := ops.NewScope(b.Context(), dev)
	b.Cleanup(func() {
		s.Close()
		if err := dev.Close(); err != nil {
			b.Error(err)
		}
	})
	return s
}

func random(s *ops.Scope, shape ...int) *tensor.Tensor { return s.Uniform(dtype.F32, 1, shape...) }

// measure returns the best time of each of some bodies, in nanoseconds.
func measure(b *testing.B, parent *ops.Scope, bodies ...func(s *ops.Scope)) []float64 {
	b.Helper()
	var rivals []func()
	for _, body := range bodies {
		rivals = append(rivals, func() {
			s := parent.Child()
			defer s.Close()
			if body(s); s.Err() != nil {
				b.Fatal(s.Err())
			}
		})
	}
	return turns.Best(b, rivals...)
}

func BenchmarkArray(b *testing.B) {
	s := newScope(b)
	x, y := random(s, 4096, 4096), random(s, 4096, 4096)
	row, ids := random(s, 4096), s.Cast(s.Mul(random(s, 4096), s.Scalar(4095)), dtype.I32)
	for _, op := range []struct {
		name string
		body func(s *ops.Scope)
	}{
		{"add", func(s *ops.Scope) { s.Add(x, y) }},
		{"add-row", func(s *ops.Scope) { s.Add(x, row) }},
		{"add-short-rows", func(s *ops.Scope) { s.Add(x.View(-1, 4), row.Narrow(0, 0, 4)) }},
		{"exp", func(s *ops.Scope) { s.Exp(x) }},
		{"sin", func(s *ops.Scope) { s.Sin(x) }},
		{"pow", func(s *ops.Scope) { s.Pow(x, s.Scalar(3)) }},
		{"floor", func(s *ops.Scope) { s.Floor(x) }},
		{"where", func(s *ops.Scope) { s.Where(s.Less(x, y), x, y) }},
		{"cast-f16", func(s *ops.Scope) { s.Cast(x, dtype.F16) }},
		{"cast-i32", func(s *ops.Scope) { s.Cast(x, dtype.I32) }},
		{"uniform", func(s *ops.Scope) { random(s, 4096, 4096) }},
		{"transpose", func(s *ops.Scope) { s.Contiguous(x.T()) }},
		{"add-transposed", func(s *ops.Scope) { s.Add(x, y.T()) }},
		{"sum", func(s *ops.Scope) { s.Sum(x) }},
		{"sum-rows", func(s *ops.Scope) { s.Sum(x, 1) }},
		{"sum-columns", func(s *ops.Scope) { s.Sum(x, 0) }},
		{"sum-short-rows", func(s *ops.Scope) { s.Sum(x.View(-1, 4), 1) }},
		{"sum-rows-of-64", func(s *ops.Scope) { s.Sum(x.View(-1, 64), 1) }},
		{"sum-few-columns", func(s *ops.Scope) { s.Sum(x.View(-1, 4), 0) }},
		{"sum-mixed", func(s *ops.Scope) { s.Sum(x.View(64, 256, 1024), 0, 2) }},
		{"argmax-rows", func(s *ops.Scope) { s.ArgMax(x, 1) }},
		{"argmax-columns", func(s *ops.Scope) { s.ArgMax(x, 0) }},
		{"softmax", func(s *ops.Scope) { s.Softmax(x, 1) }},
		{"softmax-columns", func(s *ops.Scope) { s.Softmax(x, 0) }},
		{"layer-norm", func(s *ops.Scope) { s.LayerNorm(x, ops.NormOptions{Weight: row, Bias: row}) }},
		{"cumsum", func(s *ops.Scope) { s.CumSum(x, 1) }},
		{"argsort", func(s *ops.Scope) { s.ArgSort(x.Narrow(0, 0, 256), 1) }},
		{"top-k", func(s *ops.Scope) { s.TopK(x, 10, 1) }},
		{"embedding", func(s *ops.Scope) { s.IndexSelect(x, 0, ids) }},
		{"max-pool", func(s *ops.Scope) {
			s.MaxPool2D(x.View(1, 1024, 128, 128), ops.PoolOptions{Size: [2]int{3, 3}, Stride: [2]int{2, 2}, Padding: [2][2]int{{1, 1}, {1, 1}}})
		}},
	} {
		b.Run(op.name, func(b *testing.B) { measure(b, s, op.body) })
	}
}

func BenchmarkCompiledChain(b *testing.B) {
	s := newScope(b)
	x, y := random(s, 1<<24), random(s, 1<<24)
	chain := func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		v := s.Add(s.Mul(in[0], in[1]), in[0])
		v = s.Mul(s.ReLU(s.Sub(v, s.Scalar(0.5))), in[1])
		return []*tensor.Tensor{s.Add(s.Tanh(s.Mul(v, s.Scalar(2))), in[0])}
	}
	program := ops.Compile(chain)
	defer program.Close()
	best := measure(b, s, func(s *ops.Scope) { program.Run(s, x, y) }, func(s *ops.Scope) { chain(s, x, y) })
	b.ReportMetric(best[1]/best[0], "x-eager")
}

func BenchmarkEpilogue(b *testing.B) {
	s := newScope(b)
	x, w, bias := random(s, 1024, 1024), random(s, 1024, 1024), random(s, 1024)
	best := measure(b, s,
		func(s *ops.Scope) { s.Gemm(x, w, ops.GemmOptions{Bias: bias, Activation: ops.GELU}) },
		func(s *ops.Scope) { s.MatMul(x, w) })
	b.ReportMetric(100*(best[0]/best[1]-1), "%-over-plain")
}

func BenchmarkMatVecs(b *testing.B) {
	s := newScope(b)
	for _, size := range []int{288, 768, 2048} {
		x, ws := random(s, size), []*tensor.Tensor{random(s, size, size), random(s, size, size), random(s, size, size)}
		for count := 2; count <= len(ws); count++ {
			b.Run(fmt.Sprintf("%d-of-%d", count, size), func(b *testing.B) {
				best := measure(b, s, func(s *ops.Scope) { s.MatVecs(x, ws[:count]...) }, func(s *ops.Scope) {
					for _, w := range ws[:count] {
						s.MatMul(w, x)
					}
				})
				b.ReportMetric(best[1]/best[0], "x-separate")
			})
		}
	}
}

// BenchmarkConv runs ResNet's layers, and one of MobileNet's, beside a large product.
func BenchmarkConv(b *testing.B) {
	s := newScope(b)
	square := random(s, 768, 768)
	for _, l := range []struct{ in, out, side, size, stride, groups int }{
		{3, 64, 224, 7, 2, 1},
		{64, 64, 56, 3, 1, 1}, {128, 128, 28, 3, 1, 1}, {256, 256, 14, 3, 1, 1}, {512, 512, 7, 3, 1, 1},
		{64, 128, 56, 3, 2, 1}, {256, 512, 14, 3, 2, 1},
		{64, 256, 56, 1, 1, 1}, {256, 64, 56, 1, 1, 1}, {512, 128, 28, 1, 1, 1}, {256, 1024, 14, 1, 1, 1}, {2048, 512, 7, 1, 1, 1},
		{64, 128, 56, 1, 2, 1}, {256, 512, 14, 1, 2, 1},
		{144, 144, 56, 3, 1, 144},
	} {
		b.Run(fmt.Sprintf("%dx%[1]d-by-%d-%d-to-%d-on-%d", l.size, l.stride, l.in, l.out, l.side), func(b *testing.B) {
			x, w, pad := random(s, 1, l.in, l.side, l.side), random(s, l.out, l.in/l.groups, l.size, l.size), l.size/2
			options := ops.ConvOptions{Stride: [2]int{l.stride, l.stride}, Padding: [2][2]int{{pad, pad}, {pad, pad}}, Groups: l.groups}
			best := measure(b, s, func(s *ops.Scope) { s.Conv2D(x, w, options) }, func(s *ops.Scope) { s.MatMul(square, square) })
			rate := 2 * float64(w.Len()*l.side*l.side/l.stride/l.stride) / best[0]
			b.ReportMetric(rate, "GFLOP/s")
			b.ReportMetric(100*rate*best[1]/(2*768*768*768), "%-of-gemm")
		})
	}
}

func BenchmarkAttention(b *testing.B) {
	s := newScope(b)
	for _, c := range []struct{ heads, queries, keys, depth int }{{384, 128, 128, 32}, {12, 1024, 1024, 64}, {12, 1, 64, 64}, {12, 1, 1024, 64}} {
		b.Run(fmt.Sprintf("%dx%dx%dx%d", c.heads, c.queries, c.keys, c.depth), func(b *testing.B) {
			q, k, v := random(s, 1, c.heads, c.queries, c.depth), random(s, 1, c.heads, c.keys, c.depth), random(s, 1, c.heads, c.keys, c.depth)
			best := measure(b, s, func(s *ops.Scope) { s.Attention(q, k, v, ops.AttentionOptions{}) })
			b.ReportMetric(4*float64(q.Len()*c.keys)/best[0], "GFLOP/s")
		})
	}
}
