package cpu

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
)

// A reader copies blocks of an operand of any dtype to dense wide values.
type reader[T number] struct {
	widen  loop // nil for a wide dtype
	narrow area[byte]
	values area[T]
}

// newReader returns a reader of up to length elements at a time.
func newReader[T number](k *kernel, d dtype.DType, length int) *reader[T] {
	r := &reader[T]{values: reserve[T](k, length)}
	if d != ir.Wide(d) {
		r.widen, r.narrow = widenLoop(d), reserve[byte](k, length*d.Size())
	}
	return r
}

// read returns rows×cols elements of g, which are valid until the next call.
func (r *reader[T]) read(w *worker, g grid, rows, cols int) []T {
	if r.widen == nil {
		stage(&g, r.values.base(w), rows, cols, true)
	} else {
		stage(&g, r.narrow.base(w), rows, cols, true)
		r.widen(r.values.base(w), g.base, nil, nil, rows*cols)
	}
	return r.values.in(w)[:rows*cols]
}

// plainDot is the scalar inner product that the naive algorithms share.
func plainDot[T number](a, b []T) (sum T) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// plainTile is the side of the square tiles of the plain algorithms.
const plainTile = 64

// planPlainProduct plans the two baselines. The naive one takes an inner
// product for each output. The tiled one copies square tiles of both factors
// into the cache and multiplies them there, as the GPU's tiled kernel does.
func planPlainProduct[T gemm.Number](k *kernel, p *product, tiled bool) {
	const area = plainTile * plainTile
	left, right, sums := newReader[T](k, p.a.DType, area), newReader[T](k, p.b.DType, area), reserve[T](k, area)
	height, multiply := 1, func(w *worker, c []T, a, b grid, _, cols int) {
		for from := 0; from < p.k && w.err() == nil; from += area {
			depth := min(area, p.k-from)
			row := left.read(w, a.from(0, from), 1, depth)
			for j := range cols {
				column := b.from(from, j)
				c[j] += plainDot(row, right.read(w, column.transposed(), 1, depth))
			}
		}
	}
	if tiled {
		height, multiply = plainTile, func(w *worker, c []T, a, b grid, rows, cols int) {
			for from := 0; from < p.k && w.err() == nil; from += plainTile {
				depth := min(plainTile, p.k-from)
				multiplyTiles(c, left.read(w, a.from(0, from), rows, depth), right.read(w, b.from(from, 0), depth, cols), depth, cols)
			}
		}
	}
	down, across := intmath.CeilDiv(p.m, height), intmath.CeilDiv(p.n, plainTile)
	k.addPhase(p.batches[0].Len()*down*across, height*plainTile*p.k, func(w *worker, from, to int) {
		a, b := p.a.matrix(w.launch), p.b.matrix(w.launch)
		for i := from; i < to; i++ {
			batch, row, col := i/across/down, i/across%down*height, i%across*plainTile
			a.position, b.position = p.batches[0].Position(batch), p.batches[1].Position(batch)
			rows, cols := min(height, p.m-row), min(plainTile, p.n-col)
			c := sums.in(w)[:rows*cols]
			clear(c)
			multiply(w, c, a.from(row, 0), b.from(0, col), rows, cols)
			g := gridOf(c, cols)
			p.finish(w, &g, batch, row, col, rows, cols)
		}
	})
}

// multiplyTiles adds to c the product of dense tiles, four rows of b at a time.
func multiplyTiles[T number](c, a, b []T, depth, cols int) {
	for ; len(a) > 0; a, c = a[depth:], c[cols:] {
		sums, k := c[:cols], 0
		for ; k+4 <= depth; k += 4 {
			a0, a1, a2, a3 := a[k], a[k+1], a[k+2], a[k+3]
			b0, b1, b2, b3 := b[k*cols:][:cols], b[(k+1)*cols:][:cols], b[(k+2)*cols:][:cols], b[(k+3)*cols:][:cols]
			for j := range sums {
				sums[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; k < depth; k++ {
			for j, v := range b[k*cols:][:cols] {
				sums[j] += a[k] * v
			}
		}
	}
}
