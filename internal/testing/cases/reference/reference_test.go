package reference

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/dtype"
)

// The values are the known answers that come with Random123.
func TestThreefry(t *testing.T) {
	for _, c := range []struct{ key, counter, want [2]uint32 }{
		{want: [2]uint32{0x6b200159, 0x99ba4efe}},
		{[2]uint32{0x13198a2e, 0x03707344}, [2]uint32{0x243f6a88, 0x85a308d3}, [2]uint32{0xc4923a9c, 0x483df7a0}},
	} {
		if got := Threefry(c.key, c.counter); got != c.want {
			t.Errorf("Threefry(%x, %x) = %x, want %x", c.key, c.counter, got, c.want)
		}
	}
}

func TestCompare(t *testing.T) {
	nan, inf, exact := math.NaN(), math.Inf(1), -1.0
	for _, c := range []struct {
		dt               dtype.DType
		want, slack, got float64
		right            bool
	}{
		{dtype.F32, 1, 0x1p-23, 1 + 0x1p-23, true},
		{dtype.F32, 1, 0x1p-23, 1 + 0x1p-22, false},
		{dtype.F32, 1, inf, nan, false},
		{dtype.F32, nan, 1, 0, false},
		{dtype.F32, nan, 1, nan, true},
		{dtype.F32, inf, inf, math.MaxFloat32, false},
		{dtype.F32, 1e39, 1e32, inf, true},
		{dtype.F32, 0, exact, math.Copysign(0, -1), false},
		{dtype.F32, 0, 0, math.Copysign(0, -1), true},
		{dtype.F16, 2049, exact, 2048, true},
		{dtype.F16, 2049, exact, 2050, false},
		{dtype.F16, 2049, 0.001, 2050, true},
		{dtype.F16, 2048.5, 0.001, 2050, false},
		{dtype.F8E4M3FN, 500, 0.001, nan, true},
		{dtype.F8E4M3FN, 500, 0.001, 448, false},
		{dtype.U8, 300, 0, 44, true},
		{dtype.U8, 300, 0, 255, false},
	} {
		want := &Array{DType: c.dt, Data: []float64{c.want}, Slack: []float64{c.slack}}
		if c.slack == exact {
			want.Slack = nil
		}
		if err := Compare(&Array{DType: c.dt, Data: []float64{c.got}}, want); (err == nil) != c.right {
			t.Errorf("%+v: Compare gave %v", c, err)
		}
	}
	if Compare(New(dtype.F32, []int{2, 1}, 0), New(dtype.F32, []int{2}, 0)) == nil {
		t.Error("a wrong shape passed")
	}
}
