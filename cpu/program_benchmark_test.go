package cpu_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A function is a program with one result.
type function func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor

// rivals returns bodies that run f compiled and eagerly.
func (f function) rivals(b *testing.B, in ...*tensor.Tensor) (compiled, eager func(s *ops.Scope)) {
	b.Helper()
	program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor { return []*tensor.Tensor{f(s, in...)} })
	b.Cleanup(program.Close)
	return func(s *ops.Scope) { program.Run(s, in...) }, func(s *ops.Scope) { f(s, in...) }
}

// laplacian is the five-point stencil, on the inside of a matrix.
func laplacian(s *ops.Scope, u *tensor.Tensor) *tensor.Tensor {
	at := func(y, x int) *tensor.Tensor { return u.Narrow(0, y, u.Dim(0)-2).Narrow(1, x, u.Dim(1)-2) }
	around := s.Add(s.Add(s.Add(at(0, 1), at(2, 1)), at(1, 0)), at(1, 2))
	return s.Sub(around, s.Mul(at(1, 1), s.Scalar(4)))
}

// BenchmarkCompiled races programs against the same code run eagerly. Between them
// they have each layout that fusion could make worse.
func BenchmarkCompiled(b *testing.B) {
	type in = *tensor.Tensor
	square, thin := []int{700, 700}, []int{120000, 4}
	s := newScope(b)
	for _, c := range []struct {
		name string
		x, y []int
		f    func(s *ops.Scope, x, y in) in
	}{
		{"distances", []int{20000, 1, 4}, []int{8, 4}, func(s *ops.Scope, x, y in) in { return s.SquaredNorm(s.Sub(x, y), -1) }},
		{"distances-64", []int{1000, 1, 64}, []int{16, 64}, func(s *ops.Scope, x, y in) in { return s.SquaredNorm(s.Sub(x, y), -1) }},
		{"pairwise-3", []int{400, 1, 3}, []int{400, 3}, func(s *ops.Scope, x, y in) in { return s.Sum(s.Abs(s.Sub(x, y)), -1) }},
		{"nearest", []int{60000, 1}, []int{8}, func(s *ops.Scope, x, y in) in { return s.ArgMin(s.Abs(s.Sub(x, y)), -1) }},
		{"weighted-sums", []int{20000, 8, 1}, []int{20000, 1, 4}, func(s *ops.Scope, x, y in) in { return s.Sum(s.Mul(x, y), 0) }},
		{"middle-axis", []int{20000, 8, 3}, []int{8, 1}, func(s *ops.Scope, x, y in) in { return s.Sum(s.Mul(x, y), 1) }},
		{"outer-sum", []int{700, 1}, []int{700}, func(s *ops.Scope, x, y in) in { return s.Sum(s.Mul(s.Exp(x), s.Sin(y)), 0) }},
		{"short-dots", thin, thin, func(s *ops.Scope, x, y in) in { return s.Sum(s.Mul(x, y), -1) }},
		{"short-columns", thin, []int{4}, func(s *ops.Scope, x, y in) in { return s.Max(s.Mul(x, y), 0) }},
		{"short-centred", thin, []int{4}, func(s *ops.Scope, x, y in) in { return s.Mul(s.Sub(x, s.Mean(x, -1, ops.KeepDims)), y) }},
		{"column-dots", square, square, func(s *ops.Scope, x, y in) in { return s.Sum(s.Mul(x, y), 0) }},
		{"crossed-dots", square, square, func(s *ops.Scope, x, y in) in { return s.Sum(s.Mul(x, y.T()), -1) }},
		{"crossed-sum", square, square, func(s *ops.Scope, x, y in) in { return s.Sum(s.Mul(x, y.T())) }},
		{"crossed-columns", square, square, func(s *ops.Scope, x, y in) in { return s.Max(s.Add(x, y.T()), 0) }},
		{"transposed-result", square, square, func(s *ops.Scope, x, y in) in { return s.Contiguous(s.Add(s.Mul(x, y), x).T()) }},
		{"symmetrised", square, square, func(s *ops.Scope, x, y in) in { z := s.Tanh(s.Mul(x, y)); return s.Add(z, z.T()) }},
		{"flipped-result", square, square, func(s *ops.Scope, x, y in) in { return s.Flip(s.Add(x, y), -1) }},
		{"stencil", square, nil, func(s *ops.Scope, x, _ in) in { return laplacian(s, x) }},
		{"stencil-of-tanh", square, nil, func(s *ops.Scope, x, _ in) in { return laplacian(s, s.Tanh(x)) }},
		{"stencil-of-transpose", square, nil, func(s *ops.Scope, x, _ in) in { return laplacian(s, s.Contiguous(x.T())) }},
		{"broadcast-transpose", []int{200, 200}, []int{12, 200, 200}, func(s *ops.Scope, x, y in) in { return s.Add(s.Contiguous(x.T()), y) }},
		{"batch-norm", []int{8, 64, 1000}, []int{64}, func(s *ops.Scope, x, y in) in { return s.ReLU(s.BatchNorm(x, y, y, ops.NormOptions{})) }},
		{"any", square, square, func(s *ops.Scope, x, y in) in { return s.Any(s.Less(x, y), -1) }},
		{"thin-product", []int{60000, 4}, []int{4, 4}, func(s *ops.Scope, x, y in) in { return s.Tanh(s.Add(s.MatMul(x, y), x)) }},
		{"product-plus-transpose", []int{500, 16}, []int{500, 500}, func(s *ops.Scope, x, y in) in { return s.Add(s.MatMul(x, x.T()), y.T()) }},
		{"tiny", []int{16}, []int{16}, func(s *ops.Scope, x, y in) in { return s.Sum(s.Mul(x, y)) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := function(func(s *ops.Scope, args ...in) in { return c.f(s, args[0], args[1]) })
			compiled, eager := f.rivals(b, random(s, c.x...), random(s, c.y...))
			best := measure(b, s, compiled, eager)
			b.ReportMetric(best[1]/best[0], "x-eager")
		})
	}
}

