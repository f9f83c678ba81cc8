package gemm

import "slices"

// A Gathered matrix is pieced together from runs of adjacent elements, as the
// windows of a convolution are if channels come last. Row i is the runs
// Data[Rows[i]+offset:][:Length], for each offset of Runs in turn. No offset is
// negative, and there is at least one row, one run and one element in it.
type Gathered[T Number] struct {
	Data       []T
	Rows, Runs []int
	Length     int
}

// A Multiplier multiplies gathered matrices by panels, on the caller's goroutine.
// It is scratch memory, and holds no pointers.
type Multiplier[T Number] struct{ stripOffsets [stripRows]int }

// Multiply sets, or with add adds to, c[i·ldc + j] element (i, j) of a·b, for j < n.
// Meanwhile it prefetches as many of b's following rows. The caller keeps a's rows to
// some hundreds of elements, and n so small that all this stays in L2.
func (w *Multiplier[T]) Multiply(a Gathered[T], b Panels[T], n int, c []T, ldc int, add bool) {
	m, k, kernel := len(a.Rows), len(a.Runs)*a.Length, kernelsOf[T]().panels
	if kernel == nil {
		multiplyGatheredGo(a, b, n, c, ldc, add)
		return
	}
	_, _ = a.Data[slices.Min(a.Rows)+slices.Min(a.Runs)], a.Data[slices.Max(a.Rows)+slices.Max(a.Runs)+a.Length-1]
	b.check(k, n)
	c = block(c, 0, ldc, m, n)
	for i := 0; i < m; {
		height, rows := stripHeight(m-i), a.Rows[i:]
		if len(rows) < stripRows {
			for r := range w.stripOffsets {
				w.stripOffsets[r] = rows[min(r, height-1)]
			}
			rows = w.stripOffsets[:]
		}
		ahead := b.share(k*PanelWidth[T](), k, i, m)
		kernel(height, n, a.Length, a.Data, rows, a.Runs, b.Data, b.Stride, c[i*ldc:], ldc, 1, add, ahead.start, ahead.pace, ahead.skip(a.Length, len(a.Runs)))
		i += height
	}
}

func multiplyGatheredGo[T Number](a Gathered[T], b Panels[T], n int, c []T, ldc int, add bool) {
	width := PanelWidth[T]()
	for i, row := range a.Rows {
		for j := 0; j < n; j += width {
			for r, run := range a.Runs {
				stripGo(1, min(width, n-j), a.Length, a.Data[row+run:], 0, b.From(r*a.Length, j).Data, width, c[i*ldc+j:], ldc, 1, add || r > 0)
			}
		}
	}
}
