package lapack

import "github.com/weftgpu/weft/internal/kernels/simd"

// singleReflections is the width of the panels whose reflections are applied one by one.
const singleReflections = 8

// qr stores the reduced factors of a = q·r. It leaves q out if that has no data.
func (w *worker[T]) qr(q, r, a matrix[T]) {
	defer w.release(w.top)
	v, tau := w.columnMajor(a.rows, a.cols), w.take(r.rows)
	w.copy(v, a)
	r.clear()
	size := blockReflections(len(tau))
	for from := 0; from < len(tau) && !w.stopped(); from += size {
		w.reduceColumns(v.corner(from, from), r.corner(from, from), tau[from:min(from+size, len(tau))])
	}
	if q.Data != nil {
		w.expand(q, reflectors[T]{v.block(0, 0, v.rows, len(tau)), tau})
	}
}

// reduceColumns turns the first columns of a into reflectors, one for each tau, and applies
// them to the others. It moves the rows that this finishes to r, and leaves zeros for them.
func (w *worker[T]) reduceColumns(a, r matrix[T], tau []T) {
	k := len(tau)
	panel := a.block(0, 0, a.rows, k)
	if k <= singleReflections || a.rows <= smallSize {
		w.reducePanel(panel, r, tau)
	} else {
		left := half(k, singleReflections)
		w.reduceColumns(panel, r, tau[:left])
		w.reduceColumns(panel.corner(left, left), r.corner(left, left), tau[left:])
	}
	if a.cols > k {
		w.reflect(reflectors[T]{panel, tau}, true, a.corner(0, k))
		finished := a.block(0, k, k, a.cols-k)
		w.copy(r.block(0, k, k, a.cols-k), finished)
		finished.clear()
	}
}

// reducePanel is reduceColumns for all of a few columns.
func (w *worker[T]) reducePanel(a, r matrix[T], tau []T) {
	defer w.release(w.top)
	dots := w.take(a.cols)
	for j := range tau {
		v, rest := a.column(j)[j:], a.corner(j, j+1)
		*r.at(j, j), tau[j] = makeReflector(v)
		if len(v) <= smallSize {
			reflectSmall(v, tau[j], rest)
		} else {
			w.multiply(rowVector(dots[:rest.cols]), -tau[j], rowVector(v), rest, 0)
			for k := range rest.cols {
				simd.AddScaled(rest.column(k), rest.column(k), v, dots[k])
			}
		}
		for k := j + 1; k < a.cols; k++ {
			*r.at(j, k), *a.at(j, k) = *a.at(j, k), 0
		}
	}
}
