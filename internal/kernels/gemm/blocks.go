package gemm

import (
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// finishRows is how many rows are finished together. It suits both the strip
// kernel and a transposition; more spreads an epilogue's set-up, fewer stay hotter.
const finishRows = 4 * stripRows

// A pass is the product of some steps of K, for some columns of a task.
type pass[T Number] struct {
	ks, cols    span // cols count from the task's first
	b           Matrix[T]
	panels      Panels[T] // in place of b, if the plan says so
	first, last bool      // along K
}

// multiplyBlocks computes t's block with the strip kernel.
func (t *task[T]) multiplyBlocks() {
	width := evenly(t.cols.size, t.width, t.colUnit())
	// If one block of B is all that A's rows meet, they are best packed as they come.
	asTheyCome := t.packA && t.cols.size <= width && t.A.m.ColStride == 1
	for k := 0; k < t.ks.size; k += t.depth {
		p := pass[T]{ks: t.ks.piece(k, t.depth), first: k == 0, last: k+t.depth >= t.ks.size}
		var a Matrix[T]
		if !asTheyCome {
			a = t.blockOfA(t.rows, p.ks)
		}
		for ; p.cols.start < t.cols.size && t.ctx.Err() == nil; p.cols.start += p.cols.size {
			if cols := t.cols.piece(p.cols.start, width); t.inPanels {
				p.panels, p.cols.size = t.panelsOfB(p.ks, cols), cols.size
			} else {
				p.b, p.cols.size = t.blockOfB(p.ks, cols)
			}
			for rows := (span{}); rows.start < t.rows.size; rows.start += rows.size {
				if rows.size = t.rows.size - rows.start; rows.size >= finishRows+stripRows {
					rows.size = finishRows
				}
				if asTheyCome {
					t.multiplyRows(&p, t.blockOfA(t.rows.piece(rows.start, rows.size), p.ks), rows)
				} else {
					t.multiplyRows(&p, a.From(rows.start, 0), rows)
				}
			}
		}
		if t.ctx.Err() != nil {
			return
		}
	}
}

// multiplyRows sends a, which holds some of the task's rows, through a pass.
func (t *task[T]) multiplyRows(p *pass[T], a Matrix[T], rows span) {
	if t.reusesSums() {
		t.out = t.sums.matrix(rows.size, p.cols.size).From(-rows.start, -p.cols.start)
	}
	n, k, c := p.cols.size, p.ks.size, t.out.From(rows.start, p.cols.start)
	add := !p.first || t.inC && t.Beta != 0
	if p.first && add {
		t.scaleC(rows, p.cols)
	}
	if t.B.starts != nil && p.ks.start == 0 {
		t.startSums(rows, p.cols)
		add = true
	}
	as := block(a.Data, a.Offset, a.RowStride, rows.size, k)
	cs := block(c.Data, c.Offset, c.RowStride, rows.size, n)
	if t.inPanels {
		t.stripsByPanels(p, rows, as, a.RowStride, cs, c.RowStride, add)
	} else {
		bs := block(p.b.Data, p.b.Offset, p.b.RowStride, k, intmath.RoundUp(n, simd.Lanes[T]()))
		t.strips(rows.size, n, k, as, a.RowStride, bs, p.b.RowStride, cs, c.RowStride, add)
	}
	if p.last {
		t.finish(rows, p.cols)
	}
}

// strips is the strip kernel for any number of rows.
func (p *plan[T]) strips(m, n, k int, a []T, lda int, b []T, ldb int, c []T, ldc int, add bool) {
	for i := 0; i < m; {
		height := stripHeight(m - i)
		p.strip(height, n, k, a[i*lda:], lda, b, ldb, c[i*ldc:], ldc, p.Alpha, add)
		i += height
	}
}

// oneRun is the table of runs for rows that are in one piece.
var oneRun = []int{0}

// stripsByPanels is strips for a pass whose B is in panels.
func (t *task[T]) stripsByPanels(p *pass[T], rows span, a []T, lda int, c []T, ldc int, add bool) {
	kernel, n, k, b := t.panelKernel, p.cols.size, p.ks.size, p.panels
	b.check(k, n)
	for i := 0; i < rows.size; {
		height := stripHeight(rows.size - i)
		for r := range t.stripOffsets {
			t.stripOffsets[r] = min(r, height-1) * lda
		}
		ahead := alongRows(a, (i+height)*lda, lda)
		if t.fetchesB() {
			ahead = b.share(intmath.CeilDiv(n, t.colUnit())*b.Stride, k, rows.start+i, t.rows.size)
		}
		kernel(height, n, k, a[i*lda:], t.stripOffsets[:], oneRun, b.Data, b.Stride, c[i*ldc:], ldc, t.Alpha, add, ahead.start, ahead.pace, ahead.skip(k, 1))
		i += height
	}
}

// stripHeight returns how many of the rows that are left to take next. The kernel
// spends as long on fewer than 4 as on 4, so 8 are quicker as 4+4 than as 6+2.
func stripHeight(left int) int {
	if left == 7 || left == 8 {
		return 4
	}
	return min(left, stripRows)
}
