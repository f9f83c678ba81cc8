package plan_test

import (
	"testing"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// BenchmarkKernels reports the time that each kernel takes over an element of its first input.
func BenchmarkKernels(b *testing.B) {
	const rows, cols = 2048, 1024
	gpu, cpu := openBackend(b, backend.Downgrade{}), backendOf(testenv.CPU(b))
	x, across, row := dense(dtype.F32, rows, cols), transposed(dtype.F32, rows, cols), dense(dtype.F32, rows, cols)
	row.Strides = [layout.MaxRank]int{0, 1}
	in := ir.Expr{node(ir.Input, dtype.F32, 0)}
	chain := ir.Expr{in[0], node(ir.Input, dtype.F32, 1)}
	for i, f := range []ir.Func{ir.Add, ir.Mul, ir.Sub, ir.Mul, ir.Add, ir.Sub} {
		chain = append(chain, node(f, dtype.F32, uint8(i), uint8(i+1)))
	}
	for _, c := range []struct {
		name string
		op   *ir.Op
	}{
		{"copy", &ir.Op{Kind: ir.Map{}, Expr: in, In: operands(x), Out: operands(x)}},
		{"transpose", &ir.Op{Kind: ir.Map{}, Expr: in, In: operands(across), Out: operands(x)}},
		{"add", functionOp(ir.Add, dtype.F32, dtype.F32, rows*cols)},
		{"exp", functionOp(ir.Exp, dtype.F32, dtype.F32, rows*cols)},
		{"gelu", functionOp(ir.GELU, dtype.F32, dtype.F32, rows*cols)},
		{"fused", &ir.Op{Kind: ir.Map{}, Expr: chain, In: operands(x, x), Out: operands(x)}},
		{"sum", &ir.Op{Kind: ir.Reduce{Axes: 2}, Expr: in, In: operands(x), Out: operands(dense(dtype.F32))}},
		{"row_sum", &ir.Op{Kind: ir.Reduce{Axes: 1}, Expr: in, In: operands(x), Out: operands(dense(dtype.F32, rows))}},
		{"column_sum", &ir.Op{Kind: ir.Reduce{Axes: 1}, Expr: in, In: operands(across), Out: operands(dense(dtype.F32, rows))}},
		{"argmax", &ir.Op{Kind: ir.Reduce{Fold: ir.FoldArgMax, Axes: 1}, Expr: in, In: operands(x), Out: operands(dense(dtype.I32, rows))}},
		{"scan", &ir.Op{Kind: ir.Scan{}, In: operands(x), Out: operands(x)}},
		{"softmax", &ir.Op{Kind: ir.Softmax{}, In: operands(x), Out: operands(x)}},
		{"layer_norm", &ir.Op{Kind: ir.Norm{Center: true, Weight: true, Bias: true, Eps: 1e-5}, In: operands(x, row, row), Out: operands(x)}},
		{"top_8", &ir.Op{Kind: ir.Sort{Descending: true}, In: operands(x), Out: operands(dense(dtype.I32, rows, 8))}},
		{"sort", &ir.Op{Kind: ir.Sort{}, In: operands(x), Out: operands(dense(dtype.I32, rows, cols))}},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := newSample(0, func(s *sample) {
				for _, o := range append(c.op.In, c.op.Out...) {
					s.op = *c.op
					s.operand(o.DType, o.Layout, s.small)
				}
			})
			compare(b, gpu, cpu, s)
			command, free, err := load(b, gpu, c.op, s.buffers)
			must(b, err)
			defer free()
			best := time.Hour
			for b.Loop() {
				start := time.Now()
				must(b, gpu.Launch(b.Context(), []backend.Command{command}))
				must(b, gpu.Wait(b.Context()))
				best = min(best, time.Since(start))
			}
			b.ReportMetric(float64(best)/(rows*cols), "best-ns/element")
		})
	}
}

// BenchmarkCompiledChain compares eight element-wise ops, compiled and eager.
func BenchmarkCompiledChain(b *testing.B) {
	chain := func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		v := s.Add(s.Mul(in[0], in[1]), in[0])
		v = s.Mul(s.ReLU(s.Sub(v, s.Scalar(0.5))), in[1])
		return []*tensor.Tensor{s.Add(s.Tanh(s.Mul(v, s.Scalar(2))), in[0])}
	}
	t, program := newTrack(b), ops.Compile(chain)
	defer program.Close()
	jobOf := func(run func(*ops.Scope, ...*tensor.Tensor) []*tensor.Tensor) job {
		return func(s *ops.Scope) func(*ops.Scope) []*tensor.Tensor {
			x, y := random(s, 1, 1<<24), random(s, 2, 1<<24)
			return func(s *ops.Scope) []*tensor.Tensor { return run(s, x, y) }
		}
	}
	compiled, eager := t.enter(jobOf(program.Run), jobOf(chain)), t.enter(jobOf(chain), jobOf(chain))
	t.race(compiled, eager)
	b.ReportMetric(eager.best/compiled.best, "x-eager")
	b.ReportMetric(compiled.best*1e3, "compiled-ms")
}
