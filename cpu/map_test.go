package cpu

import (
	"math"
	"math/big"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/ir"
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

func TestLongIntegersRoundOnce(t *testing.T) {
	values := []int64{0, math.MinInt64, math.MaxInt64}
	for shift := 30; shift < 63; shift++ {
		for _, nudge := range []int64{-1, 0, 1} {
			tie := int64(1)<<shift + 1<<(shift-24)
			values = append(values, tie+nudge, -tie-nudge, tie+1<<(shift-23)+nudge)
		}
	}
	odd := make([]float64, len(values))
	roundToOdd(odd, values)
	for i, v := range values {
		if want, _ := new(big.Float).SetInt64(v).Float32(); float32(odd[i]) != want {
			t.Errorf("%d became %v, want %v", v, float32(odd[i]), want)
		}
	}
}

func TestThreefryOfZeros(t *testing.T) {
	if got := threefry(0, 0, 0); got != 0x6b200159 {
		t.Errorf("got %#x, not the first word of the published vector", got)
	}
}

func TestVectorPowerAgreesWithPow(t *testing.T) {
	values := []float32{0, 1e-45, 1e-30, 0.3, 0.5, 1, 1.0000001, 2, 3, 2.5, 127, 1<<24 - 1, 1 << 31, 1e30, float32(math.Inf(1)), float32(math.NaN())}
	var a, b []float32
	for _, base := range values {
		for _, power := range values {
			a, b = append(a, base, base, -base, -base), append(b, power, -power, power, -power)
		}
	}
	got := make([]float32, len(a))
	vectorPower(got, a, b)
	for i := range got {
		want := float32(math.Pow(float64(a[i]), float64(b[i])))
		if ulps := int32(math.Float32bits(got[i]) - math.Float32bits(want)); (ulps < -1 || ulps > 1) && !(isNaN(want) && isNaN(got[i])) {
			t.Errorf("pow(%v, %v) = %v, want %v", a[i], b[i], got[i], want)
		}
	}
}
