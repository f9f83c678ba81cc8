package gemm

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/testing/fenced"
)

func TestGathered(t *testing.T) {
	t.Run("f32", testGathered[float32])
	t.Run("f64", testGathered[float64])
}

// fencedNumbers returns a source of small whole numbers that end at a page that faults.
func fencedNumbers[T Number](t *testing.T, r *rand.Rand) func(n int) []T {
	memory := fenced.Slice[T](t, 4000)
	return func(n int) []T {
		s := fenced.End(memory, n, true)
		for i := range s {
			s[i] = T(r.IntN(9) - 4)
		}
		return s
	}
}

func testGathered[T Number](t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	as, bs, cs := fencedNumbers[T](t, r), fencedNumbers[T](t, r), fencedNumbers[T](t, r)
	for range 300 {
		a := Gathered[T]{Rows: r.Perm(20)[:1+r.IntN(14)], Runs: r.Perm(20)[:1+r.IntN(3)], Length: 1 + r.IntN(11)}
		a.Data = as(slices.Max(a.Rows) + slices.Max(a.Runs) + a.Length)
		m, n, k, add := len(a.Rows), 1+r.IntN(45), len(a.Runs)*a.Length, r.IntN(2) == 0
		b, ldc := slices.Clone(bs(k*n)), n+r.IntN(3)
		panels, c := NewPanels(bs(PanelsLen[T](k, n)), k), cs((m-1)*ldc+n)
		panels.Pack(Matrix[T]{Data: b, RowStride: n, ColStride: 1}, k, n)
		want := slices.Clone(c)
		for at := range m * n {
			i, j := at/n, at%n
			if !add {
				want[i*ldc+j] = 0
			}
			for p := range k {
				want[i*ldc+j] += a.Data[a.Rows[i]+a.Runs[p/a.Length]+p%a.Length] * b[p*n+j]
			}
		}
		if new(Multiplier[T]).Multiply(a, panels, n, c, ldc, add); !slices.Equal(c, want) {
			t.Fatalf("%d×%d×%d, add %v: got %v, want %v", m, n, k, add, c, want)
		}
	}
}
