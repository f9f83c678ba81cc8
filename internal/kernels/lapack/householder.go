package lapack

import (
	"math"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

// makeReflector finds the Householder reflection I − tau·v·vᵀ that takes x to beta times
// the first unit vector. It overwrites x with v, whose first element is 1. The signs are LAPACK's.
func makeReflector[T float](x []T) (beta, tau T) {
	tail, scale := x[1:], T(1)
	squares := float64(simd.SquaredDistance(tail, 0))
	if safe := byType[T](0x1p60, 0x1p600); !(squares > 1/safe && squares < safe && float64(x[0])*float64(x[0]) < safe) {
		if len(tail) == 0 || tail[largest(tail)] == 0 {
			beta, x[0] = x[0], 1
			return beta, 0
		}
		// Squares may have overflowed or vanished. Dividing by a power of two is exact.
		_, exponent := math.Frexp(float64(x[largest(x)]))
		scale = T(math.Ldexp(1, exponent-1))
		simd.DivScalar(x, x, scale)
		squares = float64(simd.SquaredDistance(tail, 0))
	}
	alpha := float64(x[0])
	norm := -math.Copysign(math.Sqrt(alpha*alpha+squares), alpha)
	simd.DivScalar(tail, tail, T(alpha-norm))
	x[0] = 1
	return T(norm) * scale, T((norm - alpha) / norm)
}

// reflectors stand for the product of some reflections, in order. Column j of v has the
// vector of reflection j: zeros above row j, and a 1 there. V is column-major.
type reflectors[T float] struct {
	v   matrix[T]
	tau []T
}

// some returns the reflections [from, to), without the rows that they leave alone.
func (h reflectors[T]) some(from, to int) reflectors[T] {
	return reflectors[T]{h.v.block(from, from, h.v.rows-from, to-from), h.tau[from:to]}
}

// reflect multiplies c from the left by the product of h, or by its transpose. That
// product is I − V·T·Vᵀ with a triangular T: the compact WY form.
func (w *worker[T]) reflect(h reflectors[T], transposed bool, c matrix[T]) {
	if c.cols == 0 {
		return
	}
	defer w.release(w.top)
	k := len(h.tau)
	t := w.triangularFactor(h)
	if transposed {
		t = t.transposed()
	}
	take := w.matrix
	if c.ColStride != 1 { // so that no product has to transpose what lies along c's columns
		take = w.columnMajor
	}
	projected, scaled := take(k, c.cols), take(k, c.cols)
	w.setProduct(projected, h.v.transposed(), c)
	w.setProduct(scaled, t, projected)
	w.subtractProduct(c, h.v, scaled)
}

// triangularFactor takes and returns the T of the compact WY form.
func (w *worker[T]) triangularFactor(h reflectors[T]) matrix[T] {
	k := len(h.tau)
	t, gram := w.columnMajor(k, k), w.matrix(k, k)
	t.clear()
	w.setProduct(gram, h.v.transposed(), h.v)
	for j, tau := range h.tau {
		w.multiply(rowVector(t.column(j)[:j]), -tau, rowVector(gram.row(j)[:j]), t.block(0, 0, j, j).transposed(), 0)
		*t.at(j, j) = tau
	}
	return t
}

// blockReflections returns how many of n reflections to apply at once. More make deeper
// products, and more arithmetic on the zeros of V and T.
func blockReflections(n int) int { return min(max(n/12/16*16, 32), 128) }

// expand stores the first columns of the product of h in q, which has at least one for
// each reflection.
func (w *worker[T]) expand(q matrix[T], h reflectors[T]) {
	q.setIdentity()
	size := blockReflections(len(h.tau))
	if q.rows <= smallSize {
		for j := len(h.tau) - 1; j >= 0; j-- {
			reflectSmall(h.v.column(j)[j:], h.tau[j], q.corner(j, j))
		}
		return
	}
	for from := (len(h.tau) - 1) / size * size; from >= 0 && !w.stopped(); from -= size {
		w.reflect(h.some(from, min(from+size, len(h.tau))), false, q.corner(from, from))
	}
}

// reflectSmall applies one reflection to a few short columns.
func reflectSmall[T float](v []T, tau T, c matrix[T]) {
	for j := range c.cols {
		var dot T
		for i, x := range v {
			dot += x * *c.at(i, j)
		}
		dot *= tau
		for i, x := range v {
			*c.at(i, j) -= dot * x
		}
	}
}
