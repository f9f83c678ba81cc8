package gemm

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/testing/fenced"
)

func TestIndirect(t *testing.T) {
	t.Run("f32", testIndirect[float32])
	t.Run("f64", testIndirect[float64])
}

func testIndirect[T Number](t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	memory := [3][]T{fenced.Slice[T](t, 1000), fenced.Slice[T](t, 1000), fenced.Slice[T](t, 1000)}
	random := func(which, n int) []T {
		s := fenced.End(memory[which], n, true)
		for i := range s {
			s[i] = T(r.IntN(9) - 4)
		}
		return s
	}
	for range 500 {
		m, n, k, accumulate := 1+r.IntN(14), 1+r.IntN(45), r.IntN(12), r.IntN(2) == 0
		if r.IntN(4) == 0 {
			m, n = 1, 1+r.IntN(200)
		}
		lda, ldc, rows := k+r.IntN(3), n+r.IntN(3), make([]int32, k)
		for i := range rows {
			rows[i] = r.Int32N(20)
		}
		a, b, c := random(0, (m-1)*lda+k), random(1, 19+n+oneOf(r, 0, 8)), random(2, (m-1)*ldc+n)
		want := slices.Clone(c)
		for at := range m * n {
			i, j := at/n, at%n
			if !accumulate {
				want[i*ldc+j] = 0
			}
			for p, row := range rows {
				want[i*ldc+j] += a[i*lda+p] * b[int(row)+j]
			}
		}
		if Indirect(m, n, a, lda, b, rows, c, ldc, accumulate); !slices.Equal(c, want) {
			t.Fatalf("%d×%d×%d, accumulate %v: got %v, want %v", m, n, k, accumulate, c, want)
		}
	}
}
