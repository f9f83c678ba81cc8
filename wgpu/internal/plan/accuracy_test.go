package plan_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

// floats returns values of every size that the dtype has, but for subnormals,
// and more of them near the range where functions change most.
func floats(r *rand.Rand, d dtype.DType, n int) []byte {
	widest := map[dtype.DType]int{dtype.F32: 126, dtype.F64: 1022}[d]
	var data []byte
	for range n {
		reach := []int{1, 4, 8, 30, widest}[r.IntN(5)]
		x := math.Ldexp(1+r.Float64(), r.IntN(2*reach)-reach) * float64(1-2*r.IntN(2))
		if d == dtype.F32 {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(x)))
		} else {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(x))
		}
	}
	return data
}

// allowance returns the error that a function may have, in roundings of its result.
func allowance(f ir.Func, d dtype.DType, y, want float64) float64 {
	switch size := math.Abs(want); {
	case f == ir.Pow && d == dtype.F64: // package math squares its way up to y
		return 8 + 3*math.Abs(math.Log(size)) + math.Abs(y)
	case f == ir.Pow || f == ir.GELU || f == ir.GELUTanh: // the exponent is itself rounded
		return 8 + 3*math.Abs(math.Log(size))
	case f == ir.GELUSlope: // it has a root, so its error is relative to 1
		return 2 / size
	case f >= ir.Sin && f <= ir.Acos && d == dtype.F64: // package math's own error is absolute
		return 16 + 4*(size+1/size)
	default:
		return 4
	}
}

func TestFunctionsAreAccurateOverTheirWholeRange(t *testing.T) {
	const n = 1 << 12
	gpu, r := openBackend(t, backend.Downgrade{}), rand.New(rand.NewPCG(1, 2))
	for d, limits := range map[dtype.DType][2]float64{dtype.F32: {0x1p-23, 0x1p-120}, dtype.F64: {0x1p-52, 0x1p-1016}} {
		a, b := floats(r, d, n), floats(r, d, n)
		for f := ir.Neg; f < ir.NumFuncs; f++ {
			row := f.Row()
			if row.Float == nil || row.Result != 0 {
				continue
			}
			got := execute(t, gpu, functionOp(f, d, d, n), append([][]byte{a, b}[:row.Arity], make([]byte, len(a))))
			for i := range len(got) / d.Size() {
				x, y, g := floatAt(a, d, i), floatAt(b, d, i), floatAt(got, d, i)
				want := row.Float(x, y)
				if f == ir.Atan2 {
					want = math.Copysign(want, x) // package math loses the sign if x/y underflows
				}
				if g == want || d == dtype.F32 && g == float64(float32(want)) || math.IsNaN(g) && math.IsNaN(want) {
					continue
				}
				off := math.Abs(g-want) / (math.Abs(want)*limits[0] + limits[1])
				if !(off <= allowance(f, d, y, want)) {
					t.Errorf("%v %v(%v, %v) = %v, want %v", d, f, x, y, g, want)
					break
				}
			}
		}
	}
}

// TestCastsAgreeWithCPU casts arbitrary bits, many of which lie on or next to a tie.
func TestCastsAgreeWithCPU(t *testing.T) {
	const n = 1 << 14
	cpu, gpu, r := backendOf(testenv.CPU(t)), openBackend(t, backend.Downgrade{}), rand.New(rand.NewPCG(3, 4))
	for _, from := range []dtype.DType{dtype.F32, dtype.F64, dtype.I32, dtype.U32, dtype.I64} {
		var data []byte
		for range n {
			bits := r.Uint64()<<r.IntN(64)>>(64-8*from.Size()) + uint64(r.IntN(3)-1)
			switch {
			case from == dtype.F64:
				bits = bits&^(0x7ff<<52) | uint64(1023-160+r.IntN(320))<<52
			case from.IsInteger():
				bits = uint64(int64(bits) >> r.IntN(8*from.Size()))
			}
			data = binary.LittleEndian.AppendUint64(data, bits)[:len(data)+from.Size()]
		}
		for _, to := range allTypes {
			op, contents, size := functionOp(ir.Cast, from, to, n), [][]byte{data, make([]byte, n*to.Size())}, to.Size()
			got, want := execute(t, gpu, op, contents), execute(t, cpu, op, contents)
			for i := range n {
				if g, w := got[i*size:][:size], want[i*size:][:size]; !bytes.Equal(g, w) && !(from.IsFloat() && math.IsNaN(floatAt(data, from, i))) {
					t.Errorf("%v %x as %v is %x, want %x", from, data[i*from.Size():][:from.Size()], to, g, w)
					break
				}
			}
		}
	}
}
