package main

import "fmt"

// fourierKernels writes the kernels of package fourier, whose file kernels.go has
// their contracts.
func fourierKernels(u *unit) {
	for _, e := range []element{f32, f64} {
		table := simdTable(e)
		writeTranspose(u, table+"loadRows", e)
		writeLoadColumns(u, table+"loadColumns", e)
		writeStoreRows(u, table+"storeRows", e)
		writeStoreColumns(u, table+"storeColumns", e)
		for radix := 2; radix <= 5; radix++ {
			writeButterflies(u, fmt.Sprintf("%sbutterflies[%d]", table, radix), e, radix)
		}
		writeOddButterflies(u, table+"oddButterflies", e)
		writeTwiddle(u, table+"twiddle", e)
		writeModulate(u, table+"modulate", e)
		writeUntangle(u, table+"untangle", e)
		writeUntangleLine(u, table+"untangleLine", e)
	}
}

func writeLoadColumns(plain *unit, target string, e element) {
	u := plain.complexFunction(target, "loadColumns", "(block, src []T, stride, n int)", e)
	block, src, stride, n := u.argReg("block"), u.argReg("src"), u.argReg("stride"), u.argReg("n")
	u.loop(n, 1, func() {
		u.storePair(mem{base: block}, u.loadInterleaved(mem{base: src}))
		u.advance(pointBytes, block)
		u.addScaled(src, src, stride, e.size)
	})
	u.ret()
}

// storeSignature is that of the kernels that empty a block.
const storeSignature = "(dst []T, stride int, block []T, order []int32, scale T)"

// orderedPoints begins a kernel with storeSignature. It returns the number of points,
// and a function that emits the loading and scaling of the next.
func (u *complexUnit) orderedPoints() (count reg, next func() cvec) {
	block, order, at, scale := u.argReg("block"), u.argReg("order"), u.newReg(), u.take()
	count = u.newReg()
	u.argLen(count, "order")
	u.argVec(scale, "scale")
	return count, func() cvec {
		u.locate(at, block, order)
		u.advance(i32.size, order)
		return u.scaled(u.loadPair(mem{base: at}), scale)
	}
}

// locate sets dst to the address of the point whose offset in a block stands at order.
func (u *unit) locate(dst, block, order reg) {
	u.loadInt32(dst, mem{base: order})
	u.addScaled(dst, block, dst, u.size)
}

func writeStoreColumns(plain *unit, target string, e element) {
	u := plain.complexFunction(target, "storeColumns", storeSignature, e)
	dst, stride := u.argReg("dst"), u.argReg("stride")
	count, next := u.orderedPoints()
	u.loop(count, 1, func() {
		u.storeInterleaved(mem{base: dst}, next())
		u.addScaled(dst, dst, stride, e.size)
	})
	u.ret()
}

func writeStoreRows(plain *unit, target string, e element) {
	u := plain.complexFunction(target, "storeRows", storeSignature, e)
	rows, half := u.newRegs(e.lanes()), e.lanes()/2
	u.rowPointers(rows, u.argReg("dst"), u.argReg("stride"), e.size)
	count, next := u.orderedPoints()
	u.loop(count, half/2, func() {
		var parts, spare []vec
		for range half / 2 {
			z := next()
			parts, spare = append(parts, z.re, z.im), append(spare, u.take(), u.take())
		}
		for i, v := range u.transposeHalves(parts, spare) {
			u.storeHalf(mem{base: rows[i]}, v, 0)
			u.storeHalf(mem{base: rows[i+half]}, v, 1)
		}
		u.advance(halfBytes, rows...)
	})
	u.ret()
}

