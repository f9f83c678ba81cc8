package ir

import (
	"math"
	"slices"
	"testing"
)

func TestEveryFuncHasAWholeRow(t *testing.T) {
	names := map[string]bool{"": true}
	for f := range NumFuncs {
		row := f.Row()
		if names[row.Name] {
			t.Errorf("Func %d has the name %q", f, row.Name)
		}
		names[row.Name] = true
		if isLeaf := f < Cast; isLeaf != (row.Arity == 0) || isLeaf != (row.Accepts == 0) {
			t.Errorf("%v takes %d arguments of class %d", f, row.Arity, row.Accepts)
		}
		if row.Arity == 0 || slices.Contains([]Func{Cast, Where, Random}, f) {
			continue
		}
		if (row.Accepts&Floats != 0) != (row.Float != nil) || (row.Accepts&Bits != 0) != (row.Int != nil) {
			t.Errorf("%v is not defined on just the dtypes that it accepts", f)
		}
	}
}

func TestDivisionsAgreeWithTheirRemainders(t *testing.T) {
	for _, pair := range [][2]Func{{Div, Rem}, {FloorDiv, Mod}} {
		quotient, remainder := pair[0].Row(), pair[1].Row()
		for a := int64(-9); a <= 9; a++ {
			for b := int64(-4); b <= 4; b++ {
				q, r := quotient.Int(a, b), remainder.Int(a, b)
				signOf := map[Func]int64{Rem: a, Mod: b}[pair[1]]
				if b == 0 && (q != 0 || r != 0) || b != 0 && (q*b+r != a || r*r >= b*b || r*signOf < 0) {
					t.Errorf("%v of %d by %d gives %d and %d", pair, a, b, q, r)
				}
				if b != 0 && remainder.Float(float64(a), float64(b)) != float64(r) {
					t.Errorf("%v of %d by %d differs for floats", pair[1], a, b)
				}
			}
		}
	}
}

func TestFunctionsAtTheirEdges(t *testing.T) {
	nan, inf, negativeZero := math.NaN(), math.Inf(1), math.Copysign(0, -1)
	for _, c := range []struct {
		f          Func
		a, b, want float64
	}{
		{Round, 2.5, 0, 2}, {Round, -0.5, 0, negativeZero}, {Sign, nan, 0, nan}, {ReLU, nan, 0, nan},
		{Min, 1, nan, nan}, {Max, nan, 1, nan}, {Sigmoid, -inf, 0, 0}, {Mod, 4, -2, negativeZero},
		{FloorDiv, 1, 0.1, 9}, {FloorDiv, -1, 0, -inf}, {Atan2, -1e-300, -1e300, -math.Pi}, {Equal, nan, nan, 0},
	} {
		got := c.f.Row().Float(c.a, c.b)
		if math.Float64bits(got) != math.Float64bits(c.want) && (!math.IsNaN(got) || !math.IsNaN(c.want)) {
			t.Errorf("%v(%v, %v) = %v, want %v", c.f, c.a, c.b, got, c.want)
		}
	}
	for _, c := range []struct {
		f          Func
		a, b, want int64
	}{
		{Pow, 3, 4, 81}, {Pow, 2, -1, 0}, {Pow, -1, -3, -1}, {Div, math.MinInt64, -1, math.MinInt64},
		{ShiftLeft, 1, -1, 0}, {ShiftRight, -8, 64, -1}, {Index, -3, 3, 0}, {Index, 3, 3, -1}, {Index, -4, 3, -1},
	} {
		if got := c.f.Row().Int(c.a, c.b); got != c.want {
			t.Errorf("%v(%v, %v) = %v, want %v", c.f, c.a, c.b, got, c.want)
		}
	}
}
