package lapack

import "github.com/weftgpu/weft/internal/kernels/simd"

// delayedSteps is how many steps of a two-sided reduction share one update of the matrix.
// More make that product deeper, and each step's corrections longer.
const delayedSteps = 16

// A delayed is a square matrix a − pᵀ·q, where p and q gain a row with each update of
// rank one. So the updates cost one matrix product for every so many.
type delayed[T float] struct {
	*worker[T]
	a, p, q matrix[T]
	updates int
	dots    []T
}

// delay takes the memory to delay updates of a.
func (w *worker[T]) delay(a matrix[T]) delayed[T] {
	most := 2 * min(delayedSteps, a.rows)
	return delayed[T]{worker: w, a: a, p: w.matrix(most, a.rows), q: w.matrix(most, a.rows), dots: w.take(most)}
}

// transposed returns a view of m's transpose, which is good until the next update.
func (m *delayed[T]) transposed() *delayed[T] {
	return &delayed[T]{m.worker, m.a.transposed(), m.q, m.p, m.updates, m.dots}
}

// pending returns the rows of p or q that are in use, from column j on.
func (m *delayed[T]) pending(factor matrix[T], j int) matrix[T] {
	return factor.block(0, j, m.updates, factor.cols-j)
}

// lastOfRow stores the last elements of row i in dst.
func (m *delayed[T]) lastOfRow(dst []T, i int) {
	j := m.a.cols - len(dst)
	m.copy(rowVector(dst), m.a.block(i, j, 1, len(dst)))
	m.subtractProduct(rowVector(dst), m.p.block(0, i, m.updates, 1).transposed(), m.pending(m.q, j))
}

// timesCorner sets y to alpha·x times the last rows and columns of m.
func (m *delayed[T]) timesCorner(y []T, alpha T, x []T) {
	i, j, dots := m.a.rows-len(x), m.a.cols-len(y), rowVector(m.dots[:m.updates])
	m.multiply(rowVector(y), alpha, rowVector(x), m.a.corner(i, j), 0)
	m.multiply(dots, alpha, rowVector(x), m.pending(m.p, i).transposed(), 0)
	m.subtractProduct(rowVector(y), dots, m.pending(m.q, j))
}

// update takes xᵀ·y from the last rows and columns of m. The others no longer count.
func (m *delayed[T]) update(x, y []T) {
	i, j := m.a.rows-len(x), m.a.cols-len(y)
	copy(m.p.row(m.updates)[i:], x)
	copy(m.q.row(m.updates)[j:], y)
	if m.updates++; m.updates == m.p.rows {
		m.subtractProduct(m.a.corner(i, j), m.pending(m.p, i).transposed(), m.pending(m.q, j))
		m.updates = 0
	}
}

// tridiagonalize finds the diagonal d and the subdiagonal e of Qᵀ·a·Q for a symmetric a,
// which it overwrites. It returns Q without its first row and column, which are the identity's.
func (w *worker[T]) tridiagonalize(a matrix[T], d, e []float64) reflectors[T] {
	n := a.rows
	tau, row, product := w.take(n-1), w.take(n), w.take(n)
	m := w.delay(a)
	for j := 0; j < n && !w.stopped(); j++ {
		m.lastOfRow(row[j:], j)
		if d[j] = float64(row[j]); j == n-1 {
			break
		}
		v, y := row[j+1:], product[j+1:]
		beta, t := makeReflector(v)
		e[j], tau[j] = float64(beta), t
		m.transposed().timesCorner(y, t, v) // the same by symmetry, and quicker: it goes by dot products
		var dot T
		for i, x := range v {
			dot += x * y[i]
		}
		simd.AddScaled(y, y, v, -t*dot/2)
		m.update(v, y)
		m.update(y, v)
		storeReflector(a.row(j), v)
	}
	return reflectors[T]{a.block(0, 1, n-1, n-1).transposed(), tau}
}

// bidiagonalize finds the diagonal d and the superdiagonal e of Qᵀ·a·P for a square a,
// which it overwrites. It returns Q, and P without its first row and column.
func (w *worker[T]) bidiagonalize(a matrix[T], d, e []float64) (q, p reflectors[T]) {
	n := a.rows
	q = reflectors[T]{w.columnMajor(n, n), w.take(n)}
	p = reflectors[T]{a.block(0, 1, n-1, n-1).transposed(), w.take(n - 1)}
	line, product := w.take(n), w.take(n)
	m := w.delay(a)
	for j := 0; j < n && !w.stopped(); j++ {
		u := line[j:]
		m.transposed().lastOfRow(u, j)
		beta, tau := makeReflector(u)
		d[j], q.tau[j] = float64(beta), tau
		if storeReflector(q.v.column(j), u); j == n-1 {
			break
		}
		y := product[j+1:]
		m.timesCorner(y, tau, u)
		m.update(u, y)

		v := line[j+1:]
		m.lastOfRow(v, j)
		beta, tau = makeReflector(v)
		e[j], p.tau[j] = float64(beta), tau
		m.transposed().timesCorner(y, tau, v)
		m.update(y, v)
		storeReflector(a.row(j), v)
	}
	return q, p
}

// storeReflector sets dst to zeros and then v.
func storeReflector[T float](dst, v []T) {
	start := len(dst) - len(v)
	clear(dst[:start])
	copy(dst[start:], v)
}
