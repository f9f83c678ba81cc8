package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// These benchmarks report ratios within one run. Give them a few rounds, as
// with -benchtime 3x; -v lists the figure of each shape.

type gemmJob struct {
	m, n, k        int
	transA, transB bool
	biasGELU       bool
	algorithm      string
}

func (g gemmJob) operands(s *ops.Scope) (a, b *tensor.Tensor) {
	matrix := func(seed uint64, rows, cols int, transposed bool) *tensor.Tensor {
		if transposed {
			return random(s, seed, cols, rows).T()
		}
		return random(s, seed, rows, cols)
	}
	return matrix(1, g.m, g.k, g.transA), matrix(2, g.k, g.n, g.transB)
}

func (g gemmJob) start(s *ops.Scope) func(*ops.Scope) []*tensor.Tensor {
	a, b := g.operands(s)
	opts := ops.GemmOptions{Algorithm: g.algorithm}
	if g.biasGELU {
		opts.Bias, opts.Activation = random(s, 3, g.n), ops.GELU
	}
	return func(s *ops.Scope) []*tensor.Tensor { return []*tensor.Tensor{s.Gemm(a, b, opts)} }
}

func (g gemmJob) String() string {
	return fmt.Sprintf("%d×%d×%d%s", g.m, g.n, g.k, map[bool]string{true: " (Bᵀ)"}[g.transB])
}

func (g gemmJob) with(algorithm string) gemmJob {
	g.algorithm = algorithm
	return g
}

func (t *track) gemm(g gemmJob) *runner { return t.enter(g.start, g.with("").start) }

func cube(n int) gemmJob { return gemmJob{m: n, n: n, k: n} }

func BenchmarkGemmAgainstPlainKernels(b *testing.B) {
	t, g := newTrack(b), cube(1024)
	auto, tiled, naive := t.gemm(g), t.gemm(g.with("tiled")), t.gemm(g.with("naive"))
	t.race(auto, tiled, naive)
	b.ReportMetric(auto.rate(g.m, g.n, g.k), "GFLOP/s")
	b.ReportMetric(tiled.best/auto.best, "×tiled")
	b.ReportMetric(naive.best/auto.best, "×naive")
}

func BenchmarkGemmKeepsItsRate(b *testing.B) {
	t, n := newTrack(b), 1024
	names := []string{"1024", "1000", "1023", "transposed-a", "transposed-b", "bias+gelu"}
	jobs := []gemmJob{cube(n), cube(1000), cube(1023), cube(n), cube(n), cube(n)}
	jobs[3].transA, jobs[4].transB, jobs[5].biasGELU = true, true, true
	var runners []*runner
	for _, g := range jobs {
		runners = append(runners, t.gemm(g))
	}
	t.race(runners...)
	base := runners[0].rate(n, n, n)
	b.ReportMetric(base, "GFLOP/s")
	for i, g := range jobs[1:] {
		b.ReportMetric(100*runners[i+1].rate(g.m, g.n, g.k)/base, "%"+names[i+1])
	}
}

// BenchmarkGemmBestGuess holds the first of each shape's algorithms against the
// fastest. The plain kernels race only where they take little time.
func BenchmarkGemmBestGuess(b *testing.B) {
	shapes := []gemmJob{
		cube(32), cube(64), cube(128), cube(256), cube(384), cube(67), cube(259), {m: 100, n: 333, k: 77},
		{m: 1, n: 768, k: 768}, {m: 1, n: 3072, k: 768, transB: true}, {m: 4, n: 768, k: 768, transB: true},
		{m: 8, n: 1024, k: 512}, {m: 32, n: 1536, k: 384, transB: true}, {m: 2048, n: 10, k: 256}, {m: 512, n: 512, k: 16},
		{m: 1, n: 1, k: 200_000}, {m: 16, n: 16, k: 20_000}, {m: 64, n: 64, k: 8192},
	}
	t := newTrack(b)
	names, runners := make([][]string, len(shapes)), make([][]*runner, len(shapes))
	for i, g := range shapes {
		x, y := g.operands(t.gpu)
		p, err := ops.NewGemmPlan(t.gpu.Zeros(dtype.F32, g.m, g.n), x, y, ops.GemmOptions{}, ops.PlanOptions{})
		if err != nil {
			b.Fatal(err)
		}
		for _, a := range p.Algorithms() {
			if plain := a.Name == "naive" || a.Name == "tiled"; !plain || g.m*g.n*g.k < 1<<22 {
				names[i], runners[i] = append(names[i], a.Name), append(runners[i], t.gemm(g.with(a.Name)))
			}
		}
	}
	t.race(slices.Concat(runners...)...)
	mean := 0.0
	for i, g := range shapes {
		winner := 0
		for j, r := range runners[i] {
			if r.best < runners[i][winner].best {
				winner = j
			}
		}
		share := 100 * runners[i][winner].best / runners[i][0].best
		b.Logf("%v: %s has %.0f%% of %s, at %.2f GFLOP/s", g, names[i][0], share, names[i][winner], runners[i][winner].rate(g.m, g.n, g.k))
		mean += share / float64(len(shapes))
	}
	b.ReportMetric(mean, "%tuned")
}

