package lapack

import (
	"math"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

const (
	// eliminatedSize is the most rows and columns for which plain elimination beats panels.
	eliminatedSize = 40

	// panelColumns is the width of the panels that LU factors a column at a time. Wider
	// ones leave more of the work to products with a vector; narrower ones are copied more often.
	panelColumns = 32
)

// A permutation is the order that exchanges have put rows in.
type permutation struct {
	order []int32 // row i was row order[i]
	moves int     // how many exchanges were of two different rows
}

// exchange exchanges row i with itself or a later one.
func (p *permutation) exchange(i, j int) {
	p.order[i], p.order[j] = p.order[j], p.order[i]
	p.moves += min(j-i, 1)
}

// lu factors the rows of a, in the order that it stores, as L·U with partial pivoting. It
// stores U and the part of L below its unit diagonal in lu, and returns the sign of the order.
func (w *worker[T]) lu(lu []T, order []int32, a []T, rows, cols int) (sign T) {
	for i := range order {
		order[i] = int32(i)
	}
	p := permutation{order: order}
	switch {
	case rows == cols && rows <= tinySize:
		eliminateTiny(lu, a, rows, &p)
	case max(rows, cols) <= eliminatedSize:
		copy(lu, a)
		eliminate(lu, rows, cols, &p)
	default:
		m, k := dense(lu, rows, cols), min(rows, cols)
		w.copy(m, dense(a, rows, cols))
		w.factorColumns(m, 0, k, &p)
		w.solve(m.block(0, 0, k, k), Triangle{Lower: true, Unit: true}, m.block(0, k, k, cols-k))
	}
	return T(1 - p.moves&1*2)
}

// eliminate is Gaussian elimination of a small matrix.
func eliminate[T float](a []T, rows, cols int, p *permutation) {
	for j := range min(rows-1, cols) {
		best, size := j, magnitude(a[j*cols+j])
		for i := j + 1; i < rows; i++ {
			best, size = greater(best, size, i, magnitude(a[i*cols+j]))
		}
		top, other := a[j*cols:][:cols], a[best*cols:][:cols]
		for k, x := range other {
			top[k], other[k] = x, top[k]
		}
		p.exchange(j, best)
		if size == 0 {
			continue
		}
		pivot, u := top[j], top[j+1:]
		for at := (j+1)*cols + j; at < len(a); at += cols {
			l, row := a[at]/pivot, a[at+1:][:len(u)]
			if a[at] = l; len(u) >= vectorColumns {
				simd.AddScaled(row, row, u, -l)
				continue
			}
			for k, x := range u {
				row[k] -= l * x
			}
		}
	}
}

// magnitude returns an integer in the order of |x|, with NaN the greatest.
func magnitude[T float](x T) int64 { return int64(math.Float64bits(float64(x)) & math.MaxInt64) }

// greater returns the row with the greater magnitude, or the first, and that magnitude. A
// branch would be mispredicted, at more cost than a tiny matrix's arithmetic.
func greater(i int, x int64, j int, y int64) (row int, size int64) {
	return i + (j-i)&int((x-y)>>63), max(x, y)
}

// factorColumns is recursive LU of the columns [from, to), which have been updated by
// those before. It exchanges whole rows.
func (w *worker[T]) factorColumns(a matrix[T], from, to int, p *permutation) {
	if w.stopped() {
		return
	}
	if to-from <= panelColumns {
		w.factorPanel(a, from, to, p)
		return
	}
	left := half(to-from, panelColumns)
	middle := from + left
	w.factorColumns(a, from, middle, p)
	u := a.block(from, middle, left, to-middle)
	w.solve(a.block(from, from, left, left), Triangle{Lower: true, Unit: true}, u)
	w.subtractProduct(a.block(middle, middle, a.rows-middle, to-middle), a.block(middle, from, a.rows-middle, left), u)
	w.factorColumns(a, middle, to, p)
}

// factorPanel is left-looking LU of a few columns, in a column-major copy.
func (w *worker[T]) factorPanel(a matrix[T], from, to int, p *permutation) {
	defer w.release(w.top)
	home := a.block(from, from, a.rows-from, to-from)
	panel := w.columnMajor(home.rows, home.cols)
	w.copy(panel, home)
	var pivots [panelColumns]int
	for j := range panel.cols {
		x := panel.column(j)
		for k := range j {
			for i, l := range panel.column(k)[k+1 : j] {
				x[k+1+i] -= l * x[k]
			}
		}
		w.subtractProduct(rowVector(x[j:]), rowVector(x[:j]), panel.block(j, 0, panel.rows-j, j).transposed())
		pivots[j] = j + largest(x[j:])
		p.exchange(from+j, from+pivots[j])
		for k := range panel.cols {
			column := panel.column(k)
			column[j], column[pivots[j]] = column[pivots[j]], column[j]
		}
		if x[j] != 0 {
			simd.DivScalar(x[j+1:], x[j+1:], x[j])
		}
	}
	w.exchangeRows(a.corner(from, 0), pivots, panel.cols)
	w.copy(home, panel)
}

// largest returns the first position of the greatest magnitude, or of a NaN.
func largest[T float](x []T) int {
	most, least := simd.MaxOf(x), simd.MinOf(x)
	switch {
	case most > -least:
		return simd.Index(x, most)
	case most < -least:
		return simd.Index(x, least)
	}
	for i, v := range x {
		if v == most || v == least || v != v {
			return i
		}
	}
	return 0
}

// exchangeRows exchanges each of the first n rows with its pivot, in turn.
func (w *worker[T]) exchangeRows(a matrix[T], pivots [panelColumns]int, n int) {
	const piece = 512 // elements
	w.pool.For(a.cols, piece, func(lo, hi int) {
		var spare [piece]T
		for ; lo < hi; lo += piece {
			for i, pivot := range pivots[:n] {
				x, y := a.row(i)[lo:min(lo+piece, hi)], a.row(pivot)[lo:min(lo+piece, hi)]
				copy(spare[:], x)
				copy(x, y)
				copy(y, spare[:])
			}
		}
	})
}

// solveLU stores the x of a·x = b, given what lu made of a.
func (w *worker[T]) solveLU(x, lu []T, order []int32, b []T, cols int) {
	n := len(order)
	if n <= tinySize && cols < vectorColumns {
		solveTiny(x, lu, order, b, cols)
		return
	}
	if cols == 1 && n <= eliminatedSize {
		solveSmall(x, lu, order, b)
		return
	}
	for i, from := range order {
		copy(x[i*cols:][:cols], b[int(from)*cols:])
	}
	w.solve(dense(lu, n, n), Triangle{Lower: true, Unit: true}, dense(x, n, cols))
	w.solve(dense(lu, n, n), Triangle{}, dense(x, n, cols))
}

// solveSmall is solveLU for a small matrix and one right-hand side.
func solveSmall[T float](x, lu []T, order []int32, b []T) {
	n := len(x)
	for i := range x {
		sum := b[order[i]]
		for k, l := range lu[i*n:][:i] {
			sum -= l * x[k]
		}
		x[i] = sum
	}
	for i := n - 1; i >= 0; i-- {
		row, sum := lu[i*n:][:n], x[i]
		for k := i + 1; k < n; k++ {
			sum -= row[k] * x[k]
		}
		x[i] = sum / row[i]
	}
}
