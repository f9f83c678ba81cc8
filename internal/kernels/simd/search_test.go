package simd

import (
	"math"
	"math/rand/v2"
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

func TestNarrowToExtreme(t *testing.T) {
	testNarrowing(t, specials[float32]())
	testNarrowing(t, specials[float64]())
	testNarrowing(t, []int32{0, 1, -1, math.MinInt32, math.MaxInt32})
}

func testNarrowing[T Float | int32](t *testing.T, odd []T) {
	t.Helper()
	r, memory := rand.New(rand.NewPCG(1, 2)), fenced.Slice[T](t, 400)
	for range 2000 {
		a, largest := fenced.End(memory, 1+r.IntN(400), r.IntN(2) == 0), r.IntN(2) == 0
		low, span := r.IntN(600)-400, 1+r.IntN(200)
		for i := range a {
			a[i] = T(low + r.IntN(span))
		}
		for range r.IntN(3) {
			a[r.IntN(len(a))] = odd[r.IntN(len(odd))]
		}
		first := func(a []T) int {
			best := slices.Min(a)
			if largest {
				best = slices.Max(a)
			}
			return slices.IndexFunc(a, func(v T) bool { return v == best || math.IsNaN(float64(v)) })
		}
		if from, to := NarrowToExtreme(a, largest); from+first(a[from:to]) != first(a) {
			t.Fatalf("the range [%d, %d) misses element %d of %v", from, to, first(a), a)
		}
	}
}
