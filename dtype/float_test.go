package dtype_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/x448/float16"
	"pgregory.net/rapid"

	"github.com/weftgpu/weft/dtype"
)

// A narrow is a format, seen as positive bit patterns in order of value.
type narrow struct {
	name             string
	sign, largest    uint32
	max, tiniest     float64
	overflowsToValue float64
	decode           func(uint32) float64
	encode           func(float64) uint32
}

func narrowOf[T interface {
	~uint8 | ~uint16
	Float32() float32
}](name string, encode func(float64) T, sign, largest uint32, maxValue, tiniest, overflow float64) narrow {
	return narrow{
		name, sign, largest, maxValue, tiniest, overflow,
		func(bits uint32) float64 { return float64(T(bits).Float32()) },
		func(v float64) uint32 { return uint32(encode(v)) },
	}
}

var narrows = []narrow{
	narrowOf("f16", dtype.NewFloat16, 0x8000, 0x7bff, 65504, 0x1p-24, math.Inf(1)),
	narrowOf("bf16", dtype.NewBFloat16, 0x8000, 0x7f7f, 0x1.fep127, 0x1p-133, math.Inf(1)),
	narrowOf("e4m3", dtype.NewFloat8E4M3FN, 0x80, 0x7e, 448, 0x1p-9, math.NaN()),
	narrowOf("e5m2", dtype.NewFloat8E5M2, 0x80, 0x7b, 57344, 0x1p-16, math.Inf(1)),
}

func TestEveryValueAndEveryTie(t *testing.T) {
	for _, n := range narrows {
		t.Run(n.name, func(t *testing.T) {
			if n.decode(1) != n.tiniest || n.decode(n.largest) != n.max {
				t.Fatalf("the range is %v to %v", n.decode(1), n.decode(n.largest))
			}
			for bits := range n.largest + 1 {
				v, next := n.decode(bits), n.decode(bits+1)
				if bits == n.largest {
					next = 2*v - n.decode(bits-1)
				}
				tie := (v + next) / 2
				for _, c := range []struct {
					v    float64
					want uint32
				}{
					{v, bits}, {-v, bits | n.sign},
					{math.Nextafter(tie, 0), bits}, {tie, bits + bits&1}, {math.Nextafter(tie, next), bits + 1},
				} {
					if got := n.encode(c.v); got != c.want {
						t.Fatalf("%v encodes as %#x, want %#x", c.v, got, c.want)
					}
				}
			}
		})
	}
}

func TestSpecialValues(t *testing.T) {
	for _, n := range narrows {
		for v, want := range map[float64]float64{
			math.Inf(1): n.overflowsToValue, -1e300: -n.overflowsToValue, math.NaN(): math.NaN(), 5e-324: 0,
		} {
			if got := n.decode(n.encode(v)); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s: %v becomes %v, want %v", n.name, v, got, want)
			}
		}
	}
}

func TestFloat16AgreesWithAnotherLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Float32Range(-70000, 70000).Draw(t, "v")
		if got, want := dtype.NewFloat16(float64(v)), float16.Fromfloat32(v); uint16(got) != want.Bits() || got.Float32() != want.Float32() {
			t.Fatalf("%v becomes %v, want %v", v, got, want)
		}
	})
}

func Example() {
	fmt.Println(dtype.Of[dtype.Float16](), dtype.F16.Size())
	fmt.Println(dtype.NewFloat16(math.Pi), dtype.NewBFloat16(math.Pi), dtype.NewFloat8E4M3FN(math.Pi))
	// Output:
	// f16 2
	// 3.140625 3.140625 3.25
}
