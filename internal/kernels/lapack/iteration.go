package lapack

import (
	"math"
	"slices"
)

// An iteration is the implicit QR algorithm on a matrix with two diagonals: symmetric
// tridiagonal, or upper bidiagonal. Its scalars are float64 whatever T is. The matrix
// has been scaled so that its norm is near 1.
type iteration[T float] struct {
	d, e        []float64 // the diagonal, and the one beside it
	left, right basis[T]
	order       []int
}

// startIteration returns w's iteration, with room for a matrix of size n and no vectors.
func (w *worker[T]) startIteration(n int) *iteration[T] {
	it := &w.iteration
	it.d, it.e, it.order = slices.Grow(it.d[:0], n)[:n], slices.Grow(it.e[:0], n)[:n-1], slices.Grow(it.order[:0], n)[:n]
	it.left.reset()
	it.right.reset()
	return it
}

const (
	// sweepsPerValue bounds the iteration, which takes about two.
	sweepsPerValue = 30

	// An element under vanishing is dropped whatever its neighbours are, so that a sweep's
	// bulge cannot underflow on its way through.
	vanishing = 0x1p-110
)

// A method is what differs between the two kinds of matrix.
type method[T float] struct {
	// negligible reports whether e, between two diagonal elements, may be dropped.
	negligible func(e, before, after float64) bool

	// chase makes one sweep down a block, and adds its rotations to the bases.
	chase func(d, e []float64, left, right *basis[T])
}

// run drives e to zero, and reports whether it got there.
//
// A sweep finds a value at its end, and is most accurate if it starts with the large
// elements. To go upwards, it is given the block reversed, which also transposes it.
func (it *iteration[T]) run(w *worker[T], m method[T]) bool {
	if slices.ContainsFunc(it.d, notFinite) || slices.ContainsFunc(it.e, notFinite) {
		return false
	}
	lastStart, upwards := len(it.d), false
	for end, sweeps := len(it.d)-1, 0; end > 0; {
		start := end
		for start > 0 && math.Abs(it.e[start-1]) > vanishing && !m.negligible(it.e[start-1], it.d[start-1], it.d[start]) {
			start--
		}
		if start > 0 {
			it.e[start-1] = 0
		}
		if start == end {
			end--
			continue
		}
		if sweeps++; sweeps > sweepsPerValue*len(it.d) || w.stopped() {
			return false
		}
		d, e := it.d[start:end+1], it.e[start:end]
		if end < lastStart { // a new block; turning round within one would undo its progress
			upwards = math.Abs(d[0]) < math.Abs(d[len(e)])
		}
		lastStart = start
		s := sweep{first: start, direction: 1, count: len(e)}
		if upwards {
			s.first, s.direction = end, -1
		}
		it.left.begin(w, s)
		it.right.begin(w, s)
		if upwards {
			reverse(d, e)
			m.chase(d, e, &it.right, &it.left)
			reverse(d, e)
		} else {
			m.chase(d, e, &it.left, &it.right)
		}
	}
	return true
}

func reverse(d, e []float64) {
	slices.Reverse(d)
	slices.Reverse(e)
}

func notFinite(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }

// sort sets the order of the diagonal's positions, by their values.
func (it *iteration[T]) sort(compare func(a, b float64) int) {
	for i := range it.order {
		it.order[i] = i
	}
	slices.SortStableFunc(it.order, func(i, j int) int { return compare(it.d[i], it.d[j]) })
}
