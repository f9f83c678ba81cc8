package cpu

// foldRows runs a reduction whose tiles hold whole rows, each of which has one output.
func (r *reduction[T]) foldRows(w *worker, from, to int) {
	w.machine.bind(r.program, r.area)
	total := r.level(w, 0)
	for i := from; i < to; i++ {
		t, values := r.eval(w, i)
		switch {
		case r.takesRows(t.cols):
			r.rows(total.values[:t.rows], values, t.cols)
		case t.cols < minRowFold && t.rows >= minRun:
			r.foldShortRows(w, total, values, t.rows)
		default:
			for row := range t.rows {
				total.values[row], total.indices[row] = r.foldRun(values[row*t.cols:][:t.cols])
			}
		}
		dst, src := t.grids[r.out].transposed(), r.results(total)
		copyGrid(&dst, &src, 1, t.rows)
	}
}

func (f *folder[T]) takesRows(cols int) bool { return f.rows != nil && cols >= minRun }

// foldShortRows transposes rows, so that each takes a lane of the vectors.
func (r *reduction[T]) foldShortRows(w *worker, dst tally[T], values []T, rows int) {
	length, columns := len(values)/rows, r.scratch.in(w)[:len(values)]
	to, from := gridOf(columns, rows), gridOf(values, length)
	from = from.transposed()
	copyGrid(&to, &from, length, rows)
	if r.isArg() {
		r.rankTile(w, dst.first(rows), columns, 0, true)
	} else {
		copy(dst.values, r.columns(columns, columns, rows))
	}
}
