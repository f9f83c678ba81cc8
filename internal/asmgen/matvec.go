package main

// Matrix-vector kernels wait for memory, which serves several streams faster
// than one. A row's last elements are read as a whole vector that overlaps the
// one before, with the repeated lanes masked off.
const (
	dotRows     = 4
	combineRows = 8
)

// A matvecWriter holds what both orientations share.
type matvecWriter struct {
	*unit
	stored      element
	w, ld, left reg // the next row, its stride, and how many rows are left
	count       reg // elements left in the rows at hand
	cursor      reg // the place in the vector that runs along the rows
	rows        []reg
}

func newMatvecWriter(u *unit, target, name string, stored element, height int) *matvecWriter {
	u.function(target, name, "(y []T, w []S, ld int, x []T)", stored)
	return &matvecWriter{
		unit: u, stored: stored, w: u.argReg("w"), ld: u.argReg("ld"),
		left: u.newReg(), count: u.newReg(), cursor: u.newReg(), rows: u.newRegs(height),
	}
}

// bands calls band for as many rows as the slice across has elements: for all of
// m.rows at once while it can, then for one at a time.
func (m *matvecWriter) bands(across, along string, band func(rows []reg)) {
	m.argLen(m.left, across)
	for _, rows := range [][]reg{m.rows, m.rows[:1]} {
		m.loop(m.left, len(rows), func() {
			m.rowPointers(rows, m.w, m.ld, m.stored.size)
			m.addScaled(m.w, rows[len(rows)-1], m.ld, m.stored.size)
			m.arg(m.cursor, along)
			m.argLen(m.count, along)
			band(rows)
		})
	}
	m.ret()
}

// sweep calls step for each run of width vectors that is left along the rows.
func (m *matvecWriter) sweep(rows []reg, width int, step func()) {
	m.loop(m.count, width*m.lanes(), func() {
		step()
		m.advance(width*vectorBytes, m.cursor)
		m.advance(m.in(0, width).disp, rows...)
	})
}

// in returns the address of vector j of a row.
func (m *matvecWriter) in(row reg, j int) mem { return mem{row, j * m.lanes() * m.stored.size} }

// tail calls step with vector −1 ending where the rows do, and the lanes that
// are new set in mask.
func (m *matvecWriter) tail(rows []reg, mask vec, step func()) {
	m.ifAtLeast(m.count, 1, func() {
		m.lastLanes(mask, m.count)
		m.addScaled(m.cursor, m.cursor, m.count, m.size)
		for _, row := range rows {
			m.addScaled(row, row, m.count, m.stored.size)
		}
		step()
	})
}

// writeDots emits y[i] = Σ w[i·ld + j]·x[j].
func writeDots(u *unit, target string, stored element) {
	m := newMatvecWriter(u, target, "dots", stored, dotRows)
	sums := [][]vec{vecs(0, dotRows), vecs(dotRows, dotRows)}
	const x, w, mask vec = 2 * dotRows, 2*dotRows + 1, 2*dotRows + 2
	y := m.argReg("y")
	m.bands("y", "x", func(rows []reg) {
		step := func(j int, masked bool) {
			load := func(dst vec, src mem, e element) {
				m.load(dst, src, e)
				if masked { // both factors, or an infinity would meet a zero
					m.apply(opAnd, dst, dst, mask)
				}
			}
			load(x, mem{m.cursor, j * vectorBytes}, m.element)
			for i, row := range rows {
				load(w, m.in(row, j), stored)
				m.apply(opMulAdd, sums[j&1][i], w, x, sums[j&1][i])
			}
		}
		for i := range rows {
			m.constant(sums[0][i], 0)
			m.constant(sums[1][i], 0)
		}
		m.sweep(rows, 2, func() { step(0, false); step(1, false) })
		m.sweep(rows, 1, func() { step(0, false) })
		m.tail(rows, mask, func() { step(-1, true) })
		for i := range rows {
			m.apply(opAdd, sums[0][i], sums[0][i], sums[1][i])
			m.fold(opAdd, sums[0][i], w)
			m.storeFirst(mem{y, i * m.size}, sums[0][i])
		}
		m.advance(len(rows)*m.size, y)
	})
}

// writeCombine emits y[j] += Σ x[i]·w[i·ld + j].
func writeCombine(u *unit, target string, stored element) {
	m := newMatvecWriter(u, target, "combine", stored, combineRows)
	weights := vecs(0, combineRows)
	const sum, w, mask vec = combineRows, combineRows + 1, combineRows + 2
	x := m.argReg("x")
	m.bands("x", "y", func(rows []reg) {
		step := func(j int, masked bool) {
			m.load(w, m.in(rows[0], j), stored)
			m.apply(opMul, sum, w, weights[0])
			for i := 1; i < len(rows); i++ {
				m.load(w, m.in(rows[i], j), stored)
				m.apply(opMulAdd, sum, w, weights[i], sum)
			}
			if masked {
				m.apply(opAnd, sum, sum, mask)
			}
			y := mem{m.cursor, j * vectorBytes}
			m.load(w, y, m.element)
			m.apply(opAdd, sum, sum, w)
			m.store(y, sum, m.element)
		}
		for i := range rows {
			m.broadcast(weights[i], mem{x, i * m.size})
		}
		m.advance(len(rows)*m.size, x)
		m.sweep(rows, 2, func() { step(0, false); step(1, false) })
		m.sweep(rows, 1, func() { step(0, false) })
		m.tail(rows, mask, func() { step(-1, true) })
	})
}
