package main

// Matrix-vector kernels wait for memory, which serves several streams faster
// than one, so they read a band of rows side by side. A row's last elements are read as a whole vector that overlaps the
// one before, with the repeated lanes masked off.
const (
	dotRows     = 4
	combineRows = 8
)

// The last vecs serve both orientations.
const (
	weightScale vec = numVecs - 1 - iota // what loadFloat8 leaves to be multiplied by
	newLanes                             // the mask for a row's last vector
)

// A matvecWriter holds what both orientations share.
type matvecWriter struct {
	*unit
	stored  element
	w, left reg // the next row, and how many bands are left
	across  reg // that row's place in the vector that has an element for each
	count   reg // elements left in the rows at hand
	cursor  reg // the place in the vector that runs along the rows
	rows    []reg
}

func newMatvecWriter(u *unit, target, name, across string, stored element, height int) *matvecWriter {
	u.function(target, name, "(y []T, w []S, ld int, x []T, singles, bands, jump int)", stored)
	if stored == e4m3 {
		u.constant(weightScale, f32.bits(e4m3Scale))
	}
	return &matvecWriter{
		unit: u, stored: stored, w: u.argReg("w"), across: u.argReg(across),
		left: u.newReg(), count: u.newReg(), cursor: u.newReg(), rows: u.newRegs(height),
	}
}

// bands calls band for each single row, and then for each band of rows.
func (m *matvecWriter) bands(band func(rows []reg)) {
	each := func(times string, rows []reg) {
		m.arg(m.left, times)
		m.loop(m.left, 1, func() {
			m.arg(m.count, "jump")
			m.rowPointers(rows, m.w, m.count, m.stored.size)
			band(rows)
			m.arg(m.count, "ld")
			m.addScaled(m.w, m.w, m.count, m.stored.size)
			m.advance(m.size, m.across)
		})
	}
	each("singles", m.rows[:1])
	each("bands", m.rows)
	m.ret()
}

// eachRow calls visit with the element of m.across that belongs to each row.
func (m *matvecWriter) eachRow(rows []reg, visit func(i int, element mem)) {
	m.arg(m.count, "bands")
	m.offset(m.cursor, m.across, 0)
	for i := range rows {
		visit(i, mem{base: m.cursor})
		m.addScaled(m.cursor, m.cursor, m.count, m.size)
	}
}

// sweep goes along the rows. It calls step with the index of a vector from where the
// registers point, and how many to take from there. It ends with index -1, the vector
// that ends where the rows do, of which only newLanes count.
func (m *matvecWriter) sweep(rows []reg, along string, step func(first, width int)) {
	m.arg(m.cursor, along)
	m.argLen(m.count, along)
	for _, width := range []int{2, 1} {
		m.loop(m.count, width*m.lanes(), func() {
			step(0, width)
			m.advance(width*m.vectorSize(), m.cursor)
			m.advance(m.in(0, width).disp, rows...)
		})
	}
	m.ifAtLeast(m.count, 1, func() {
		m.lastLanes(newLanes, m.count)
		m.addScaled(m.cursor, m.cursor, m.count, m.size)
		for _, row := range rows {
			m.addScaled(row, row, m.count, m.stored.size)
		}
		step(-1, 1)
	})
}

// in returns the address of vector j of a row.
func (m *matvecWriter) in(row reg, j int) mem { return mem{row, j * m.lanes() * m.stored.size} }

// loadWeights widens the vectors of a row from the first on.
func (m *matvecWriter) loadWeights(dsts []vec, row reg, first int) {
	for j, dst := range dsts {
		switch src := m.in(row, first+j); m.stored {
		case e4m3:
			m.loadFloat8(dst, src, e4m3)
			m.apply(opMul, dst, dst, weightScale)
		case e5m2:
			m.loadFloat8(dst, src, e5m2)
		default:
			m.load(dst, src, m.stored)
		}
	}
}

// arithmetic returns the ops that add and multiply the lanes.
func (m *matvecWriter) arithmetic() (add, mul op) {
	if m.isInteger() {
		return opIntAdd, opIntMul
	}
	return opAdd, opMul
}

// addProduct adds w·x to sum. It may overwrite w.
func (m *matvecWriter) addProduct(sum, w, x vec) {
	if m.isInteger() {
		m.apply(opIntMul, w, w, x)
		m.apply(opIntAdd, sum, sum, w)
	} else {
		m.apply(opMulAdd, sum, w, x, sum)
	}
}

// writeDots emits y[i] = Σ w[i·ld + j]·x[j].
func writeDots(u *unit, target string, stored element) {
	m := newMatvecWriter(u, target, "dots", "y", stored, dotRows)
	sums, xs, ws := [][]vec{vecs(0, dotRows), vecs(dotRows, dotRows)}, vecs(2*dotRows, 2), vecs(2*dotRows+2, 2)
	add, _ := m.arithmetic()
	m.bands(func(rows []reg) {
		for i := range rows {
			m.constant(sums[0][i], 0)
			m.constant(sums[1][i], 0)
		}
		m.sweep(rows, "x", func(first, width int) {
			mask := func(v vec) {
				if first < 0 { // both factors, or an infinity would meet a zero
					m.apply(opAnd, v, v, newLanes)
				}
			}
			for j, x := range xs[:width] {
				m.load(x, mem{m.cursor, (first + j) * m.vectorSize()}, m.element)
				mask(x)
			}
			for i, row := range rows {
				m.loadWeights(ws[:width], row, first)
				for j, w := range ws[:width] {
					mask(w)
					m.addProduct(sums[(first+j)&1][i], w, xs[j])
				}
			}
		})
		m.eachRow(rows, func(i int, y mem) {
			m.apply(add, sums[0][i], sums[0][i], sums[1][i])
			m.fold(add, sums[0][i], ws[0])
			m.storeFirst(y, sums[0][i])
		})
	})
}

// writeCombine emits y[j] += Σ x[i]·w[i·ld + j].
func writeCombine(u *unit, target string, stored element) {
	m := newMatvecWriter(u, target, "combine", "x", stored, combineRows)
	xs, sums, ws := vecs(0, combineRows), vecs(combineRows, 2), vecs(combineRows+2, 2)
	add, mul := m.arithmetic()
	m.bands(func(rows []reg) {
		m.eachRow(rows, func(i int, x mem) { m.broadcast(xs[i], x) })
		m.sweep(rows, "y", func(first, width int) {
			for i, row := range rows {
				m.loadWeights(ws[:width], row, first)
				for j, w := range ws[:width] {
					if i == 0 {
						m.apply(mul, sums[j], w, xs[0])
					} else {
						m.addProduct(sums[j], w, xs[i])
					}
				}
			}
			for j, sum := range sums[:width] {
				if first < 0 {
					m.apply(opAnd, sum, sum, newLanes)
				}
				y := mem{m.cursor, (first + j) * m.vectorSize()}
				m.load(ws[j], y, m.element)
				m.apply(add, sum, sum, ws[j])
				m.store(y, sum, m.element)
			}
		})
	})
}
