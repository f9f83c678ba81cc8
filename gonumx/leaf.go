package gonumx

import (
	"sync"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

const (
	// A leaf is a triangle of at most leafRows, which meets B in panels of at most
	// panelCols. A panel stays in L2; larger ones spread the cost of each call.
	leafRows  = 96
	panelCols = 192

	// Panels start at multiples of panelUnit, the widest tile of the GEMM kernel.
	panelUnit = 16

	// groupRows is the height of that tile. Within a group, rows combine one by one.
	groupRows = 6

	// threadWork is the fewest multiply-adds of a leaf that are worth a thread.
	threadWork = 64 << 10
)

// A leaf works on copies of its triangle and of B's panels. The copies lie in
// rows whatever the call's side and transposition were, and an upper triangle is
// copied back to front, which makes it a lower one.
type leaf[T simd.Float] struct {
	triangular[T]
	m, width int // of a panel
	alpha    T
	lower    gemm.Matrix[T]
}

func (t *triangular[T]) applyLeaf(start, m int, alpha T) {
	l := &leaf[T]{triangular: *t, m: m, alpha: alpha}
	l.a, l.b = t.a.From(start, start), t.b.From(start, 0)
	if t.upper {
		l.a, l.b = reverseRows(reverseRows(l.a, m).T(), m).T(), reverseRows(l.b, m)
	}
	memory := borrow[T]()
	defer memory.giveBack()
	l.lower = gemm.Matrix[T]{Data: memory[:], RowStride: m, ColStride: 1}
	for i := range m {
		gemm.Copy(l.lower.From(i, 0), l.a.From(i, 0), 1, i+1)
	}

	workers := max(1, min(t.workers, m*m/2*t.n/threadWork))
	panels := intmath.CeilDiv(intmath.CeilDiv(t.n, panelCols), workers) * workers
	l.width = intmath.CeilDiv(intmath.CeilDiv(t.n, panels), panelUnit) * panelUnit
	pool.Run(workers, intmath.CeilDiv(t.n, l.width), l)
}

func reverseRows[T any](m gemm.Matrix[T], rows int) gemm.Matrix[T] {
	m = m.From(rows-1, 0)
	m.RowStride = -m.RowStride
	return m
}

// Do implements parallel.Job, for one panel.
func (l *leaf[T]) Do(_, index int) {
	memory := borrow[T]()
	defer memory.giveBack()
	b, cols := l.b.From(0, index*l.width), min(l.width, l.n-index*l.width)
	p := panel[T]{gemm.Matrix[T]{Data: memory[:], RowStride: cols, ColStride: 1}, cols}
	gemm.Copy(p.Matrix, b, l.m, cols)
	if all := p.Data[:l.m*cols]; l.alpha != 1 {
		simd.MulScalar(all, all, l.alpha)
	}
	if l.action == solving {
		l.solve(p)
	} else {
		l.multiply(p)
	}
	gemm.Copy(b, p.Matrix, l.m, cols)
}

type panel[T simd.Float] struct {
	gemm.Matrix[T]
	cols int
}

func (p *panel[T]) row(i int) []T { return p.Data[i*p.cols:][:p.cols] }

// solve is forward substitution.
func (l *leaf[T]) solve(p panel[T]) {
	for top := 0; top < l.m; top += groupRows {
		l.addEarlierGroups(p, top, -1)
		for i := top; i < min(top+groupRows, l.m); i++ {
			l.addEarlierRows(p, top, i, -1)
			if !l.unit {
				simd.DivScalar(p.row(i), p.row(i), l.lower.Data[i*l.m+i])
			}
		}
	}
}

// multiply goes from the bottom up, so that each row is read before it changes.
func (l *leaf[T]) multiply(p panel[T]) {
	for top := (l.m - 1) / groupRows * groupRows; top >= 0; top -= groupRows {
		for i := min(top+groupRows, l.m) - 1; i >= top; i-- {
			if !l.unit {
				simd.MulScalar(p.row(i), p.row(i), l.lower.Data[i*l.m+i])
			}
			l.addEarlierRows(p, top, i, 1)
		}
		l.addEarlierGroups(p, top, 1)
	}
}

// addEarlierGroups adds to the group at top its multiples of the rows above it.
func (l *leaf[T]) addEarlierGroups(p panel[T], top int, sign T) {
	if top > 0 {
		multiply(1, product(min(groupRows, l.m-top), p.cols, top, sign, l.lower.From(top, 0), p.Matrix, 1, p.From(top, 0)))
	}
}

// addEarlierRows adds to row i its multiples of the rows above it in its group.
func (l *leaf[T]) addEarlierRows(p panel[T], top, i int, sign T) {
	for k := top; k < i; k++ {
		simd.AddScaled(p.row(i), p.row(i), p.row(k), sign*l.lower.Data[i*l.m+k])
	}
}

// A scratch holds a panel or a triangle.
type scratch[T simd.Float] [leafRows * panelCols]T

var idleScratch = map[int]*sync.Pool{simd.Lanes[float32](): {}, simd.Lanes[float64](): {}}

func borrow[T simd.Float]() *scratch[T] {
	if s, ok := idleScratch[simd.Lanes[T]()].Get().(*scratch[T]); ok {
		return s
	}
	return new(scratch[T])
}

func (s *scratch[T]) giveBack() { idleScratch[simd.Lanes[T]()].Put(s) }
