package main

import (
	"math"
	"slices"
)

// searchBlock is how many vectors the kernels of this file take in one step.
const searchBlock = 4

// writeQuickExtreme emits the maximum or minimum of at least one vector, at one
// instruction for each where the exact ops take up to five. A sum beside it notices
// NaN. The result is NaN if that sum is in some lane, and a zero may have either sign.
func writeQuickExtreme(u *unit, target, name string, e element, quick, exact op, identity float64) {
	u.function(target, name, "(a []T) T", e)
	a, n := u.argReg("a"), u.newReg()
	u.argLen(n, "a")
	best, sums, x := vecs(0, searchBlock), vecs(searchBlock, searchBlock), vecs(2*searchBlock, searchBlock)
	for i := range best {
		u.constant(best[i], e.bits(identity))
		u.constant(sums[i], 0)
	}
	take := func(i, disp int) {
		u.load(x[i], mem{a, disp}, e)
		u.apply(quick, best[i], best[i], x[i])
		u.apply(opAdd, sums[i], sums[i], x[i])
	}
	for _, copies := range []int{searchBlock, 1} {
		u.loop(n, copies*e.lanes(), func() {
			for i := range copies {
				take(i, i*vectorBytes)
			}
			u.advance(copies*vectorBytes, a)
		})
	}
	u.addScaled(a, a, n, e.size)
	take(1, -vectorBytes) // the last vector overlaps the one before
	for i := 1; i < searchBlock; i++ {
		u.apply(quick, best[0], best[0], best[i])
		u.apply(opAdd, sums[0], sums[0], sums[i])
	}
	u.apply(opEqual, x[0], sums[0], sums[0])
	u.apply(opSelect, best[0], x[0], best[0], sums[0])
	u.fold(exact, best[0], x[0])
	u.result(best[0])
	u.ret()
}

// writeSearch emits the search of whole blocks for the bits of s, less the sign bit.
// Given how many blocks there are, it returns how many remain from the first that has them.
func writeSearch(u *unit, target string, e element) {
	u.function(target, "search", "(a []T, s, blocks T) T", e)
	a, n := u.argReg("a"), u.newReg()
	u.argLen(n, "a")
	const wanted, remaining, found, zero, one = searchBlock, searchBlock + 1, searchBlock + 2, searchBlock + 3, searchBlock + 4
	u.argVec(wanted, "s")
	u.argVec(remaining, "blocks")
	u.constant(found, 0)
	u.constant(zero, 0)
	u.constant(one, e.bits(1))
	u.loop(n, searchBlock*e.lanes(), func() {
		for i, x := range vecs(0, searchBlock) {
			u.load(x, mem{a, i * vectorBytes}, e)
			u.apply(opXor, x, x, wanted)
			u.apply(opEqual, x, x, zero)
			if i > 0 {
				u.apply(opOr, 0, 0, x)
			}
		}
		u.apply(opAnd, 0, 0, remaining)
		u.apply(opAtLeast, found, found, 0)
		u.apply(opSub, remaining, remaining, one)
		u.advance(searchBlock*vectorBytes, a)
	})
	u.fold(opAtLeast, found, 0)
	u.result(found)
	u.ret()
}

// spread combines all the groups of 4 or 8 bytes in v, and leaves the result in each.
func spread(m machine, o op, v, spare vec, bytes int) {
	for _, swap := range slices.Backward(swaps[bytes/8 : log2(m.vectorSize()/4)]) {
		m.apply(swap, spare, v)
		m.apply(o, v, v, spare)
	}
}

// An ordering is the ops that find one extreme of one type.
type ordering struct {
	name              string
	best, less, equal op
	largest, floats   bool
}

// writeLocate emits the search for the first block that holds the extreme of at least
// one block. The last block may overlap the one before. Given how many there are, the
// kernel returns how many remain from that one, or 0 if the elements' sum is NaN.
func writeLocate(u *unit, table string, e element, o ordering) {
	u.function(table+o.name, o.name, "(a []T, blocks T) T", e)
	a, n := u.argReg("a"), u.newReg()
	u.argLen(n, "a")
	x, sums := vecs(0, searchBlock), vecs(searchBlock, searchBlock)
	const best, found, remaining, one = 2 * searchBlock, 2*searchBlock + 1, 2*searchBlock + 2, 2*searchBlock + 3
	u.load(best, mem{base: a}, e)
	u.argVec(found, "blocks")
	u.argVec(remaining, "blocks")
	u.constant(one, e.bits(1))
	for _, sum := range sums {
		u.constant(sum, 0)
	}
	take := func(disp int) {
		for i := range x {
			if u.load(x[i], mem{a, disp + i*vectorBytes}, e); o.floats {
				u.apply(opAdd, sums[i], sums[i], x[i])
			}
			if i > 0 {
				u.apply(o.best, x[0], x[0], x[i])
			}
		}
		u.apply(o.less, x[1], either(o.largest, best, x[0]), either(o.largest, x[0], best))
		u.apply(opSelect, found, x[1], remaining, found)
		u.apply(o.best, best, best, x[0])
		u.apply(opSub, remaining, remaining, one)
	}
	u.loop(n, searchBlock*e.lanes(), func() {
		take(0)
		u.advance(searchBlock*vectorBytes, a)
	})
	u.ifAtLeast(n, 1, func() {
		u.addScaled(a, a, n, e.size)
		take(-searchBlock * vectorBytes)
	})
	u.apply(opOr, x[0], best, best)
	spread(u.machine, o.best, x[0], x[1], e.size)
	u.apply(o.equal, x[0], x[0], best)
	u.apply(opAnd, found, found, x[0])
	for _, sum := range sums[1:] {
		u.apply(opAdd, sums[0], sums[0], sum)
	}
	spread(u.machine, opAdd, sums[0], x[1], e.size)
	u.apply(opEqual, x[0], sums[0], sums[0])
	u.apply(opAnd, found, found, x[0])
	u.fold(opAtLeast, found, x[0])
	u.result(found)
	u.ret()
}

// writeSearches emits the kernels of this file into a table.
func writeSearches(u *unit, table string, e element) {
	writeQuickExtreme(u, table+"quickMax", "quickMax", e, opAtLeast, opMax, math.Inf(-1))
	writeQuickExtreme(u, table+"quickMin", "quickMin", e, opAtMost, opMin, math.Inf(1))
	writeSearch(u, table+"search", e)
	writeLocate(u, table, e, ordering{name: "locateMax", best: opAtLeast, less: opLess, equal: opEqual, largest: true, floats: true})
	writeLocate(u, table, e, ordering{name: "locateMin", best: opAtMost, less: opLess, equal: opEqual, floats: true})
	if e == f32 {
		writeLocate(u, table, e, ordering{name: "locateIntMax", best: opIntMax, less: opIntLess, equal: opIntEqual, largest: true})
		writeLocate(u, table, e, ordering{name: "locateIntMin", best: opIntMin, less: opIntLess, equal: opIntEqual})
	}
}
