package main

import "fmt"

// writeThinTransposes emits the transpositions of matrices that have a side of no
// more than half a vector's lanes, with the loop along the other side.
func writeThinTransposes(u *unit, table string, e element) {
	for side := 2; side <= e.lanes()/2; side++ {
		writeSplit(u, fmt.Sprintf("%ssplit[%d]", table, side), e, side)
		writeJoin(u, fmt.Sprintf("%sjoin[%d]", table, side), e, side)
	}
}

// transposeHalves takes as many vectors as half of one has lanes, and transposes
// the square that their low halves form, and that of their high halves. It
// overwrites both v and spare, and returns the one that holds the result.
func (u *unit) transposeHalves(v, spare []vec) []vec {
	for i := 0; i < len(v); i += 2 {
		u.apply(opZipLow, spare[i], v[i], v[i+1])
		u.apply(opZipHigh, spare[i+1], v[i], v[i+1])
	}
	if len(v) == 2 {
		return spare
	}
	for i := range 2 {
		u.apply(opZipLow64, v[2*i], spare[i], spare[i+2])
		u.apply(opZipHigh64, v[2*i+1], spare[i], spare[i+2])
	}
	return v
}

// writeSplit emits the transposition of so many columns, whose length n is a
// multiple of the lanes. It reads half a vector of each row even if that is more.
func writeSplit(u *unit, target string, e element, cols int) {
	u.function(target, fmt.Sprint("split", cols), "(dst []T, dstStride int, src []T, srcStride, n int)", e)
	columns, half := u.newRegs(cols), e.lanes()/2
	u.rowPointers(columns, u.argReg("dst"), u.argReg("dstStride"), e.size)
	src, stride, n := u.argReg("src"), u.argReg("srcStride"), u.argReg("n")
	gap, low, high := u.newReg(), u.newReg(), u.newReg()
	u.times(stride, stride, e.size)
	u.times(gap, stride, half)
	v := vecs(0, half)
	u.loop(n, e.lanes(), func() {
		u.offset(low, src, 0)
		for i := range v {
			if i > 0 {
				u.addScaled(low, low, stride, 1)
			}
			u.addScaled(high, low, gap, 1)
			u.loadHalves(v[i], mem{base: low}, mem{base: high})
		}
		for i, column := range u.transposeHalves(v, vecs(vec(half), half))[:cols] {
			u.store(mem{base: columns[i]}, column, e)
		}
		u.addScaled(src, src, gap, 2)
		u.advance(vectorBytes, columns...)
	})
	u.ret()
}

// writeJoin emits the transposition of so many rows, whose length n is a multiple
// of the lanes. It writes half a vector to each row of dst in turn, even if that is more.
func writeJoin(u *unit, target string, e element, rows int) {
	u.function(target, fmt.Sprint("join", rows), "(dst []T, dstStride int, src []T, srcStride, n int)", e)
	sources, half := u.newRegs(rows), e.lanes()/2
	u.rowPointers(sources, u.argReg("src"), u.argReg("srcStride"), e.size)
	dst, stride, n := u.argReg("dst"), u.argReg("dstStride"), u.argReg("n")
	u.times(stride, stride, e.size)
	v := vecs(0, half)
	u.loop(n, e.lanes(), func() {
		for i, source := range sources {
			u.load(v[i], mem{base: source}, e)
		}
		columns := u.transposeHalves(v, vecs(vec(half), half))
		for part := range 2 {
			for _, column := range columns {
				u.storeHalf(mem{base: dst}, column, part)
				u.addScaled(dst, dst, stride, 1)
			}
		}
		u.advance(vectorBytes, sources...)
	})
	u.ret()
}
