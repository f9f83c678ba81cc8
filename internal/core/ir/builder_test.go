package ir

import (
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
)

func TestBuilderSharesEqualNodes(t *testing.T) {
	var b Builder
	square := func() uint8 { return b.Apply(Mul, b.Input(0, dtype.F16), b.Cast(b.Input(0, dtype.F16), dtype.F16)) }
	want := Expr{
		{Func: Input, DType: dtype.F16},
		{Func: Mul, DType: dtype.F16},
		{Func: Less, DType: dtype.Bool, Args: [3]uint8{1, 1}},
	}
	if got := b.Expr(b.Apply(Less, square(), square())); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	nan := b.Const(dtype.F32, math.NaN())
	if b.Const(dtype.F32, 0) == b.Const(dtype.F32, math.Copysign(0, -1)) || nan != b.Const(dtype.F32, math.NaN()) {
		t.Error("constants are not compared by their bits")
	}
}

func TestSpliceReplacesLeaves(t *testing.T) {
	var inner, outer Builder
	e := inner.Expr(inner.Apply(Sub, inner.Param(0, dtype.F32), inner.Input(0, dtype.F32)))
	exp := outer.Apply(Exp, outer.Input(2, dtype.F32))
	got := outer.Expr(outer.Splice(e, func(leaf Node) uint8 {
		if leaf.Func == Input {
			return exp
		}
		return outer.Add(leaf)
	}))
	want := Expr{
		{Func: Input, DType: dtype.F32, Args: [3]uint8{2}},
		{Func: Exp, DType: dtype.F32},
		{Func: Param, DType: dtype.F32},
		{Func: Sub, DType: dtype.F32, Args: [3]uint8{2, 1}},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAnExprThatIsTooLongIsNil(t *testing.T) {
	var b Builder
	x := b.Input(0, dtype.F32)
	for range MaxNodes - 1 {
		x = b.Apply(Neg, x)
	}
	if len(b.Expr(x)) != MaxNodes || b.Expr(b.Apply(Neg, x)) != nil {
		t.Error("the limit is not MaxNodes")
	}
}

func TestEncodeConvertsAsCastDoes(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		dt   dtype.DType
		v    float64
		want int64
	}{
		{dtype.I8, -1.9, -1}, {dtype.I8, 128, 127}, {dtype.I8, -inf, -128}, {dtype.U8, -0.5, 0}, {dtype.U8, -7, 0},
		{dtype.U32, 1e10, math.MaxUint32}, {dtype.I32, nan, 0}, {dtype.I64, 0x1p63, math.MaxInt64},
		{dtype.I64, -1e30, math.MinInt64}, {dtype.Bool, nan, 1}, {dtype.Bool, -0.25, 1}, {dtype.Bool, 0, 0},
	} {
		if got := (Node{Bits: Encode(c.dt, c.v)}).Int(); got != c.want {
			t.Errorf("%v as %v is %d, want %d", c.v, c.dt, got, c.want)
		}
	}
	for _, c := range []struct {
		dt      dtype.DType
		v, want float64
	}{{dtype.F64, 0.1, 0.1}, {dtype.F32, 1<<24 + 1, 1 << 24}, {dtype.F16, 2051, 2052}, {dtype.F16, 1e5, inf}, {dtype.BF16, 257, 256}} {
		if got := (Node{Bits: Encode(c.dt, c.v)}).Float(); got != c.want {
			t.Errorf("%v as %v is %v, want %v", c.v, c.dt, got, c.want)
		}
	}
}