func writeTwiddle(plain *unit, target string, e element) {
	u := plain.complexFunction(target, "twiddle", "(block, byLane, byPoint []T, n int)", e)
	block, byLane, byPoint, n := u.argReg("block"), u.argReg("byLane"), u.argReg("byPoint"), u.argReg("n")
	u.loop(n, 1, func() {
		w := u.product(u.loadPair(mem{base: byLane}), u.broadcastPair(mem{base: byPoint}))
		u.storePair(mem{base: block}, u.product(u.loadPair(mem{base: block}), w))
		u.advance(pointBytes, block, byLane)
		u.advance(2*e.size, byPoint)
	})
	u.ret()
}

func writeModulate(plain *unit, target string, e element) {
	u := plain.complexFunction(target, "modulate", "(dst, block []T, order []int32, factors []T)", e)
	dst, block, order, factors := u.argReg("dst"), u.argReg("block"), u.argReg("order"), u.argReg("factors")
	count, at := u.newReg(), u.newReg()
	u.argLen(count, "order")
	u.loop(count, 1, func() {
		u.locate(at, block, order)
		u.storePair(mem{base: dst}, u.product(u.loadPair(mem{base: at}), u.broadcastPair(mem{base: factors})))
		u.advance(pointBytes, dst)
		u.advance(i32.size, order)
		u.advance(2*e.size, factors)
	})
	u.ret()
}

// untangle is package fourier's function of that name.
func (u *complexUnit) untangle(a, b, w cvec) (low, high cvec) {
	var even, odd cvec
	even.re, odd.re = u.plusMinus(a.re, b.re)
	odd.im, even.im = u.plusMinus(a.im, b.im)
	odd = u.product(odd, w)
	low.re, high.re = u.plusMinus(even.re, odd.re)
	low.im, high.im = u.plusMinus(odd.im, even.im)
	return low, high
}

func writeUntangle(plain *unit, target string, e element) {
	u := plain.complexFunction(target, "untangle", "(block []T, order []int32, twiddles []T, n int)", e)
	block, up, twiddles, n := u.argReg("block"), u.argReg("order"), u.argReg("twiddles"), u.argReg("n")
	down, lowAt, highAt := u.newReg(), u.newReg(), u.newReg()
	u.argLen(down, "order")
	u.addScaled(down, up, down, i32.size)
	u.loop(n, 1, func() {
		u.advance(-i32.size, down)
		u.locate(lowAt, block, up)
		u.locate(highAt, block, down)
		low, high := u.untangle(u.loadPair(mem{base: lowAt}), u.loadPair(mem{base: highAt}), u.broadcastPair(mem{base: twiddles}))
		u.storePair(mem{base: lowAt}, low)
		u.storePair(mem{base: highAt}, high)
		u.advance(i32.size, up)
		u.advance(2*e.size, twiddles)
	})
	u.ret()
}

func writeUntangleLine(plain *unit, target string, e element) {
	u := plain.complexFunction(target, "untangleLine", "(dst, src []T, mirror int, twiddles []T, re, im T, n int)", e)
	dst, src, mirror, twiddles, n := u.argReg("dst"), u.argReg("src"), u.argReg("mirror"), u.argReg("twiddles"), u.argReg("n")
	dstHigh, srcHigh := u.newReg(), u.newReg()
	u.advance(2-2*e.lanes(), mirror) // to the start of the vector that ends there
	u.addScaled(dstHigh, dst, mirror, e.size)
	u.addScaled(srcHigh, src, mirror, e.size)
	u.loop(n, e.lanes(), func() {
		turn := u.takePair()
		u.argVec(turn.re, "re")
		u.argVec(turn.im, "im")
		w := u.product(u.loadPair(mem{base: twiddles}), turn)
		low, high := u.untangle(u.loadInterleaved(mem{base: src}), u.reverse(u.loadInterleaved(mem{base: srcHigh})), w)
		u.storeInterleaved(mem{base: dst}, low)
		u.storeInterleaved(mem{base: dstHigh}, u.reverse(high))
		u.advance(pointBytes, dst, src, twiddles)
		u.advance(-pointBytes, dstHigh, srcHigh)
	})
	u.ret()
}
