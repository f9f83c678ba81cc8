package gemm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/kernels/parallel"
)

var pools = []*parallel.Pool{nil, parallel.New(2), parallel.New(7)}

func TestRandomProducts(t *testing.T) {
	t.Run("f32", func(t *testing.T) {
		testRandomProducts[float32](t, 1500, dtype.F16, dtype.BF16, dtype.F8E4M3FN, dtype.F8E5M2)
	})
	t.Run("f64", func(t *testing.T) { testRandomProducts[float64](t, 800) })
	t.Run("i32", func(t *testing.T) { testRandomProducts[int32](t, 600, dtype.I8, dtype.I8, dtype.I8, dtype.U8) })
	t.Run("i64", func(t *testing.T) { testRandomProducts[int64](t, 200) })
}

func testRandomProducts[T Number](t *testing.T, trials int, narrow ...dtype.DType) {
	if testing.Short() {
		trials /= 8
	}
	memory := newArena(t)
	for seed := range trials {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		trial := newTrial[T](r, memory, narrow)
		if err := Run(t.Context(), oneOf(r, pools...), trial.Product); err != nil {
			t.Fatal(err)
		}
		if err := trial.check(); err != nil {
			t.Fatalf("seed %d, %v: %v", seed, trial, err)
		}
	}
}

// plain returns a product of row-major matrices, or with B transposed.
func plain[T Number](m, n, k int, transB bool, element func() T) Product[T] {
	matrix := func(rows, cols int) Matrix[T] {
		data := make([]T, rows*cols)
		for i := range data {
			data[i] = element()
		}
		return Matrix[T]{Data: data, RowStride: cols, ColStride: 1}
	}
	p := Product[T]{M: m, N: n, K: k, Alpha: 1, A: Dense(matrix(m, k)), C: matrix(m, n)}
	if transB {
		p.B = Dense(matrix(n, k).T())
	} else {
		p.B = Dense(matrix(k, n))
	}
	return p
}

func normal[T Number]() T { return T(rand.NormFloat64()) }

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	for _, s := range [][3]int{{40, 50, 600}, {1, 300, 1100}, {3, 300, 400}, {12, 300, 300}, {10, 10, 9000}, {400, 1, 600}} {
		for _, transB := range []bool{false, true} {
			p := plain(s[0], s[1], s[2], transB, normal[float32])
			var want []float32
			for _, pool := range pools {
				if err := Run(t.Context(), pool, p); err != nil {
					t.Fatal(err)
				}
				if want == nil {
					want = slices.Clone(p.C.Data)
				} else if !slices.Equal(p.C.Data, want) {
					t.Errorf("%v, transposed %v: %d threads differ from one", s, transB, pool.Threads())
				}
			}
		}
	}
}

func TestSeveralProductsAtOnce(t *testing.T) {
	small := func() float32 { return float32(rand.IntN(9) - 4) }
	products := []Product[float32]{
		plain(1, 700, 600, true, small), plain(1, 0, 9, true, small), plain(1, 500, 2000, false, small),
		plain(9, 9, 20_000, false, small), plain(90, 80, 70, false, small),
	}
	if err := Run(t.Context(), pools[2], products...); err != nil {
		t.Fatal(err)
	}
	for i, p := range products {
		together := slices.Clone(p.C.Data)
		if err := Run(t.Context(), nil, p); err != nil || !slices.Equal(p.C.Data, together) {
			t.Errorf("product %d differs when run alone (error: %v)", i, err)
		}
	}
}

func TestLongProductsStayAccurate(t *testing.T) {
	if testing.Short() {
		t.Skip("takes long under emulation")
	}
	const k, x = 1 << 21, float32(0.1)
	same := Dense(Matrix[float32]{Data: slices.Repeat([]float32{x}, k+16), RowStride: 1, ColStride: 1})
	for _, s := range [][2]int{{1, 1}, {1, 16}, {5, 7}} {
		c := Matrix[float32]{Data: make([]float32, s[0]*s[1]), RowStride: s[1], ColStride: 1}
		if err := Run(t.Context(), pools[1], Product[float32]{M: s[0], N: s[1], K: k, A: same, B: same, C: c, Alpha: 1}); err != nil {
			t.Fatal(err)
		}
		// One running sum would be off by over a hundredth.
		if off := float64(c.Data[0])/(k*float64(x)*float64(x)) - 1; math.Abs(off) > 1e-5 {
			t.Errorf("%v: off by %.2g of itself", s, off)
		}
	}
}

func TestInfinityStaysInItsOwnSums(t *testing.T) {
	for _, m := range []int{1, 2, 7} {
		for _, transB := range []bool{false, true} {
			const n, k = 13, 11
			for at := range n * k {
				p := plain(m, n, k, transB, func() float32 { return 1 })
				p.B.m.Data[p.B.m.From(at/n, at%n).Offset] = float32(math.Inf(1))
				want := slices.Repeat([]float32{k}, n)
				want[at%n] = float32(math.Inf(1))
				if err := Run(t.Context(), nil, p); err != nil || !slices.Equal(p.C.Data, slices.Repeat(want, m)) {
					t.Fatalf("%d rows, transposed %v, infinity at %d: got %v (error: %v)", m, transB, at, p.C.Data, err)
				}
			}
		}
	}
}

type epilogueFunc[T Number] func(Tile[T])

func (f epilogueFunc[T]) Finish(t Tile[T]) { f(t) }

func TestCancellationStopsEarly(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const side = 50_000
	var finished atomic.Int64
	ones := Dense(Matrix[float32]{Data: []float32{1}})
	err := Run(ctx, pools[1], Product[float32]{
		M: side, N: side, K: 1, A: ones, B: ones, Alpha: 1,
		Epilogue: epilogueFunc[float32](func(tile Tile[float32]) {
			cancel()
			finished.Add(int64(tile.Rows * tile.Cols))
		}),
	})
	if !errors.Is(err, context.Canceled) || finished.Load() > 2*maxSpan*maxSpan {
		t.Errorf("finished %d elements, with error %v", finished.Load(), err)
	}
}

func TestWarmRunAllocatesNothing(t *testing.T) {
	for _, s := range [][3]int{{4, 4, 4}, {30, 100, 200}, {1, 200, 600}} {
		t.Run(fmt.Sprint(s), func(t *testing.T) {
			p := plain(s[0], s[1], s[2], s[0] > 1, normal[float32])
			p.Beta = 0.5
			least := math.Inf(1)
			for try := 0; try < 20 && least > 0; try++ { // the race detector makes a sync.Pool drop things at random
				least = min(least, testing.AllocsPerRun(1, func() { _ = Run(context.Background(), pools[1], p) }))
			}
			if least > 0 {
				t.Errorf("%v allocations", least)
			}
		})
	}
}
