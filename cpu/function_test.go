package cpu

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/ir"
)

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

// mixedBytes returns the bytes of n elements that are small, huge, or random bits.
func mixedBytes(r *rand.Rand, d dtype.DType, n int) []byte {
	data := alignedBytes(n * d.Size())
	for one := range slices.Chunk(data, d.Size()) {
		if d != dtype.Bool && r.IntN(2) == 0 {
			element.Put(d, one, math.Ldexp(float64(r.IntN(9)-4), []int{-1, 0, 0, 6, 29, 61}[r.IntN(6)]))
			continue
		}
		for i := range one {
			one[i] = byte(r.Uint32() * uint32(min(r.IntN(8), 1)))
		}
	}
	return data
}

// sameResults runs two chains of loops on the same arguments, and fails unless
// they give the same bits, or NaNs.
func sameResults(t *testing.T, name string, from, to dtype.DType, fast, plain []loop) {
	t.Helper()
	const n = 999
	r := rand.New(rand.NewPCG(1, 2))
	a, b, c := mixedBytes(r, from, n), mixedBytes(r, from, n), mixedBytes(r, from, n)
	run := func(loops []loop) []byte {
		src := a
		for _, l := range loops {
			dst := alignedBytes(8 * n)
			l(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), unsafe.Pointer(&b[0]), unsafe.Pointer(&c[0]), n)
			src = dst
		}
		return src
	}
	got, want := run(fast), run(plain)
	for i := 0; i < n*to.Size(); i += to.Size() {
		x, y := element.Get(to, got[i:]), element.Get(to, want[i:])
		if !bytes.Equal(got[i:][:to.Size()], want[i:][:to.Size()]) && (!isNaN(x) || !isNaN(y)) {
			t.Errorf("%s: element %d is %v, and %v in plain Go", name, i/to.Size(), x, y)
			return
		}
	}
}

func TestIntegerLoopsMatchTheirTwins(t *testing.T) {
	for _, d := range []dtype.DType{dtype.I32, dtype.U32, dtype.I64, dtype.Bool} {
		for f := ir.Neg; f < ir.NumFuncs; f++ {
			if row := f.Row(); f == ir.Random && d == dtype.U32 || row.Int != nil && row.Accepts.Has(d) && f < ir.Index {
				fast, _ := functionLoop(f, d)
				plain, _ := plainLoop(f, d)
				sameResults(t, fmt.Sprint(f, " of ", d), d, cmp.Or(row.Result, d), []loop{fast}, []loop{plain})
			}
		}
	}
}

func TestCastsMatchTheirTwins(t *testing.T) {
	wide := []dtype.DType{dtype.F32, dtype.F64, dtype.I32, dtype.U32, dtype.I64}
	for _, from := range wide {
		for _, to := range append(wide, dtype.F16, dtype.BF16, dtype.F8E4M3FN, dtype.F8E5M2, dtype.I8, dtype.U8, dtype.Bool) {
			if from != to {
				sameResults(t, fmt.Sprint(from, " to ", to), from, to, castLoops(from, to), plainCastLoops(from, to))
			}
		}
	}
}

func TestFixedPowersAgreeWithPow(t *testing.T) {
	general, _ := functionLoop(ir.Pow, dtype.F64)
	negativeZero := math.Copysign(0, -1)
	for _, bases := range [][]float64{{0, negativeZero, 4, -4, 0.25, math.Inf(1)}, {math.NaN(), math.Inf(-1), negativeZero, 16}} {
		for _, power := range []float64{2, 0.5, -1, 3} {
			got, powers := make([]float64, len(bases)), slices.Repeat([]float64{power}, len(bases))
			fixedPowerLoop(general, dtype.F64)(unsafe.Pointer(&got[0]), unsafe.Pointer(&bases[0]), unsafe.Pointer(&powers[0]), nil, len(got))
			for i, base := range bases {
				if want := math.Pow(base, power); fmt.Sprint(got[i]) != fmt.Sprint(want) {
					t.Errorf("pow(%v, %v) = %v, want %v", base, power, got[i], want)
				}
			}
		}
	}
}
