package lapack

import (
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/parallel"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A Triangle says which part of a square matrix counts. No other part is read.
type Triangle struct {
	Lower bool
	Unit  bool // the diagonal counts as ones
}

const (
	// substitutedRows is the size of the triangles that are solved without a product.
	substitutedRows = 8

	// vectorColumns is the fewest right-hand sides that repay calls of vector kernels.
	vectorColumns = 16

	// A tile of right-hand sides stays in one thread's L2 while it is solved.
	tileRows, tileColumns = 128, 128
)

// solve overwrites b with the x of t·x = b.
func (w *worker[T]) solve(t matrix[T], part Triangle, b matrix[T]) {
	switch n := t.rows; {
	case n <= tileRows && b.cols >= vectorColumns && (b.cols > tileColumns || b.ColStride != 1):
		w.solveInTiles(t, part, b)
	case n <= substitutedRows:
		substitute(&t, part, &b)
	default:
		first, second, size := 0, half(n, substitutedRows), half(n, substitutedRows)
		if !part.Lower {
			first, second, size = second, 0, n-size
		}
		known, rest := b.block(first, 0, size, b.cols), b.block(second, 0, n-size, b.cols)
		w.solve(t.block(first, first, size, size), part, known)
		w.subtractProduct(rest, t.block(second, first, n-size, size), known)
		w.solve(t.block(second, second, n-size, n-size), part, rest)
	}
}

// solveInTiles gives each thread some of the right-hand sides, in row-major order.
func (w *worker[T]) solveInTiles(t matrix[T], part Triangle, b matrix[T]) {
	tiles, ctx := intmath.CeilDiv(b.cols, tileColumns), w.ctx
	w.pool.Run(tiles, tiles, parallel.Func(func(_, i int) {
		w := newWorker[T](ctx, nil)
		defer w.close()
		if w.stopped() {
			return
		}
		columns := b.block(0, i*tileColumns, b.rows, min(tileColumns, b.cols-i*tileColumns))
		tile := w.matrix(columns.rows, columns.cols)
		w.copy(tile, columns)
		w.solve(t, part, tile)
		w.copy(columns, tile)
	}))
}

// substitute is forward or back substitution. With vectorColumns, b is row-major.
func substitute[T float](t *matrix[T], part Triangle, b *matrix[T]) {
	for step := range t.rows {
		i, from, to := step, 0, step // row i depends on the rows [from, to)
		if !part.Lower {
			i, from, to = t.rows-1-step, t.rows-step, t.rows
		}
		if b.cols >= vectorColumns {
			x := b.row(i)
			for k := from; k < to; k++ {
				simd.AddScaled(x, x, b.row(k), -*t.at(i, k))
			}
			if !part.Unit {
				simd.DivScalar(x, x, *t.at(i, i))
			}
			continue
		}
		for j := range b.cols {
			x := *b.at(i, j)
			for k := from; k < to; k++ {
				x -= *t.at(i, k) * *b.at(k, j)
			}
			if !part.Unit {
				x /= *t.at(i, i)
			}
			*b.at(i, j) = x
		}
	}
}
