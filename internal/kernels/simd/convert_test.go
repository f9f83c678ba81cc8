package simd

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/fenced"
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

// everyByte returns each value and then a few more, which leave a ragged end.
func everyByte[S ~uint8 | ~int8](t *testing.T) []S {
	const n = 256 + 6
	all := fenced.End(fenced.Slice[S](t, n), n, true)
	for i := range all {
		all[i] = S(i + 125)
	}
	return all
}

func TestEightBitFloats(t *testing.T) {
	a, b := everyByte[dtype.Float8E4M3FN](t), everyByte[dtype.Float8E5M2](t)
	x, y := make([]float32, len(a)), make([]float32, len(b))
	FromE4M3(x, a)
	FromE5M2(y, b)
	for i := range a {
		if !same(x[i], a[i].Float32()) || !same(y[i], b[i].Float32()) {
			t.Errorf("%#02x widens to %v and %v, want %v and %v", uint8(a[i]), x[i], y[i], a[i], b[i])
		}
	}
}

func TestEightBitIntegers(t *testing.T) {
	a := everyByte[int8](t)
	half := len(a) / 2
	wide, zipped, pairs := make([]int32, len(a)), make([]int32, half), make([]int32, half)
	FromI8(wide, a)
	ZipI8(zipped, a, a[half:])
	FromI8Pairs(pairs, a)
	for i, x := range a {
		inZipped, inPairs := int16(zipped[i%half]>>(i/half*16)), int16(pairs[i/2]>>(i%2*16))
		if wide[i] != int32(x) || inZipped != int16(x) || inPairs != int16(x) {
			t.Errorf("%d became %d, %d and %d", x, wide[i], inZipped, inPairs)
		}
	}
}
