package main

import "fmt"

// writeByteExtreme emits the minimum or maximum of at least one vector of bytes.
// It leaves the last four candidates in the bytes of its result.
func (t dataType) writeByteExtreme(u *unit, name string, o op) {
	symbol := "fold" + name + t.name
	fmt.Fprintf(&u.installs, "folds8[function{ir.%s, dtype.%s}] = %s\n", name, t.name, symbol)
	u.untyped(symbol, "(a P, n int) uint32", octets)
	a, n, end := u.argReg("a"), u.argReg("n"), u.newReg()
	best, x := vecs(0, 4), vec(4)
	u.addScaled(end, a, n, 1)
	for _, v := range best { // the last vector may overlap the one before
		u.load(v, mem{end, -vectorBytes}, octets)
	}
	for _, copies := range []int{len(best), 1} {
		u.loop(n, copies*vectorBytes, func() {
			for i, v := range best[:copies] {
				u.load(x, mem{a, i * vectorBytes}, octets)
				u.apply(o, v, v, x)
			}
			u.advance(copies*vectorBytes, a)
		})
	}
	for _, v := range best[1:] {
		u.apply(o, best[0], best[0], v)
	}
	spread(u.machine, o, best[0], x, 4)
	u.result(best[0])
	u.ret()
}
