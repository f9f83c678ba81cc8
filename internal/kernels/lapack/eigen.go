package lapack

import (
	"cmp"
	"math"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

// eigen stores the eigenvalues of a symmetric a in ascending order, or NaN if they cannot be
// found. It stores the eigenvectors as the columns of vectors, unless that has no data.
func (w *worker[T]) eigen(values []T, vectors, a matrix[T]) {
	defer w.release(w.top)
	n := a.rows
	it, work := w.startIteration(n), w.matrix(n, n)
	w.copy(work, a)
	q := w.tridiagonalize(work, it.d, it.e)
	if vectors.Data != nil {
		it.left.load(w, q, n)
	}
	if !it.run(w, method[T]{negligibleInTridiagonal[T], chaseTridiagonal[T]}) {
		simd.Fill(values, T(math.NaN()))
		return
	}
	it.sort(cmp.Compare)
	for i, from := range it.order {
		values[i] = T(it.d[from])
	}
	if vectors.Data != nil {
		it.left.storeColumns(w, vectors, it.order)
	}
}

func negligibleInTridiagonal[T float](e, before, after float64) bool {
	u := unitRoundoff[T]()
	return e*e <= u*u*math.Abs(before*after)
}

// chaseTridiagonal is a QR step with Wilkinson's shift. The same rotations act on both
// sides, so only one of the bases need have vectors.
func chaseTridiagonal[T float](d, e []float64, left, right *basis[T]) {
	if left.n == 0 {
		left = right
	}
	last := len(e)
	gap, corner := (d[last-1]-d[last])/2, e[last-1]
	shift := d[last] - corner*corner/(gap+math.Copysign(math.Sqrt(gap*gap+corner*corner), gap))
	x, bulge := d[0]-shift, e[0]
	for k := range e {
		c, s, r := givens(x, bulge)
		if k > 0 {
			e[k-1] = r
		}
		q := (d[k+1]-d[k])*s + 2*c*e[k]
		d[k] += s * q
		d[k+1] -= s * q
		x = c*q - e[k]
		if k+1 < last {
			bulge, e[k+1] = s*e[k+1], c*e[k+1]
		}
		left.add(c, s)
	}
	e[last-1] = x
}
