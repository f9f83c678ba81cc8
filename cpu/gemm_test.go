package cpu

import (
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// plainProducts multiplies batches of row-major m×k and k×n matrices.
func plainProducts(a, b []float64, m, n, k int) []float64 {
	c := make([]float64, len(a)/k*n)
	for i := range c {
		for d := range k {
			c[i] += a[i/n*k+d] * b[(i/n/m*k+d)*n+i%n]
		}
	}
	return c
}

// expectSums checks each algorithm of a Gemm or Conv whose sums are known,
// with no epilogue, or adding an input that may be the output itself.
func (f *fixture) expectSums(sums []float64, kind ir.Kind, a, b *view, shape []int) {
	f.Helper()
	wide := ir.Wide(a.DType)
	b.Constant = f.IntN(2) == 0
	op, out := &ir.Op{Kind: kind, Expr: ir.Expr{node(ir.Acc, wide)}}, f.output(wide, shape...)
	views, extra, want := []*view{a, b, out}, f.input(wide, -9, 9, shape...), slices.Clone(sums)
	added, inPlace := extra.values(), false
	if f.IntN(3) > 0 {
		if inPlace = f.IntN(3) == 0; inPlace {
			extra = &view{out.Operand, out.buffer}
			extra.InPlace = true
		}
		op.Expr, views = append(op.Expr, inputNode(wide, 2), node(ir.Add, wide, 0, 1)), []*view{a, b, extra, out}
		for i := range want {
			want[i] += added[i]
		}
	}
	f.command(op, views...)
	for _, algorithm := range f.device.Algorithms(op) {
		for i := 0; inPlace && i < len(added); i++ {
			out.set(i, added[i])
		}
		op.Algorithm = algorithm.Name
		f.expect(want, 0, op, views...)
	}
}

func TestGemmAnyLayout(t *testing.T) {
	fuzz(t, 120, func(f *fixture) {
		types := pick(f, [2]dtype.DType{dtype.F32, dtype.F32}, [2]dtype.DType{dtype.F32, dtype.F16},
			[2]dtype.DType{dtype.F64, dtype.F64}, [2]dtype.DType{dtype.I8, dtype.I8}, [2]dtype.DType{dtype.I64, dtype.I64})
		batch, sizes := f.shape(f.IntN(3), 4), f.shape(3, 40000)
		m, n, k := sizes[0], sizes[1], sizes[2]
		if f.IntN(8) == 0 {
			m, n = 1, 1
		}
		a, b := f.input(types[0], -3, 3, append(batch, m, k)...), f.input(types[1], -3, 3, append(batch, k, n)...)
		f.expectSums(plainProducts(a.values(), b.values(), m, n, k), ir.Gemm{}, a, b, append(batch, m, n))
	})
}

func TestMatVecsAnyLayout(t *testing.T) {
	fuzz(t, 60, func(f *fixture) {
		sizes := f.shape(2, 60000)
		x, matrix := f.input(dtype.F32, -3, 3, sizes[1]), f.input(pick(f, dtype.F32, dtype.F16), -3, 3, sizes...)
		want, out := plainProducts(matrix.values(), x.values(), sizes[0], 1, sizes[1]), f.output(dtype.F32, sizes[0])
		for _, algorithm := range append(matVecNames(), ir.Naive) {
			f.expect(want, 0, &ir.Op{Kind: ir.MatVecs{}, Algorithm: algorithm}, x, matrix, out)
		}
	})
}
