package unity

import (
	"math"
	"math/cmplx"
	"testing"
)

func TestRootsThatHaveClosedForms(t *testing.T) {
	const height = 0.86602540378443864676 // √3/2
	for k, want := range map[int]complex128{0: 1, 1: height - 0.5i, 3: -1i, 4: -0.5 - height*1i, 6: -1, 9: 1i, 10: 0.5 + height*1i, 12: 1} {
		got := Root(k*1e6, 12e6, false)
		if cmplx.Abs(got-want) > 0x1p-53 || k%3 == 0 && got != want || Root(k*1e6, 12e6, true) != cmplx.Conj(got) {
			t.Errorf("root %d of 12 is %v, want %v", k, got, want)
		}
	}
}

func TestTablesAgreeWithRoot(t *testing.T) {
	for _, n := range []int{1, 2, 7, 1024, 5003} {
		roots := NewRoots(n, true)
		for k := range n + 1 {
			if gap := cmplx.Abs(roots.At(k) - Root(k, n, true)); gap > math.Ldexp(2, -52) {
				t.Fatalf("power %d of %d is off by %v", k, n, gap)
			}
		}
	}
}
