package main

// lapackKernels writes the kernels of package lapack, whose file rotation.go has their contract.
func lapackKernels(u *unit) {
	writeRotate(u, "rotate32", f32)
	writeRotate(u, "rotate64", f64)
}

// writeRotate emits a sweep of rotations over a strip of four vectors. The row that two
// rotations share stays in registers, and waits for one multiply-add between them.
func writeRotate(u *unit, target string, e element) {
	const width = 4
	u.function(target, "rotate", "(strip []T, start, step int, rotations []T, count int)", e)
	row, next, step, rotation, count := u.argReg("strip"), u.argReg("start"), u.argReg("step"), u.argReg("rotations"), u.argReg("count")
	xs, ys, sums, factors := vecs(0, width), vecs(width, width), vecs(2*width, width), vecs(3*width, 3)
	cos, sin, minusSin := factors[0], factors[1], factors[2]
	u.addScaled(row, row, next, e.size)
	for j, x := range xs {
		u.load(x, mem{row, j * vectorBytes}, e)
	}
	u.loop(count, 1, func() {
		u.addScaled(next, row, step, e.size)
		for i, factor := range factors {
			u.broadcast(factor, mem{rotation, i * e.size})
		}
		for j, x := range xs {
			y, sum := ys[j], sums[j]
			u.load(y, mem{next, j * vectorBytes}, e)
			u.apply(opMul, sum, sin, y)
			u.apply(opMul, y, cos, y)
			u.apply(opMulAdd, sum, cos, x, sum)
			u.apply(opMulAdd, x, minusSin, x, y)
			u.store(mem{row, j * vectorBytes}, sum, e)
		}
		u.offset(row, next, 0)
		u.advance(len(factors)*e.size, rotation)
	})
	for j, x := range xs {
		u.store(mem{row, j * vectorBytes}, x, e)
	}
	u.ret()
}
