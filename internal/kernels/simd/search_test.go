package simd

import (
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/testing/fenced"
)

func TestIndex(t *testing.T) {
	testIndex(t, specials[float32]())
	testIndex(t, specials[float64]())
	testIndex(t, []int32{0, 1, -1, math.MinInt32, math.MaxInt32})
	testIndex(t, []int64{0, 1, -1, 1 << 32, math.MinInt64, math.MaxInt64})
}

func testIndex[T Float | int32 | int64](t *testing.T, values []T) {
	t.Helper()
	a := fenced.Slice[T](t, 101)
	for _, usual := range values {
		for _, wanted := range values {
			for at := range a {
				for i := range a {
					a[i] = usual
				}
				a[at], a[min(at+40, len(a)-1)] = wanted, wanted
				if got, want := Index(a, wanted), slices.Index(a, wanted); got != want {
					t.Fatalf("%v among %v is at %d, want %d", wanted, usual, got, want)
				}
			}
		}
	}
}
