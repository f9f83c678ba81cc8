package lapack

import (
	"cmp"
	"math"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

// svd stores the singular values of a square a in descending order, or NaN if they cannot
// be found. It stores the other factors of a = u·diag(values)·vt, unless they have no data.
func (w *worker[T]) svd(u matrix[T], values []T, vt, a matrix[T]) {
	defer w.release(w.top)
	n := a.rows
	it, work := w.startIteration(n), w.matrix(n, n)
	w.copy(work, a)
	q, p := w.bidiagonalize(work, it.d, it.e)
	if u.Data != nil {
		it.left.load(w, q, n)
		it.right.load(w, p, n)
	}
	if !it.run(w, method[T]{negligibleInBidiagonal[T], chaseBidiagonal[T]}) {
		simd.Fill(values, T(math.NaN()))
		return
	}
	it.sort(func(a, b float64) int { return cmp.Compare(math.Abs(b), math.Abs(a)) })
	for i, from := range it.order {
		values[i] = T(math.Abs(it.d[from]))
	}
	if u.Data == nil {
		return
	}
	it.left.storeColumns(w, u, it.order)
	it.right.store(w, vt, it.order)
	for i, from := range it.order {
		if it.d[from] < 0 {
			simd.Neg(vt.row(i), vt.row(i))
		}
	}
}

// negligibleInBidiagonal allows for the rounding of a shift, which is a few units of
// float64's: values that are closer than that cannot be told apart by one.
func negligibleInBidiagonal[T float](e, before, after float64) bool {
	return math.Abs(e) <= max(unitRoundoff[T](), 0x1p-50)*max(math.Abs(before), math.Abs(after))
}

// chaseBidiagonal is Golub and Kahan's QR step. Its shift is the lesser singular value of
// the last two rows.
func chaseBidiagonal[T float](d, e []float64, left, right *basis[T]) {
	least, most, last := math.Abs(d[0]), 0.0, len(e)
	for k := range e {
		least, most = min(least, math.Abs(d[k+1])), max(most, math.Abs(d[k]), math.Abs(e[k]))
	}
	if least <= 0x1p-53*most {
		chaseWithoutShift(d, e, left, right)
		return
	}
	x, y := math.Abs(d[last-1]), math.Abs(d[last])
	shift := 2 * x * y / (math.Hypot(x+y, e[last-1]) + math.Hypot(x-y, e[last-1]))
	f, bulge := (math.Abs(d[0])-shift)*(math.Copysign(1, d[0])+shift/d[0]), e[0]
	for k := range e {
		c, s, r := givens(f, bulge)
		if k > 0 {
			e[k-1] = r
		}
		f, e[k] = c*d[k]+s*e[k], c*e[k]-s*d[k]
		bulge, d[k+1] = s*d[k+1], c*d[k+1]
		right.add(c, s)

		c, s, d[k] = givens(f, bulge)
		f, d[k+1] = c*e[k]+s*d[k+1], c*d[k+1]-s*e[k]
		if k+1 < last {
			bulge, e[k+1] = s*e[k+1], c*e[k+1]
		}
		left.add(c, s)
	}
	e[last-1] = f
}

// chaseWithoutShift is Demmel and Kahan's step. It subtracts nothing, so it keeps tiny values
// accurate, and it moves a zero on the diagonal to the end, where a shift would stop at it.
func chaseWithoutShift[T float](d, e []float64, left, right *basis[T]) {
	cosRight, cosLeft, sinLeft := 1.0, 1.0, 0.0
	for k := range e {
		var sinRight, r float64
		cosRight, sinRight, r = givens(d[k]*cosRight, e[k])
		if k > 0 {
			e[k-1] = sinLeft * r
		}
		cosLeft, sinLeft, d[k] = givens(cosLeft*r, d[k+1]*sinRight)
		right.add(cosRight, sinRight)
		left.add(cosLeft, sinLeft)
	}
	last := len(e)
	e[last-1], d[last] = d[last]*cosRight*sinLeft, d[last]*cosRight*cosLeft
}
