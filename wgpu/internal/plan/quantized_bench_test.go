package plan_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type quantizedJob struct {
	format    quant.Format
	m, n, k   int
	algorithm string
	asFloats  bool
}

func (q quantizedJob) on(b *testing.B) job {
	return func(s *ops.Scope) func(*ops.Scope) []*tensor.Tensor {
		blocks := make([]byte, q.n*q.format.RowBytes(q.k))
		q.format.Sample(blocks, rand.NewPCG(1, 2).Uint64)
		w, err := ops.ReadQuantized(b.Context(), s.Device(), bytes.NewReader(blocks), ops.BlockFormat(q.format), q.n, q.k)
		must(b, err)
		b.Cleanup(w.Release)
		x := s.Mul(random(s, 1, q.m, q.k), s.Scalar(0x1p-8))
		if q.asFloats {
			floats := s.Dequantize(w)
			return func(s *ops.Scope) []*tensor.Tensor { return []*tensor.Tensor{s.Linear(x, floats, nil)} }
		}
		opts := ops.GemmOptions{Algorithm: q.algorithm}
		return func(s *ops.Scope) []*tensor.Tensor { return []*tensor.Tensor{s.QuantizedLinear(x, w, opts)} }
	}
}

// BenchmarkQuantizedAgainstFloats holds each product against the same with f32 weights.
func BenchmarkQuantizedAgainstFloats(b *testing.B) {
	var jobs []quantizedJob
	for _, f := range []quant.Format{quant.Q8_0, quant.Q4_0, quant.Q4_K, quant.Q6_K} {
		jobs = append(jobs, quantizedJob{format: f, m: 1, n: 3072, k: 1536}, quantizedJob{format: f, m: 128, n: 576, k: 1536})
	}
	t := newTrack(b)
	var pairs [][]*runner
	for _, q := range jobs {
		floats := q
		floats.asFloats = true
		pairs = append(pairs, []*runner{t.enter(q.on(b), floats.on(b)), t.enter(floats.on(b), floats.on(b))})
	}
	t.race(slices.Concat(pairs...)...)
	var ratios []float64
	for i, q := range jobs {
		ratios = append(ratios, pairs[i][1].best/pairs[i][0].best)
		b.Logf("%v %d×%d×%d: %.2f GFLOP/s, %.2f× f32", q.format, q.m, q.n, q.k, pairs[i][0].rate(q.m, q.n, q.k), ratios[i])
	}
	b.ReportMetric(geometricMean(ratios), "×f32")
}