func values(b *testing.B, t *tensor.Tensor) []float32 {
	b.Helper()
	v, err := tensor.Read[float32](b.Context(), t)
	if err != nil {
		b.Fatal(err)
	}
	return v
}

// racePlain times f beside a plain Go loop that fills a slice with the same results.
func racePlain(b *testing.B, s *ops.Scope, f function, plain func(dst []float32), in ...*tensor.Tensor) {
	b.Helper()
	got := values(b, f(s, in...))
	want := make([]float32, len(got))
	plain(want)
	for i := range got {
		if !(math.Abs(float64(got[i]-want[i])) < 1e-3) {
			b.Fatalf("element %d is %v, and %v in plain Go", i, got[i], want[i])
		}
	}
	compiled, eager := f.rivals(b, in...)
	best := measure(b, s, compiled, eager, func(*ops.Scope) { plain(want) })
	b.ReportMetric(best[2]/best[0], "x-plain")
	b.ReportMetric(best[2]/best[1], "eager-x-plain")
}

func BenchmarkStencil(b *testing.B) {
	s := newScope(b)
	for name, side := range map[string]int{"256": 256, "1024": 1024, "4096": 4096} {
		b.Run(name, func(b *testing.B) {
			grid := random(s, side, side)
			u := values(b, grid)
			racePlain(b, s, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return laplacian(s, in[0]) }, func(dst []float32) {
				for y := range side - 2 {
					up, row, down := u[y*side+1:], u[(y+1)*side:], u[(y+2)*side+1:]
					out := dst[y*(side-2):][:side-2]
					for x := range out {
						out[x] = up[x] + down[x] + row[x] + row[x+2] - 4*row[x+1]
					}
				}
			}, grid)
		})
	}
}

// kMeansStep moves each centre to the mean of the points that are nearest to it.
func kMeansStep(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
	points, centres := in[0], in[1]
	nearest := s.ArgMin(s.SquaredNorm(s.Sub(points.Unsqueeze(1), centres), -1), -1).Unsqueeze(1)
	sums := s.ScatterAdd(s.ZerosLike(centres), 0, nearest, points)
	return s.Div(sums, s.ScatterAdd(s.Zeros(dtype.F32, centres.Dim(0), 1), 0, nearest, s.Scalar(1)))
}

func plainKMeansStep(dst, points, centres []float32, depth int) {
	counts := make([]float32, len(centres)/depth)
	clear(dst)
	for ; len(points) > 0; points = points[depth:] {
		point, nearest, least := points[:depth], 0, float32(math.Inf(1))
		for c := range counts {
			var distance float32
			for i, v := range centres[c*depth:][:depth] {
				distance += (point[i] - v) * (point[i] - v)
			}
			if distance < least {
				nearest, least = c, distance
			}
		}
		counts[nearest]++
		for i, v := range point {
			dst[nearest*depth+i] += v
		}
	}
	for i := range dst {
		dst[i] /= counts[i/depth]
	}
}

func BenchmarkKMeans(b *testing.B) {
	s := newScope(b)
	for name, depth := range map[string]int{"8-centres-of-4": 4, "8-centres-of-64": 64} {
		b.Run(name, func(b *testing.B) {
			points := random(s, 20000, depth)
			centres := s.Contiguous(points.Narrow(0, 0, 8))
			p, c := values(b, points), values(b, centres)
			racePlain(b, s, kMeansStep, func(dst []float32) { plainKMeansStep(dst, p, c, depth) }, points, centres)
		})
	}
}

// BenchmarkRowLength shows what the same elements cost in shorter rows.
func BenchmarkRowLength(b *testing.B) {
	s := newScope(b)
	x := random(s, 3<<17)
	for _, op := range []struct {
		name string
		f    func(s *ops.Scope, x *tensor.Tensor)
	}{
		{"softmax", func(s *ops.Scope, x *tensor.Tensor) { s.Softmax(x, -1) }},
		{"layer-norm", func(s *ops.Scope, x *tensor.Tensor) { s.LayerNorm(x, ops.NormOptions{}) }},
		{"sum", func(s *ops.Scope, x *tensor.Tensor) { s.Sum(x, -1) }},
		{"argmax", func(s *ops.Scope, x *tensor.Tensor) { s.ArgMax(x, -1) }},
	} {
		b.Run(op.name, func(b *testing.B) {
			lengths := []int{1024, 2, 3, 4, 12, 32, 48, 64, 96, 128}
			var rivals []func(*ops.Scope)
			for _, n := range lengths {
				rivals = append(rivals, func(s *ops.Scope) { op.f(s, x.View(-1, n)) })
			}
			best := measure(b, s, rivals...)
			for i := 1; i < len(best); i++ {
				b.ReportMetric(best[i]/best[0], fmt.Sprintf("cost-of-%03d", lengths[i]))
			}
		})
	}
}
