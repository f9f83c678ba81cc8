package gemm

import "github.com/weftgpu/weft/internal/kernels/simd"

// Winograd's F(2×2, 3×3) finds the 2×2 outputs that a 3×3 filter g makes of 4×4
// inputs d with 16 products, not 36, as Aᵀ·[(G·g·Gᵀ) ∘ (Bᵀ·d·B)]·A, where
//
//	     1  0 -1  0        1  0  0
//	Bᵀ = 0  1  1  0    G = ½  ½  ½    Aᵀ = 1  1  1  0
//	     0 -1  1  0        ½ -½  ½         0  1 -1 -1
//	     0  1  0 -1        0  0  1
//
// Summed over channels, each of the 16 is a matrix product. The transforms work on
// n channels at once, which are adjacent in memory.

// WinogradPoints is how many products a tile of outputs takes.
const WinogradPoints = 16

// WinogradInput sets the points v[p·ldv:][:n] to Bᵀ·d·B, where pixel (i, j) of d is
// x[i·down + j·across:][:n]. No stride is negative.
func WinogradInput[T Number](v []T, ldv int, x []T, down, across, n int) {
	v, x = block(v, 0, ldv, WinogradPoints, n), block(x, 0, down+across, 4, n)
	done := n &^ (simd.Lanes[T]() - 1)
	kernelsOf[T]().winogradInput(v, ldv, x, down, across, done)
	winogradInputGo(v[done:], ldv, x[done:], down, across, n-done)
}

// WinogradOutput sets the pixels y[i·down + j·across:][:n] to Aᵀ·m·A, for the points
// m[p·ldm:][:n]. No stride is negative.
func WinogradOutput[T Number](y []T, down, across int, m []T, ldm, n int) {
	y, m = block(y, 0, down+across, 2, n), block(m, 0, ldm, WinogradPoints, n)
	done := n &^ (simd.Lanes[T]() - 1)
	kernelsOf[T]().winogradOutput(y, down, across, m, ldm, done)
	winogradOutputGo(y[done:], down, across, m[done:], ldm, n-done)
}

// WinogradFilter makes the points u[p·n:][:n] of G·g·Gᵀ in place. Tap (i, j) of g
// starts out as point [WinogradTap](i, j).
func WinogradFilter[T simd.Float](u []T, n int) {
	expand := func(first, step int) {
		at := func(i int) []T { return u[(first+i*step)*n:][:n] }
		simd.Add(at(2), at(0), at(3))
		simd.MulScalar(at(2), at(2), 0.5)
		simd.AddScaled(at(1), at(2), at(1), 0.5)
		simd.Add(at(2), at(2), at(2))
		simd.Sub(at(2), at(2), at(1))
	}
	for i := range 3 {
		expand(WinogradTap(i, 0), 1)
	}
	for j := range 4 {
		expand(j, 4)
	}
}

// WinogradTap returns the point that holds a tap before [WinogradFilter].
func WinogradTap(i, j int) int { return 4*(i+i/2) + j + j/2 }

func winogradInputGo[T Number](v []T, ldv int, x []T, down, across, n int) {
	combine := func(a, b, c, d T) [4]T { return [4]T{a - c, b + c, c - b, b - d} }
	for c := range n {
		var columns [4][4]T
		for j := range columns {
			d := x[c+j*across:]
			columns[j] = combine(d[0], d[down], d[2*down], d[3*down])
		}
		for i := range 4 {
			for j, point := range combine(columns[0][i], columns[1][i], columns[2][i], columns[3][i]) {
				v[(4*i+j)*ldv+c] = point
			}
		}
	}
}

func winogradOutputGo[T Number](y []T, down, across int, m []T, ldm, n int) {
	combine := func(a, b, c, d T) [2]T { return [2]T{a + b + c, b - c - d} }
	for c := range n {
		var rows [4][2]T
		for i := range rows {
			p := m[c+4*i*ldm:]
			rows[i] = combine(p[0], p[ldm], p[2*ldm], p[3*ldm])
		}
		for j := range 2 {
			for i, pixel := range combine(rows[0][j], rows[1][j], rows[2][j], rows[3][j]) {
				y[i*down+j*across+c] = pixel
			}
		}
	}
}
