package cpu

import (
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

func TestCopyAnyLayout(t *testing.T) {
	fuzz(t, 300, func(f *fixture) {
		d, shape := pick(f, dtype.I8, dtype.F16, dtype.F32, dtype.I64), f.shape(f.IntN(5), 20000)
		x := f.input(d, -100, 100, shape...)
		f.expect(x.values(), 0, &ir.Op{Kind: ir.Map{}, Expr: ir.Expr{inputNode(d, 0)}}, x, f.output(d, shape...))
	})
}

// Random expressions reuse values far apart, which tests the sharing of registers.
func TestMapRandomExpressions(t *testing.T) {
	fuzz(t, 300, func(f *fixture) {
		d, shape := pick(f, dtype.F16, dtype.F32, dtype.F64, dtype.I32), f.shape(f.IntN(5), 20000)
		views := []*view{f.input(d, -3, 3, shape...), f.input(d, -3, 3, shape...), f.output(d, shape...)}
		expr, values := ir.Expr{inputNode(d, 0), inputNode(d, 1)}, [][]float64{views[0].values(), views[1].values()}
		for range 1 + f.IntN(9) {
			function, a, b := pick(f, ir.Add, ir.Sub, ir.Min, ir.Max), len(expr)-1, f.IntN(len(expr))
			result := make([]float64, len(values[0]))
			for i := range result {
				result[i] = function.Row().Float(values[a][i], values[b][i])
			}
			expr, values = append(expr, node(function, d, uint8(a), uint8(b))), append(values, result)
		}
		f.expect(values[len(values)-1], 0, &ir.Op{Kind: ir.Map{}, Expr: expr}, views...)
	})
}

func TestIotaFollowsItsLayout(t *testing.T) {
	fuzz(t, 50, func(f *fixture) {
		shape := f.shape(f.IntN(4), 20000)
		iota := f.input(dtype.I32, 0, 0, shape...)
		iota.Iota = true
		want := make([]float64, iota.Len())
		for i := range want {
			want[i] = float64(iota.Position(i))
		}
		f.expect(want, 0, &ir.Op{Kind: ir.Map{}, Expr: ir.Expr{inputNode(dtype.I32, 0)}}, iota, f.output(dtype.I32, shape...))
	})
}

func TestArithmeticWithAValueForEachRow(t *testing.T) {
	fuzz(t, 60, func(f *fixture) {
		d, cols := pick(f, dtype.F32, dtype.F64), pick(f, 5, 300, 2100)
		views := []*view{f.input(d, -8, 8, 3, cols), f.input(d, -8, 8, 3, 1)}
		views[1].Layout, _ = views[1].BroadcastTo(3, cols)
		function, a, b := pick(f, ir.Add, ir.Sub, ir.Mul, ir.Div), f.IntN(2), f.IntN(2)
		want, second := views[a].values(), views[b].values()
		for i := range want {
			want[i] = function.Row().Float(want[i], second[i])
		}
		expr := ir.Expr{inputNode(d, 0), inputNode(d, 1), node(function, d, uint8(a), uint8(b))}
		f.expect(want, 1e-6, &ir.Op{Kind: ir.Map{}, Expr: expr}, append(views, f.output(d, 3, cols))...)
	})
}
