package main

// A panelWriter writes the kernel that multiplies a few gathered rows of A by
// panels of B. Its tiles, and how they are stored, are the strip kernel's.
type panelWriter struct {
	stripper
	run, runsLeft reg // walk the table of runs
	pace          reg // bytes from one prefetch of the caller's stream to the next
}

func writePanels(u *unit, target string, e element) {
	u.function(target, "panels", "(m, n, k int, a []T, rows, runs []int, b []T, ldb int, c []T, ldc int, alpha T, add bool, ahead uintptr, pace, skip int)", e)
	p := &panelWriter{stripper: stripper{unit: u, b: u.argReg("b"), c: u.argReg("c"), n: u.argReg("n"), fetch: u.argReg("ahead")}}
	p.rows, p.k, p.rowB, p.run, p.runsLeft, p.pace = u.newRegs(tallRows), u.newReg(), u.newReg(), u.newReg(), u.newReg(), u.newReg()
	u.arg(p.k, "m")
	u.branch(p.k, shortRows+1, func() { p.tiles(tallRows, shortRows+1) }, func() { p.tiles(shortRows, 1) })
	u.ret()
}

// tiles covers the strip with a tile for each panel, given that m is at least least.
func (p *panelWriter) tiles(height, least int) {
	if p.hasNarrowTiles() {
		p.halfTiles(height, least)
		return
	}
	width := p.tileWidth()
	p.loopFrom(p.n, (width-1)*p.lanes()+1, width*p.lanes(), func() {
		p.tile(height, least, width)
		p.advance(p.tileBytes(), p.c)
		p.arg(p.k, "ldb")
		p.addScaled(p.b, p.b, p.k, p.size)
		p.arg(p.k, "skip")
		p.addScaled(p.fetch, p.fetch, p.k, 1)
	})
	p.lastTile(width-1, func(width int) { p.tile(height, least, width) })
}

// halfTiles is tiles, with two to a panel.
func (p *panelWriter) halfTiles(height, least int) {
	p.loopFrom(p.n, 1, p.lanes(), func() {
		p.tile(height, least, 1)
		p.advance(vectorBytes, p.b, p.c)
		p.advance(-p.lanes(), p.n)
		p.ifAtLeast(p.n, 1, func() { p.tile(height, least, 1) })
		p.advance(-vectorBytes, p.b)
		p.advance(vectorBytes, p.c)
		p.arg(p.k, "ldb")
		p.addScaled(p.b, p.b, p.k, p.size)
	})
}

func (p *panelWriter) tile(height, least, width int) {
	sums := p.zeroSums(height, width)
	p.prefetchC(height, width)
	p.offset(p.rowB, p.b, 0)
	p.arg(p.pace, "pace")
	p.arg(p.run, "runs")
	p.argLen(p.runsLeft, "runs")
	p.loop(p.runsLeft, 1, func() {
		p.pointToRun(height)
		p.arg(p.k, "k")
		if height == tallRows && width == p.tileWidth() && !p.isWide() { // nearly all the work, so worth a longer loop
			p.unrolled(sums, 2*unroll)
		}
		p.unrolled(sums, unroll)
		p.loop(p.k, 1, func() { p.steps(sums, 1) })
	})
	p.storeTile(sums, least)
}

// unrolled takes so many steps at a time, and prefetches the caller's stream.
func (p *panelWriter) unrolled(sums [][]vec, count int) {
	p.loop(p.k, count, func() {
		for range count / unroll * p.tileBytes() / cacheLine {
			p.prefetch(mem{base: p.fetch})
			p.prefetchSum(mem{base: p.fetch}, p.pace)
			p.addScaled(p.fetch, p.fetch, p.pace, 2)
		}
		p.steps(sums, count)
	})
}

// pointToRun points each row to its next run.
func (p *panelWriter) pointToRun(height int) {
	const intBytes = 8
	start, table := p.k, p.rows[height-1] // which is the last to be overwritten
	p.loadInt(table, mem{base: p.run})
	p.advance(intBytes, p.run)
	p.arg(start, "a")
	p.addScaled(start, start, table, p.size)
	p.arg(table, "rows")
	for i, row := range p.rows[:height] {
		p.loadInt(row, mem{table, i * intBytes})
		p.addScaled(row, start, row, p.size)
	}
}

// steps adds the products of so many columns of A and rows of a panel.
func (p *panelWriter) steps(sums [][]vec, count int) {
	rowBytes := p.tileBytes()
	factors := p.vecs(p.tileRow(), len(sums[0]))
	for k := range count {
		for j, f := range factors {
			p.load(f, mem{p.rowB, k*rowBytes + j*p.vectorSize()}, p.element)
		}
		for line := 0; line < len(factors)*p.vectorSize(); line += cacheLine {
			p.prefetch(mem{p.rowB, k*rowBytes + line + leadRows*cacheLine})
		}
		for i, row := range sums {
			p.accumulate(row, factors, mem{p.rows[i], k * p.size}, p.tileScalar())
		}
	}
	p.advance(count*rowBytes, p.rowB)
	p.advance(count*p.size, p.rows[:len(sums)]...)
}

// writePackPanels emits the copy that deals each row of a matrix out to whole panels.
// The rows of a block are too short for the processor to foresee, so it prefetches them.
func writePackPanels(u *unit, target string, e element) {
	const leadRows = 8
	u.function(target, "packPanels", "(dst []T, ldd int, src []T, lds, rows, panels int)", e)
	dst, ldd, src, lds, rows := u.argReg("dst"), u.argReg("ldd"), u.argReg("src"), u.argReg("lds"), u.argReg("rows")
	to, from, panels, lead := u.newReg(), u.newReg(), u.newReg(), u.newReg()
	u.times(lead, lds, leadRows*e.size)
	u.loop(rows, 1, func() {
		u.offset(to, dst, 0)
		u.offset(from, src, 0)
		u.arg(panels, "panels")
		u.loop(panels, 1, func() {
			for line := 0; line < u.tileBytes(); line += cacheLine {
				u.prefetchSum(mem{from, line}, lead)
			}
			for j, v := range vecs(0, u.tileWidth()) {
				u.load(v, mem{from, j * u.vectorSize()}, e)
				u.store(mem{to, j * u.vectorSize()}, v, e)
			}
			u.advance(u.tileBytes(), from)
			u.addScaled(to, to, ldd, e.size)
		})
		u.advance(u.tileBytes(), dst)
		u.addScaled(src, src, lds, e.size)
	})
	u.ret()
}
