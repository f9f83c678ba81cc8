package main

// The transforms of Winograd's F(2×2, 3×3), a vector of channels at a time.
// Package gemm's winograd.go has their contracts.

// A cursor walks through equally spaced vectors.
type cursor struct {
	*unit
	at, stride reg
}

func (c cursor) next() { c.addScaled(c.at, c.at, c.stride, c.size) }

func (c cursor) read(dsts ...vec) {
	for _, dst := range dsts {
		c.load(dst, mem{base: c.at}, c.element)
		c.next()
	}
}

// write stores the result of an op, which it leaves in spare.
func (c cursor) write(o op, spare, a, b vec) {
	c.apply(o, spare, a, b)
	c.store(mem{base: c.at}, spare, c.element)
	c.next()
}

// inputTerms are the rows of Bᵀ, each of which combines two of four inputs.
var inputTerms = [4]struct {
	op   op
	a, b int
}{{opSub, 0, 2}, {opAdd, 1, 2}, {opSub, 2, 1}, {opSub, 1, 3}}

func writeWinogradInput(u *unit, target string, e element) {
	u.function(target, "winogradInput", "(v []T, ldv int, x []T, down, across, n int)", e)
	v, x, n := u.argReg("v"), u.argReg("x"), u.argReg("n")
	src, dst := cursor{u, u.newReg(), u.argReg("across")}, cursor{u, u.newReg(), u.argReg("ldv")}
	rows := u.newRegs(4)
	u.rowPointers(rows, x, u.argReg("down"), e.size)
	a, b := vecs(0, 4), vecs(4, 4)
	u.loop(n, e.lanes(), func() {
		u.offset(dst.at, v, 0)
		for _, row := range inputTerms {
			u.offset(src.at, rows[row.a], 0)
			src.read(a...)
			u.offset(src.at, rows[row.b], 0)
			src.read(b...)
			for j := range a {
				u.apply(row.op, a[j], a[j], b[j])
			}
			for j, column := range inputTerms {
				dst.write(column.op, b[j], a[column.a], a[column.b])
			}
		}
		u.advance(vectorBytes, v)
		u.advance(vectorBytes, rows...)
	})
	u.ret()
}

func writeWinogradOutput(u *unit, target string, e element) {
	u.function(target, "winogradOutput", "(y []T, down, across int, m []T, ldm, n int)", e)
	y, m, n := u.argReg("y"), u.argReg("m"), u.argReg("n")
	src, dst := cursor{u, u.newReg(), u.argReg("ldm")}, cursor{u, u.newReg(), u.argReg("down")}
	columns := u.newRegs(2)
	u.rowPointers(columns, y, u.argReg("across"), e.size)
	left, right, row := vecs(0, 4), vecs(4, 4), vecs(8, 4)
	u.loop(n, e.lanes(), func() {
		u.offset(src.at, m, 0)
		for i := range left {
			src.read(row...)
			u.apply(opAdd, left[i], row[0], row[1])
			u.apply(opAdd, left[i], left[i], row[2])
			u.apply(opSub, right[i], row[1], row[2])
			u.apply(opSub, right[i], right[i], row[3])
		}
		for j, column := range [][]vec{left, right} {
			u.offset(dst.at, columns[j], 0)
			u.apply(opAdd, row[0], column[0], column[1])
			dst.write(opAdd, row[0], row[0], column[2])
			u.apply(opSub, row[1], column[1], column[2])
			dst.write(opSub, row[1], row[1], column[3])
		}
		u.advance(vectorBytes, m)
		u.advance(vectorBytes, columns...)
	})
	u.ret()
}
