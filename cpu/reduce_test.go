package cpu

import (
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

func plainReduce(fold ir.Fold, row []float64) float64 {
	switch fold {
	case ir.FoldSum:
		return sumOf(row)
	case ir.FoldMax:
		return slices.Max(row)
	case ir.FoldMin:
		return slices.Min(row)
	}
	best := slices.Max(row)
	if fold == ir.FoldArgMin {
		best = slices.Min(row)
	}
	return float64(slices.IndexFunc(row, func(v float64) bool { return v == best || math.IsNaN(v) }))
}

func TestReduceAnyLayout(t *testing.T) {
	fuzz(t, 500, func(f *fixture) {
		d, shape := pick(f, dtype.F32, dtype.F64, dtype.I32), f.shape(f.IntN(5), pick(f, 5000, 5000, 150000))
		kind := ir.Reduce{Fold: pick(f, ir.FoldSum, ir.FoldSum, ir.FoldMax, ir.FoldMin, ir.FoldArgMax, ir.FoldArgMin), Axes: f.IntN(len(shape) + 1)}
		x, result := f.input(d, -1000, 1000, shape...), d
		if kind.Fold == ir.FoldSum {
			x = f.input(d, -9, 9, shape...)
		} else if kind.Fold >= ir.FoldArgMax {
			result = dtype.I32
		}
		if d.IsFloat() && f.IntN(4) == 0 {
			x.set(f.IntN(x.Len()), math.NaN())
			x.set(f.IntN(x.Len()), math.NaN())
		}
		out := f.output(result, shape[:len(shape)-kind.Axes]...)
		var want []float64
		for row := range slices.Chunk(x.values(), x.Len()/out.Len()) {
			want = append(want, plainReduce(kind.Fold, row))
		}
		f.expect(want, 0, &ir.Op{Kind: kind, Expr: ir.Expr{inputNode(d, 0)}}, x, out)
	})
}

func TestSumsOfProducts(t *testing.T) {
	fuzz(t, 200, func(f *fixture) {
		d, shape := pick(f, dtype.F32, dtype.F64, dtype.I32), f.shape(1+f.IntN(3), 20000)
		views, second := []*view{f.input(d, -9, 9, shape...), f.input(d, -9, 9, shape...)}, uint8(f.IntN(2))
		kind := ir.Reduce{Fold: ir.FoldSum, Axes: 1 + f.IntN(len(shape)), FusedProduct: f.IntN(4) > 0}
		out, x, y := f.output(d, shape[:len(shape)-kind.Axes]...), views[0].values(), views[1].values()
		want, terms := make([]float64, out.Len()), len(x)/out.Len()
		for i := range x {
			want[i/terms] += (x[i] - y[i]) * [...]float64{y[i], x[i] - y[i]}[second]
		}
		expr := ir.Expr{inputNode(d, 0), inputNode(d, 1), node(ir.Sub, d, 0, 1), node(ir.Mul, d, 2, 1+second)}
		f.expect(want, 0, &ir.Op{Kind: kind, Expr: expr}, append(views, out)...)
	})
}

func TestExtremesOfBytes(t *testing.T) {
	fuzz(t, 100, func(f *fixture) {
		shape := f.shape(1+f.IntN(3), 20000)
		kind := ir.Reduce{Fold: pick(f, ir.FoldMax, ir.FoldMin), Axes: f.IntN(len(shape) + 1)}
		x, out := f.input(dtype.I8, -100, 100, shape...), f.output(dtype.I32, shape[:len(shape)-kind.Axes]...)
		x.set(f.IntN(x.Len()), pick(f, -128.0, 127))
		var want []float64
		for row := range slices.Chunk(x.values(), x.Len()/out.Len()) {
			want = append(want, plainReduce(kind.Fold, row))
		}
		f.expect(want, 0, &ir.Op{Kind: kind, Expr: ir.Expr{inputNode(dtype.I8, 0), node(ir.Cast, dtype.I32, 0)}}, x, out)
	})
}

// Adding these tenths one after another would be off by a hundredth.
func TestSumsArePairwiseAlongEitherAxis(t *testing.T) {
	const n = 1 << 20
	fuzz(t, 10, func(f *fixture) {
		x := f.output(dtype.F32, 2, n)
		for i := range x.Len() {
			x.set(i, 0.1)
		}
		want := n * float64(float32(0.1))
		op := &ir.Op{Kind: ir.Reduce{Axes: 1}, Expr: ir.Expr{inputNode(dtype.F32, 0)}}
		f.expect([]float64{want, want}, want*1e-6, op, x, f.output(dtype.F32, 2))
	})
}
