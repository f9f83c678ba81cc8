package simd

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/simd/fenced"
)

func TestConversions(t *testing.T) {
	t.Run("f16", func(t *testing.T) { testConversions(t, FromF16, ToF16, dtype.NewFloat16) })
	t.Run("bf16", func(t *testing.T) { testConversions(t, FromBF16, ToBF16, dtype.NewBFloat16) })
}

// testConversions widens every value, and narrows every tie and its neighbours.
func testConversions[S interface {
	~uint16
	Float32() float32
}](t *testing.T, widen func([]float32, []S), narrow func([]S, []float32), round func(float64) S) {
	const n = 1<<16 + 3
	all, wide := fenced.End(fenced.Slice[S](t, n), n, true), fenced.End(fenced.Slice[float32](t, n), n, true)
	for i := range all {
		all[i] = S(i)
	}
	widen(wide, all)
	inputs := append(specials[float32](), math.Float32frombits(0x7f800001), math.Float32frombits(0xffffffff), 65519.996, 65520)
	for i, x := range wide {
		if !same(x, all[i].Float32()) {
			t.Fatalf("%#04x widens to %v, want %v", uint16(i), x, all[i].Float32())
		}
		tie := math.Float32bits(x/2 + (all[i]+1).Float32()/2)
		inputs = append(inputs, x, math.Float32frombits(tie-1), math.Float32frombits(tie), math.Float32frombits(tie+1))
	}
	got := fenced.End(fenced.Slice[S](t, len(inputs)), len(inputs), true)
	narrow(got, inputs)
	for i, x := range inputs {
		if want := round(float64(x)); got[i] != want {
			t.Fatalf("%#08x narrows to %#04x, want %#04x", math.Float32bits(x), uint16(got[i]), uint16(want))
		}
	}
}
