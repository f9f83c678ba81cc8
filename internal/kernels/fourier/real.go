package fourier

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
	"github.com/weftgpu/weft/internal/kernels/unity"
)

// untangle takes numbers k and n−k of the spectrum of n complex points, whose parts are the
// samples of a real signal. With w from [untangler], it returns twice those of the signal's
// own spectrum. With the inverse's w it goes the other way, and again doubles.
func untangle[T simd.Float](a, b, w number[T]) (low, high number[T]) {
	even, odd := a.plus(b.conjugate()), a.minus(b.conjugate()).times(w)
	return even.plus(odd), even.minus(odd).conjugate()
}

// untangler returns the factor for number k of n: a quarter turn past the real signal's k'th root.
func untangler(k, n int, inverse bool) complex128 { return unity.Root(2*k+n, 4*n, inverse) }

func untanglers[T simd.Float](n int, inverse bool) (table []T) {
	for k := range n/2 + 1 {
		table = appendNumber(table, untangler(k, n, inverse))
	}
	return table
}

// fromReal returns the transform of a real signal, and where its n+1 results end up.
func (t *blockTransform[T]) fromReal() (order []int32, run func(block, spare []T)) {
	size, twiddles := pointSize[T](), untanglers[T](t.n, false)
	order = append(slices.Clip(t.order), int32(t.n*size))
	return order, func(block, spare []T) {
		t.run(block, spare)
		copy(block[t.n*size:], block[:size]) // the spectrum is periodic
		t.untangle(block, order, twiddles, t.n/2+1)
	}
}

// toReal returns the inverse of fromReal, whose results end up in t's own order.
func (t *blockTransform[T]) toReal() func(block, spare []T) {
	size, twiddles, order := pointSize[T](), untanglers[T](t.n, true), naturalOrder[T](t.n+1)
	return func(block, spare []T) {
		// The spectrum of a real signal has no imaginary parts at its ends.
		clear(block[size/2 : size])
		clear(block[t.n*size+size/2:][:size/2])
		t.untangle(block, order, twiddles, t.n/2+1)
		t.run(block, spare)
	}
}

// untangledRun is how many pairs of a long line share a table of factors, and make an item.
const untangledRun = 512

// addUntangling adds the step between whole rows of n+1 numbers and those of a real signal's
// spectrum. Forwards it works in Dst, and an inverse goes from Src to Scratch.
func (plan *Plan[T]) addUntangling(p Problem) {
	k, n := kernelsOf[T](), p.points()
	pairs, roots := n/2+1, unity.NewRoots(p.N, p.Inverse)
	runs, twiddles := intmath.CeilDiv(pairs, untangledRun), make([]T, 2*untangledRun)
	for i := range min(untangledRun, pairs) {
		rounded[T](untangler(i, n, p.Inverse)).putLane(twiddles, laneIndex[T](i))
	}
	plan.Steps = append(plan.Steps, Step[T]{Items: p.Outer * runs, Cost: 16 * untangledRun, Run: func(m Memory[T], item int) {
		dst, src := m.Dst, m.Dst
		if p.Inverse {
			dst, src = m.Scratch, m.Src
		}
		first := item % runs * untangledRun
		start, mirror := 2*(item/runs*(n+1)+first), 2*(n-2*first)
		dst, src = dst[start:][:mirror+2], src[start:][:mirror+2]
		var a, b T
		if first == 0 {
			a, b = src[0], src[mirror]
			if !p.Inverse {
				b = src[1]
			}
		}

		count, turn := min(untangledRun, pairs-first), rounded[T](roots.At(first))
		whole := count - count%simd.Lanes[T]()
		k.untangleLine(dst, src, mirror, twiddles, turn.re, turn.im, whole)
		if whole < count {
			untangleLineGo(dst[2*whole:], src[2*whole:], mirror-4*whole, twiddles[2*whole:], turn.re, turn.im, count-whole)
		}

		// The ends come from two real numbers, and not from the pair that the kernel took.
		switch {
		case first == 0 && p.Inverse:
			number[T]{a + b, a - b}.put(dst, 0)
		case first == 0:
			number[T]{re: 2 * (a + b)}.put(dst, 0)
			number[T]{re: 2 * (a - b)}.put(dst, mirror)
		}
	}})
}
