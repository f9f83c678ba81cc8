package lapack

import (
	"math"

	"github.com/weftgpu/weft/internal/kernels/gemm"
)

// cholesky stores the lower triangular l of l·lᵀ = a, from a's lower triangle. If a is not
// positive definite, l's diagonal gets a zero or a NaN.
func (w *worker[T]) cholesky(l, a matrix[T]) {
	w.copy(l, a)
	w.factorSymmetric(l)
	for i := range l.rows {
		clear(l.row(i)[i+1:])
	}
}

// factorSymmetric is recursive Cholesky in place. It spoils the upper triangle.
func (w *worker[T]) factorSymmetric(a matrix[T]) {
	n := a.rows
	if n <= smallSize {
		factorSmallSymmetric(&a)
		return
	}
	if w.stopped() {
		return
	}
	k := half(n, smallSize)
	top, below, rest := a.block(0, 0, k, k), a.block(k, 0, n-k, k), a.corner(k, k)
	w.factorSymmetric(top)
	w.solve(top, Triangle{Lower: true}, below.transposed())
	_ = gemm.Run(w.ctx, w.pool, appendLowerUpdate(nil, rest, below)...) // only the context can fail it
	w.factorSymmetric(rest)
}

func factorSmallSymmetric[T float](a *matrix[T]) {
	for i := range a.rows {
		row := a.row(i)
		for j := range i + 1 {
			above, sum := a.row(j), row[j]
			for k, x := range above[:j] {
				sum -= row[k] * x
			}
			if j < i {
				row[j] = sum / above[j]
			} else {
				row[j] = T(math.Sqrt(float64(sum)))
			}
		}
	}
}

// wholeBlock is the size of the blocks on the diagonal that are updated whole. Larger
// ones waste more arithmetic, and smaller ones pack their operands more often.
const wholeBlock = 96

// appendLowerUpdate appends products that take a·aᵀ from the lower triangle of c.
func appendLowerUpdate[T float](products []gemm.Product[T], c, a matrix[T]) []gemm.Product[T] {
	n := c.rows
	if n <= wholeBlock {
		return append(products, product(c, -1, a, a.transposed(), 1))
	}
	k := half(n, wholeBlock/4)
	top, bottom := a.block(0, 0, k, a.cols), a.corner(k, 0)
	products = append(products, product(c.block(k, 0, n-k, k), -1, bottom, top.transposed(), 1))
	products = appendLowerUpdate(products, c.block(0, 0, k, k), top)
	return appendLowerUpdate(products, c.corner(k, k), bottom)
}
