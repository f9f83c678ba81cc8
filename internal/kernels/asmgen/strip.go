package main

// A tile is up to 6 rows by 2 vectors: its 12 sums, a row of B and a scalar of
// A take all 15 vecs. With AVX-512 it is 6 by 4, and takes 29. A tile of 4 rows still has enough sums to hide the latency
// of an FMA, so none is lower: spare rows repeat the last, and are not stored.
const (
	tallRows  = 6
	shortRows = 4
	unroll    = 4 // steps of K in a pass of the inner loop

	// leadRows is how far ahead B is prefetched: far enough to cover a trip to L3,
	// and near enough that few prefetches fall past the end of a block.
	leadRows = 16
)

const cacheLine = 64

// tileWidth returns how many vectors a row of a whole tile, or of a panel, has.
func (u *unit) tileWidth() int { return either(u.isWide(), 4, 2) }

func (u *unit) tileBytes() int { return u.tileWidth() * u.vectorSize() }

// The vecs that are not sums: a row of B, and a scalar of A.
func (u *unit) tileRow() vec    { return vec(tallRows * u.tileWidth()) }
func (u *unit) tileScalar() vec { return u.tileRow() + vec(u.tileWidth()) }

// A partLoader is a machine that can keep a count of lanes, and load just so many at
// little cost. Its vectors are wider than the padding of B's rows, so it has to.
type partLoader interface {
	setPart(count reg)
	loadSetPart(dst vec, src mem)
}

// A stripper writes the kernel that multiplies a few rows of A by a block of B,
// one tile after another from left to right.
type stripper struct {
	*unit
	indirect bool // rows of B are found through a table

	b, c, n reg // the first column not yet done, and how many are left
	ahead   reg // a row of A's next strip; each tile fetches one into the cache

	rows         []reg // of A
	k, rowB, ldb reg   // ldb is in bytes, or with indirect walks the table
	fetch        reg   // walks that row of the next strip
	lead         reg   // bytes from a row of B to the one that is prefetched
}

func writeStrip(u *unit, target string, e element, indirect bool) {
	name, ldb := "strip", "ldb int"
	if indirect {
		name, ldb = "indirect", "offsets []int32"
	}
	u.function(target, name, "(m, n, k int, a []T, lda int, b []T, "+ldb+", c []T, ldc int, alpha T, add bool)", e)
	s := &stripper{unit: u, indirect: indirect, b: u.argReg("b"), c: u.argReg("c"), n: u.argReg("n"), ahead: u.argReg("a")}
	s.rows, s.k, s.rowB, s.ldb, s.fetch = u.newRegs(tallRows), u.newReg(), u.newReg(), u.newReg(), u.newReg()
	s.lead = u.newReg()
	u.arg(s.k, "lda")
	for range tallRows {
		u.addScaled(s.ahead, s.ahead, s.k, e.size)
	}
	u.arg(s.k, "m")
	u.branch(s.k, shortRows+1, func() { s.tiles(tallRows, shortRows+1) }, func() { s.tiles(shortRows, 1) })
	u.ret()
}

// tiles covers the strip with tiles of a height, given that m is at least least.
func (s *stripper) tiles(height, least int) {
	width := either(s.hasNarrowTiles(), 1, s.tileWidth())
	// The loop takes a tile if its last vector has a column, and leaves a narrower one
	// for the end. A partLoader's loop takes only whole tiles, so any width may be left.
	loopCols, widestLeft := (width-1)*s.lanes()+1, width-1
	parts, loadsParts := s.machine.(partLoader)
	if loadsParts {
		loopCols, widestLeft = width*s.lanes(), width
	}
	s.loopFrom(s.n, loopCols, width*s.lanes(), func() {
		s.tile(height, least, width, nil)
		s.advance(width*s.vectorSize(), s.b, s.c)
	})
	s.lastTile(widestLeft, func(width int) { s.tile(height, least, width, parts) })
}

// lastTile emits the narrowest tile that covers what is left, which is at most so many vectors.
func (s *stripper) lastTile(widest int, tile func(width int)) {
	if widest > 0 {
		s.branch(s.n, (widest-1)*s.lanes()+1, func() { tile(widest) }, func() { s.lastTile(widest-1, tile) })
	}
}

// hasNarrowTiles reports whether the machine has registers for only one vector of each row.
func (s *stripper) hasNarrowTiles() bool { return s.registers() < numVecs }

// tile emits one tile. If parts is not nil, it reads no further than B's last column.
func (s *stripper) tile(height, least, width int, parts partLoader) {
	sums := s.zeroSums(height, width)
	if parts != nil {
		s.offset(s.k, s.n, -(width-1)*s.lanes())
		parts.setPart(s.k)
	}
	s.prefetchC(height, width)
	s.pointToOperands(height, least)
	s.arg(s.k, "k")
	s.loop(s.k, unroll, func() {
		s.prefetch(mem{base: s.fetch})
		s.steps(sums, unroll, parts)
		s.advance(unroll*s.size, s.fetch)
	})
	s.loop(s.k, 1, func() { s.steps(sums, 1, parts) })
	s.storeTile(sums, least)
}

