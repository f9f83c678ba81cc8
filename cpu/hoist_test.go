package cpu

import (
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// repeated returns an input that is broadcast along some of its axes.
func (f *fixture) repeated(d dtype.DType, shape []int) *view {
	stored := slices.Clone(shape)
	for a := range stored {
		stored[a] = pick(f, 1, stored[a])
	}
	v := f.input(d, -3, 3, stored...)
	v.Layout, _ = v.BroadcastTo(shape...)
	return v
}

func TestExpressionsOfBroadcastInputs(t *testing.T) {
	hoisted := 0
	fuzz(t, 100, func(f *fixture) {
		d, shape := pick(f, dtype.F32, dtype.I32), f.shape(2+f.IntN(2), 20000)
		x, y, z := f.repeated(d, shape), f.repeated(d, shape), f.repeated(d, shape)
		expr := ir.Expr{ // (|x|·y + z) − |x|
			inputNode(d, 0), inputNode(d, 1), inputNode(d, 2),
			node(ir.Abs, d, 0), node(ir.Mul, d, 3, 1), node(ir.Add, d, 4, 2), node(ir.Sub, d, 5, 3),
		}
		want, ys, zs := x.values(), y.values(), z.values()
		for i, v := range want {
			want[i] = max(v, -v)*(ys[i]-1) + zs[i]
		}
		op, out := &ir.Op{Kind: ir.Map{}, Expr: expr}, f.output(d, shape...)
		hoisted += len(f.command(op, x, y, z, out)[0].Kernel.Scratch())
		f.expect(want, 0, op, x, y, z, out)

		var sums []float64
		for row := range slices.Chunk(want, x.Dim(-1)) {
			sums = append(sums, sumOf(row))
		}
		f.expect(sums, 0, &ir.Op{Kind: ir.Reduce{Axes: 1}, Expr: expr}, x, y, z, f.output(d, shape[:len(shape)-1]...))
	})
	if hoisted == 0 {
		t.Error("no part of any expression was hoisted")
	}
}
