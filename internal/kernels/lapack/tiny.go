package lapack

// The matrices of geometry and physics come by the million. At their size a loop costs more
// than its body, so here the loops along a row are written out.

// tinySize is the most rows of such a square matrix.
const tinySize = 4

// A tiny matrix is the top left corner of this. What the rest holds affects no result.
type tiny[T float] [tinySize][tinySize]T

func (m *tiny[T]) load(a []T, n int) {
	if n == tinySize {
		m[0], m[1], m[2], m[3] = [4]T(a), [4]T(a[4:]), [4]T(a[8:]), [4]T(a[12:])
		return
	}
	for i := range n {
		for j := range n {
			m[i][j] = a[i*n+j]
		}
	}
}

func (m *tiny[T]) store(a []T, n int) {
	if n == tinySize {
		*(*[4]T)(a), *(*[4]T)(a[4:]), *(*[4]T)(a[8:]), *(*[4]T)(a[12:]) = m[0], m[1], m[2], m[3]
		return
	}
	for i := range n {
		for j := range n {
			a[i*n+j] = m[i][j]
		}
	}
}

// pivot brings the best of the rows from j on to row j, and reports whether it can be divided by.
func (m *tiny[T]) pivot(j, n int, p *permutation) bool {
	best, size := j, magnitude(m[j][j])
	for i := j + 1; i < n; i++ {
		best, size = greater(best, size, i, magnitude(m[i][j]))
	}
	m[j], m[best] = m[best], m[j]
	p.exchange(j, best)
	return size != 0
}

// eliminateTiny stores the factors of a in lu.
func eliminateTiny[T float](lu, a []T, n int, p *permutation) {
	var m tiny[T]
	m.load(a, n)
	if n > 1 && m.pivot(0, n, p) {
		for i := 1; i < n; i++ {
			row, l := &m[i], m[i][0]/m[0][0]
			row[0], row[1], row[2], row[3] = l, row[1]-l*m[0][1], row[2]-l*m[0][2], row[3]-l*m[0][3]
		}
	}
	if n > 2 && m.pivot(1, n, p) {
		for i := 2; i < n; i++ {
			row, l := &m[i], m[i][1]/m[1][1]
			row[1], row[2], row[3] = l, row[2]-l*m[1][2], row[3]-l*m[1][3]
		}
	}
	if n > 3 && m.pivot(2, n, p) {
		m[3][2] /= m[2][2]
		m[3][3] -= m[3][2] * m[2][3]
	}
	m.store(lu, n)
}

// solveTiny is solveLU for a tiny matrix.
func solveTiny[T float](x, lu []T, order []int32, b []T, cols int) {
	var m tiny[T]
	m.load(lu, len(order))
	for j := range cols {
		var y [tinySize]T
		for i, from := range order {
			y[i] = b[int(from)*cols+j]
		}
		x0 := y[0]
		if n := len(order); n > 1 {
			x1 := y[1] - m[1][0]*y[0]
			if n > 2 {
				x2 := y[2] - m[2][0]*y[0] - m[2][1]*x1
				if n > 3 {
					x3 := (y[3] - m[3][0]*y[0] - m[3][1]*x1 - m[3][2]*x2) / m[3][3]
					x[3*cols+j], x2, x1, x0 = x3, x2-m[2][3]*x3, x1-m[1][3]*x3, x0-m[0][3]*x3
				}
				x2 /= m[2][2]
				x[2*cols+j], x1, x0 = x2, x1-m[1][2]*x2, x0-m[0][2]*x2
			}
			x1 /= m[1][1]
			x[cols+j], x0 = x1, x0-m[0][1]*x1
		}
		x[j] = x0 / m[0][0]
	}
}
