package fourier

import (
	"slices"

	"github.com/weftgpu/weft/internal/kernels/simd"
	"github.com/weftgpu/weft/internal/kernels/unity"
)

// A blockTransform transforms all the lines of a block at once, in place.
type blockTransform[T simd.Float] struct {
	*kernels[T]
	n     int
	run   func(block, spare []T)
	spare int     // elements of memory that it needs besides the block
	order []int32 // where each result ends up
}

// maxRadix is where a butterfly, whose cost grows with its radix, loses to Bluestein's algorithm.
const maxRadix = 100

func newBlockTransform[T simd.Float](n int, inverse bool) *blockTransform[T] {
	if n > 1 && slices.Max(radices(n)) > maxRadix {
		return newBluestein[T](n, inverse)
	}
	return newCooleyTukey[T](n, inverse)
}

// naturalOrder returns the order of n points that have not moved.
func naturalOrder[T simd.Float](n int) []int32 {
	order := make([]int32, n)
	for k := range order {
		order[k] = int32(k * pointSize[T]())
	}
	return order
}

// A stage splits each of its groups of points into radix shorter ones.
type stage[T simd.Float] struct {
	radix, span     int
	twiddles, roots []T // the roots are for a radix that has no kernel of its own
}

// newCooleyTukey returns a transform that has a stage for each factor of n. An inverse has the
// same butterflies, whose results it reads backwards.
func newCooleyTukey[T simd.Float](n int, inverse bool) *blockTransform[T] {
	t := &blockTransform[T]{kernels: kernelsOf[T](), n: n, order: make([]int32, n)}
	var stages []stage[T]
	span := n
	for _, radix := range radices(n) {
		span /= radix
		stages = append(stages, t.newStage(radix, span, inverse))
	}
	t.run = func(block, spare []T) { t.runStages(block, spare, n, stages) }
	for k := range t.order {
		position, rest := 0, k
		for _, s := range stages {
			position, rest = position+digit(rest%s.radix, s.radix, inverse)*s.span, rest/s.radix
		}
		t.order[k] = int32(position * pointSize[T]())
	}
	return t
}

// digit returns which result of a butterfly has frequency q, and equally the reverse.
func digit(q, radix int, inverse bool) int {
	if inverse {
		return (radix - q) % radix
	}
	return q
}

// radices returns factors of n that are 4 or prime, in ascending order. So the largest
// comes last, where it needs no twiddle factors.
func radices(n int) (factors []int) {
	fours := 0
	for ; n%4 == 0; n /= 4 {
		fours++
	}
	for f := 2; n > 1 || fours > 0; f++ {
		for ; f == 4 && fours > 0; fours-- {
			factors = append(factors, 4)
		}
		for ; n%f == 0; n /= f {
			factors = append(factors, f)
		}
	}
	return factors
}

func (t *blockTransform[T]) newStage(radix, span int, inverse bool) stage[T] {
	s := stage[T]{radix: radix, span: span, twiddles: make([]T, 0, 2*span*(radix-1))}
	var outputs []int // in the order of their twiddles
	if radix <= maxUnrolled && t.butterflies[radix] != nil {
		for q := 1; q < radix; q++ {
			outputs = append(outputs, q)
		}
	} else {
		for k := 1; k <= radix/2; k++ {
			outputs = append(outputs, k, radix-k)
			for q := 1; q <= radix/2; q++ {
				s.roots = appendNumber(s.roots, unity.Root(k*q, radix, true))
			}
		}
		t.spare = max(t.spare, (radix-1)*pointSize[T]())
	}
	for j := range span {
		for _, q := range outputs {
			s.twiddles = appendNumber(s.twiddles, unity.Root(j*digit(q, radix, inverse), radix*span, inverse))
		}
	}
	return s
}

// cachedPoints is how many points of a block stay in a first-level cache of 32 KiB, beside
// their twiddle factors.
const cachedPoints = 400

// runStages goes depth first while the n points are too many for the cache.
func (t *blockTransform[T]) runStages(block, spare []T, n int, stages []stage[T]) {
	for i := range stages {
		s := &stages[i]
		if groups := n / (s.radix * s.span); s.roots == nil {
			t.butterflies[s.radix](block, groups, s.span, s.twiddles)
		} else {
			t.oddButterflies(block, groups, s.span, s.twiddles, s.radix/2, s.roots, spare)
		}
		if n > cachedPoints {
			for q := range s.radix {
				t.runStages(block[q*s.span*pointSize[T]():], spare, s.span, stages[i+1:])
			}
			return
		}
	}
}
