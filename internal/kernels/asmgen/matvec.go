package main

// Matrix-vector kernels wait for memory, which serves several streams faster
// than one, so they read a band of rows side by side. A row's last elements are read as a whole vector that overlaps the
// one before, with the repeated lanes masked off.
const (
	dotRows     = 4
	combineRows = 8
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

// sweep goes along the rows. It calls step with the index of each vector from
// where the registers point, and last with the vector that ends where the rows do,
// whose new lanes are set in mask.
func (m *matvecWriter) sweep(rows []reg, along string, mask vec, step func(j int, masked bool)) {
	m.arg(m.cursor, along)
	m.argLen(m.count, along)
	for _, width := range []int{2, 1} {
		m.loop(m.count, width*m.lanes(), func() {
			for j := range width {
				step(j, false)
			}
			m.advance(width*vectorBytes, m.cursor)
			m.advance(m.in(0, width).disp, rows...)
		})
	}
	m.ifAtLeast(m.count, 1, func() {
		m.lastLanes(mask, m.count)
		m.addScaled(m.cursor, m.cursor, m.count, m.size)
		for _, row := range rows {
			m.addScaled(row, row, m.count, m.stored.size)
		}
		step(-1, true)
	})
}

// in returns the address of vector j of a row.
func (m *matvecWriter) in(row reg, j int) mem { return mem{row, j * m.lanes() * m.stored.size} }

// writeDots emits y[i] = Σ w[i·ld + j]·x[j].
func writeDots(u *unit, target string, stored element) {
	m := newMatvecWriter(u, target, "dots", "y", stored, dotRows)
	sums := [][]vec{vecs(0, dotRows), vecs(dotRows, dotRows)}
	const x, w, mask vec = 2 * dotRows, 2*dotRows + 1, 2*dotRows + 2
	m.bands(func(rows []reg) {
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
		m.sweep(rows, "x", mask, step)
		m.eachRow(rows, func(i int, y mem) {
			m.apply(opAdd, sums[0][i], sums[0][i], sums[1][i])
			m.fold(opAdd, sums[0][i], w)
			m.storeFirst(y, sums[0][i])
		})
	})
}

// writeCombine emits y[j] += Σ x[i]·w[i·ld + j].
func writeCombine(u *unit, target string, stored element) {
	m := newMatvecWriter(u, target, "combine", "x", stored, combineRows)
	weights := vecs(0, combineRows)
	const sum, w, mask vec = combineRows, combineRows + 1, combineRows + 2
	m.bands(func(rows []reg) {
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
		m.eachRow(rows, func(i int, x mem) { m.broadcast(weights[i], x) })
		m.sweep(rows, "y", mask, step)
	})
}
