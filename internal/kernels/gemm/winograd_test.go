package gemm

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWinograd(t *testing.T) {
	t.Run("f32", testWinograd[float32])
	t.Run("f64", testWinograd[float64])
}

// testWinograd filters each channel of one cell by itself.
func testWinograd[T float32 | float64](t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	xs, us, vs, ys := fencedNumbers[T](t, r), fencedNumbers[T](t, r), fencedNumbers[T](t, r), fencedNumbers[T](t, r)
	for n := 1; n < 40; n++ {
		x, u, v, y, want := xs(16*n), us(16*n), vs(16*n), ys(4*n), make([]T, 4*n)
		for at := range want {
			i, j, c := at/n/2, at/n%2, at%n
			for tap := range 9 {
				want[at] += x[((i+tap/3)*4+j+tap%3)*n+c] * u[WinogradTap(tap/3, tap%3)*n+c]
			}
		}
		WinogradFilter(u, n)
		WinogradInput(v, n, x, 4*n, n, n)
		for i := range v {
			v[i] *= u[i]
		}
		if WinogradOutput(y, 2*n, n, v, n, n); !slices.Equal(y, want) {
			t.Fatalf("%d channels: got %v, want %v", n, y, want)
		}
	}
}
