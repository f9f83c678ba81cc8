package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/testing/fenced"
)

func TestReductions(t *testing.T) { bothTypes(t, testReductions[float32], testReductions[float64]) }

func testReductions[T Float](t *testing.T) {
	const most = 3*sumBlock + 5
	r := rand.New(rand.NewPCG(7, 8))
	as, bs, dsts := fenced.Slice[T](t, most), fenced.Slice[T](t, most), fenced.Slice[T](t, most)
	lengths := []int{sumBlock, sumBlock + 1, most}
	for n := range longest {
		lengths = append(lengths, n)
	}
	for _, n := range lengths {
		a, b, dst := fenced.End(as, n, true), fenced.End(bs, n, true), fenced.End(dsts, n, true)
		copy(a, quarters[T](r, n))
		var sum, distance T
		largest, smallest := T(math.Inf(-1)), T(math.Inf(1))
		for _, x := range a {
			sum, distance = sum+x, distance+(x-2)*(x-2)
			largest, smallest = max(largest, x), min(smallest, x)
		}
		got := []T{Sum(a), SquaredDistance(a, 2), MaxOf(a), MinOf(a)}
		if want := []T{sum, distance, largest, smallest}; !slices.Equal(got, want) {
			t.Fatalf("sum, distance, max and min of %d: got %v, want %v", n, got, want)
		}

		total, want := ExpSum(dst, a, 2), 0.0
		SubScalar(b, a, 2)
		Exp(b, b)
		for _, y := range b {
			want += float64(y)
		}
		if !slices.Equal(dst, b) || math.Abs(float64(total)-want) > 1e-6*want {
			t.Fatalf("ExpSum of %d: got %v with sum %v, want %v with sum %v", n, dst, total, b, want)
		}
	}
}

func TestRowSums(t *testing.T) { bothTypes(t, testRowSums[float32], testRowSums[float64]) }

func testRowSums[T Float](t *testing.T) {
	const rows, mostCols = 3, 140
	r, as, dsts := rand.New(rand.NewPCG(9, 10)), fenced.Slice[T](t, rows*mostCols), fenced.Slice[T](t, rows)
	for cols := 1; cols <= mostCols; cols++ {
		a, dst := fenced.End(as, rows*cols, cols%3 != 0), fenced.End(dsts, rows, true)
		copy(a, quarters[T](r, len(a)))
		var sums, squares [rows]T
		for i, x := range a {
			sums[i/cols] += x
			squares[i/cols] += x * x
		}
		if RowSums(dst, a, cols); !slices.Equal(dst, sums[:]) {
			t.Fatalf("sums of rows of %d: got %v, want %v", cols, dst, sums)
		}
		if RowSquares(dst, a, cols); !slices.Equal(dst, squares[:]) {
			t.Fatalf("squares of rows of %d: got %v, want %v", cols, dst, squares)
		}
	}
}

func TestExtremesFindTheOddOneOut(t *testing.T) {
	bothTypes(t, testExtremes[float32], testExtremes[float64])
}

func testExtremes[T Float](t *testing.T) {
	for _, usual := range specials[T]() {
		for _, odd := range specials[T]() {
			for at := range longest {
				a := slices.Repeat([]T{usual}, longest)
				a[at] = odd
				if hi, lo := MaxOf(a), MinOf(a); !same(hi, max(usual, odd)) || !same(lo, min(usual, odd)) {
					t.Fatalf("%v at %d among %v: max %v, min %v", odd, at, usual, hi, lo)
				}
			}
		}
	}
}

func TestLongSumsStayAccurate(t *testing.T) {
	const n, x = 1<<22 + 3, float32(0.1)
	a := slices.Repeat([]float32{x}, n)
	for name, ratio := range map[string]float64{
		"Sum":             float64(Sum(a)) / (n * float64(x)),
		"SquaredDistance": float64(SquaredDistance(a, 0)) / (n * float64(x) * float64(x)),
	} {
		if math.Abs(ratio-1) > 8*0x1p-23 {
			t.Errorf("%s is off by %.2g of itself", name, ratio-1)
		}
	}
}