// matVecsJob multiplies a vector by some matrices, in one call or in one each.
func matVecsJob(rows, cols, matrices int, fused bool) job {
	return func(s *ops.Scope) func(*ops.Scope) []*tensor.Tensor {
		x, ws := random(s, 0, cols), make([]*tensor.Tensor, matrices)
		for i := range ws {
			ws[i] = random(s, uint64(i+1), rows, cols)
		}
		return func(s *ops.Scope) (ys []*tensor.Tensor) {
			if fused {
				return s.MatVecs(x, ws...)
			}
			for _, w := range ws {
				ys = append(ys, s.MatVecs(x, w)...)
			}
			return ys
		}
	}
}

var matVecShapes = [][2]int{
	{256, 257}, {288, 288}, {288, 526}, {768, 288}, {512, 512}, {517, 517}, {32000, 288}, {288, 32000}, {2000, 3210}, {5300, 2000},
}

// speedup races pairs of runners, and reports how many times faster the first
// of each is, as a geometric mean.
func (t *track) speedup(unit string, shapes [][2]int, pair func(rows, cols int) (fast, slow *runner)) {
	var runners []*runner
	for _, shape := range shapes {
		fast, slow := pair(shape[0], shape[1])
		runners = append(runners, fast, slow)
	}
	t.race(runners...)
	var ratios []float64
	for i, shape := range shapes {
		ratios = append(ratios, runners[2*i+1].best/runners[2*i].best)
		t.b.Logf("%v: %.0f µs, %.2f%s", shape, runners[2*i].best*1e6, ratios[i], unit)
	}
	t.b.ReportMetric(geometricMean(ratios), unit)
}

func BenchmarkMatVec(b *testing.B) {
	t := newTrack(b)
	t.speedup("×naive", matVecShapes, func(rows, cols int) (fast, slow *runner) {
		g := gemmJob{m: rows, n: 1, k: cols}
		return t.gemm(g), t.gemm(g.with("naive"))
	})
}

func BenchmarkMatVecsFused(b *testing.B) {
	for _, matrices := range []int{2, 3} {
		b.Run(fmt.Sprint(matrices), func(b *testing.B) {
			t := newTrack(b)
			t.speedup("×separate", matVecShapes[:6], func(rows, cols int) (fast, slow *runner) {
				fused, separate := matVecsJob(rows, cols, matrices, true), matVecsJob(rows, cols, matrices, false)
				return t.enter(fused, separate), t.enter(separate, separate)
			})
		})
	}
}

// BenchmarkConvResNet holds layers of ResNet-18 and -50, on one image, against a GEMM.
func BenchmarkConvResNet(b *testing.B) {
	layers := []struct{ in, out, side, taps, stride int }{
		{64, 64, 56, 3, 1}, {64, 128, 56, 3, 2}, {128, 128, 28, 3, 1}, {256, 256, 14, 3, 1}, {512, 512, 7, 3, 1},
		{64, 256, 56, 1, 1}, {256, 64, 56, 1, 1}, {256, 512, 56, 1, 2}, {1024, 256, 14, 1, 1}, {512, 2048, 7, 1, 1},
	}
	t, g := newTrack(b), cube(512)
	runners := []*runner{t.gemm(g)}
	for _, l := range layers {
		conv := func(s *ops.Scope) func(*ops.Scope) []*tensor.Tensor {
			x, w, pad := random(s, 1, 1, l.in, l.side, l.side), random(s, 2, l.out, l.in, l.taps, l.taps), [2]int{l.taps / 2, l.taps / 2}
			opts := ops.ConvOptions{Stride: [2]int{l.stride, l.stride}, Padding: [2][2]int{pad, pad}}
			return func(s *ops.Scope) []*tensor.Tensor { return []*tensor.Tensor{s.Conv2D(x, w, opts)} }
		}
		runners = append(runners, t.enter(conv, conv))
	}
	t.race(runners...)
	var shares []float64
	for i, l := range layers {
		side := l.side / l.stride
		shares = append(shares, 100*runners[i+1].rate(l.in, l.out, side, side, l.taps, l.taps)/runners[0].rate(g.m, g.n, g.k))
		b.Logf("%+v: %.0f%%", l, shares[i])
	}
	b.ReportMetric(runners[0].rate(g.m, g.n, g.k), "gemm-GFLOP/s")
	b.ReportMetric(geometricMean(shares), "%mean")
	b.ReportMetric(slices.Min(shares), "%least")
}
