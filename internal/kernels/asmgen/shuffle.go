package main

const halfBytes = vectorBytes / 2

// rowPointers points each register to a row, the first of which is at start.
func (u *unit) rowPointers(rows []reg, start, stride reg, size int) {
	u.offset(rows[0], start, 0)
	for i := 1; i < len(rows); i++ {
		u.addScaled(rows[i], rows[i-1], stride, size)
	}
}

// writeTranspose emits the transposition of a band of as many rows as a vector
// has lanes. The columns are a multiple of half that. Rows i and i + lanes/2
// share a vector, so no lane has to cross from one half to the other.
func writeTranspose(u *unit, target string, e element) {
	u.function(target, "transpose", "(dst []T, dstStride int, src []T, srcStride, cols int)", e)
	dst, dstStride, cols := u.argReg("dst"), u.argReg("dstStride"), u.argReg("cols")
	rows, half := u.newRegs(e.lanes()), e.lanes()/2
	u.rowPointers(rows, u.argReg("src"), u.argReg("srcStride"), e.size)
	v, t := vecs(0, half), vecs(vec(half), half)
	u.loop(cols, half, func() {
		for i := range half {
			u.loadHalves(v[i], mem{base: rows[i]}, mem{base: rows[i+half]})
		}
		for _, column := range u.transposeHalves(v, t) {
			u.store(mem{base: dst}, column, e)
			u.addScaled(dst, dst, dstStride, e.size)
		}
		u.advance(halfBytes, rows...)
	})
	u.ret()
}

// writeEvens emits dst[i] = src[2i], for whole vectors of dst.
func writeEvens(u *unit, target string, e element) {
	u.function(target, "evens", "(dst, src []T)", e)
	dst, src, count := u.argReg("dst"), u.argReg("src"), u.newReg()
	u.argLen(count, "dst")
	u.loop(count, e.lanes(), func() {
		u.loadHalves(0, mem{src, 0}, mem{src, 2 * halfBytes})
		u.loadHalves(1, mem{src, halfBytes}, mem{src, 3 * halfBytes})
		u.apply(opEvens, 0, 0, 1)
		u.store(mem{base: dst}, 0, e)
		u.advance(vectorBytes, dst)
		u.advance(2*vectorBytes, src)
	})
	u.ret()
}

// copyBand is how many rows writeCopyRows copies side by side.
const copyBand = 8

// writeCopyRows emits the copy of copyBand rows, each at least one vector long.
// It goes down the band a cache line at a time.
func writeCopyRows(u *unit, target string, e element) {
	u.function(target, "copyRows", "(dst []T, dstStride int, src []T, srcStride, cols int)", e)
	dst, dstStride, src, srcStride := u.argReg("dst"), u.argReg("dstStride"), u.argReg("src"), u.argReg("srcStride")
	cols, to, from := u.argReg("cols"), u.newReg(), u.newReg()
	column := func(first, width int) {
		u.offset(to, dst, first*vectorBytes)
		u.offset(from, src, first*vectorBytes)
		for range copyBand {
			for j, v := range vecs(0, width) {
				u.load(v, mem{from, j * vectorBytes}, e)
				u.store(mem{to, j * vectorBytes}, v, e)
			}
			u.addScaled(to, to, dstStride, e.size)
			u.addScaled(from, from, srcStride, e.size)
		}
	}
	for _, width := range []int{2, 1} {
		u.loop(cols, width*e.lanes(), func() {
			column(0, width)
			u.advance(width*vectorBytes, dst, src)
		})
	}
	u.ifAtLeast(cols, 1, func() { // the last vector overlaps the one before
		u.addScaled(dst, dst, cols, e.size)
		u.addScaled(src, src, cols, e.size)
		column(-1, 1)
	})
	u.ret()
}
