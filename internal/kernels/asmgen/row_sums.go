package main

// writeRowSums emits the sum of each row of a, or of its squares. A row has cols
// elements, a vector or more, of which tail are past its last whole vector.
func writeRowSums(u *unit, table, name string, e element, squares bool) {
	u.function(table+name, name, "(dst, a []T, cols, tail int)", e)
	dst, a, cols, rows, n := u.argReg("dst"), u.argReg("a"), u.argReg("cols"), u.newReg(), u.newReg()
	u.argLen(rows, "dst")
	const sum, x, tailLanes = 0, 1, 2
	u.lastLanes(tailLanes, u.argReg("tail"))
	take := func() {
		if squares {
			u.apply(opMul, x, x, x)
		}
		u.apply(opAdd, sum, sum, x)
	}
	u.loop(rows, 1, func() {
		u.apply(opXor, sum, tailLanes, tailLanes)
		u.offset(n, cols, 0)
		u.loop(n, e.lanes(), func() {
			u.load(x, mem{base: a}, e)
			take()
			u.advance(vectorBytes, a)
		})
		u.ifAtLeast(n, 1, func() {
			u.addScaled(a, a, n, e.size)
			u.load(x, mem{a, -vectorBytes}, e)
			u.apply(opAnd, x, x, tailLanes)
			take()
		})
		u.fold(opAdd, sum, x)
		u.storeFirst(mem{base: dst}, sum)
		u.advance(e.size, dst)
	})
	u.ret()
}
