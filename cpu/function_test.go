package cpu

import (
	"math"
	"math/big"
	"testing"
)

func withinAnUlp(got, want float32) bool {
	ulps := int64(math.Float32bits(got)) - int64(math.Float32bits(want))
	return max(ulps, -ulps) <= 1 || isNaN(got) && isNaN(want)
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
		if !withinAnUlp(got[i], want) {
			t.Errorf("pow(%v, %v) = %v, want %v", a[i], b[i], got[i], want)
		}
	}
}