func (s *stripper) zeroSums(height, width int) [][]vec {
	sums := make([][]vec, height)
	for i := range sums {
		sums[i] = s.vecs(vec(i*width), width)
		for _, sum := range sums[i] {
			s.constant(sum, 0)
		}
	}
	return sums
}

func (s *stripper) storeTile(sums [][]vec, least int) {
	stores := func(partial bool) func() {
		return func() {
			s.arg(s.k, "add")
			s.branch(s.k, 1, func() { s.storeRows(sums, least, partial, true) }, func() { s.storeRows(sums, least, partial, false) })
		}
	}
	s.argVec(s.tileScalar(), "alpha")
	s.branch(s.n, len(sums[0])*s.lanes(), stores(false), stores(true))
}

func (s *stripper) prefetchC(height, width int) {
	row, ldc := s.rowB, s.k
	s.arg(ldc, "ldc")
	s.offset(row, s.c, 0)
	for range height {
		for end := width * s.vectorSize(); end > 0; end -= cacheLine {
			s.prefetch(mem{row, end - 1}) // the start, if on another line, came with the last tile
		}
		s.addScaled(row, row, ldc, s.size)
	}
}

func (s *stripper) pointToOperands(height, least int) {
	lda, m := s.ldb, s.k
	s.arg(s.rows[0], "a")
	s.arg(lda, "lda")
	s.arg(m, "m")
	for i := 1; i < height; i++ {
		next := func() { s.addScaled(s.rows[i], s.rows[i-1], lda, s.size) }
		if i < least {
			next()
		} else {
			s.offset(s.rows[i], s.rows[i-1], 0)
			s.ifAtLeast(m, i+1, next)
		}
	}
	s.offset(s.fetch, s.ahead, 0)
	s.addScaled(s.ahead, s.ahead, lda, s.size)
	if s.indirect {
		s.arg(s.ldb, "offsets")
	} else {
		s.arg(s.ldb, "ldb")
		s.times(s.ldb, s.ldb, s.size)
		s.times(s.lead, s.ldb, leadRows)
		s.offset(s.rowB, s.b, 0)
	}
}

// steps adds the products of so many columns of A and rows of B.
func (s *stripper) steps(sums [][]vec, count int, parts partLoader) {
	factors := s.vecs(s.tileRow(), len(sums[0]))
	for k := range count {
		if s.indirect {
			s.loadInt32(s.rowB, mem{s.ldb, 4 * k})
			s.addScaled(s.rowB, s.b, s.rowB, s.size)
		}
		for j, f := range factors {
			if at := (mem{s.rowB, j * s.vectorSize()}); parts != nil && j == len(factors)-1 {
				parts.loadSetPart(f, at)
			} else {
				s.load(f, at, s.element)
			}
		}
		if !s.indirect {
			for line := 0; line < len(factors)*s.vectorSize(); line += cacheLine {
				s.prefetchSum(mem{s.rowB, line}, s.lead)
			}
			s.addScaled(s.rowB, s.rowB, s.ldb, 1)
		}
		for i, row := range sums {
			s.accumulate(row, factors, mem{s.rows[i], k * s.size}, s.tileScalar())
		}
	}
	s.advance(count*s.size, s.rows[:len(sums)]...)
	if s.indirect {
		s.advance(4*count, s.ldb)
	}
}

// storeRows writes the first m rows of sums to C. If partial, the last vector of
// each has fewer lanes. All loads come first: rows are often a multiple of 4 KiB
// apart, and a load from one would then wait for the store to another.
func (s *stripper) storeRows(sums [][]vec, least int, partial, add bool) {
	row, ldc, m, lanes := s.rows[0], s.rows[1], s.rows[2], s.rows[3]
	last := len(sums[0]) - 1
	s.arg(ldc, "ldc")
	s.arg(m, "m")
	if partial {
		s.offset(lanes, s.n, -last*s.lanes())
	}
	each := func(visit func(sum vec, at mem, isPart bool)) {
		done := s.newLabel("visited")
		s.offset(row, s.c, 0)
		for i := range sums {
			if i >= least {
				s.jumpIfBelow(m, i+1, done)
			}
			if i > 0 {
				s.addScaled(row, row, ldc, s.size)
			}
			for j, sum := range sums[i] {
				visit(sum, mem{row, j * s.vectorSize()}, partial && j == last)
			}
		}
		s.mark(done)
	}
	scale := func(sum vec, at mem, isPart bool) {
		if add && isPart {
			s.loadPart(s.tileRow(), at, lanes)
		} else if add {
			s.load(s.tileRow(), at, s.element)
		}
		s.scale(sum, add)
	}
	if add {
		each(scale)
	}
	each(func(sum vec, at mem, isPart bool) {
		if !add {
			scale(sum, at, isPart)
		}
		if isPart {
			s.storePart(at, sum, lanes)
		} else {
			s.store(at, sum, s.element)
		}
	})
}

// scale multiplies sum by alpha, and with add, adds tileRow.
func (s *stripper) scale(sum vec, add bool) {
	switch {
	case s.isInteger():
		s.apply(opIntMul, sum, sum, s.tileScalar())
		if add {
			s.apply(opIntAdd, sum, sum, s.tileRow())
		}
	case add:
		s.apply(opMulAdd, sum, sum, s.tileScalar(), s.tileRow())
	default:
		s.apply(opMul, sum, sum, s.tileScalar())
	}
}
