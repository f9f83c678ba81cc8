package main

// writeIndirectRow emits c[j] = Σ a[k]·b[offsets[k] + j], or with add adds that to c[j].
// One row of A leaves registers for a long piece of c, which hides the latency of an FMA.
func writeIndirectRow(u *unit, target string, e element) {
	const longPiece = 8 // in vectors
	u.function(target, "indirectRow", "(n int, a, b []T, offsets []int32, c []T, add bool)", e)
	n, b, c := u.argReg("n"), u.argReg("b"), u.argReg("c")
	a, offsets, k, row := u.newReg(), u.newReg(), u.newReg(), u.newReg()
	for _, width := range []int{min(longPiece, u.registers()/2+1), 1} {
		sums, weight, factor := vecs(0, width), vec(width), vec(width+1)
		each := func(do func(sum vec, disp int)) func() {
			return func() {
				for j, sum := range sums {
					do(sum, j*vectorBytes)
				}
			}
		}
		u.loop(n, width*e.lanes(), func() {
			u.arg(k, "add")
			u.branch(k, 1,
				each(func(sum vec, disp int) { u.load(sum, mem{c, disp}, e) }),
				each(func(sum vec, _ int) { u.constant(sum, 0) }))
			u.arg(a, "a")
			u.arg(offsets, "offsets")
			u.argLen(k, "offsets")
			u.loop(k, 1, func() {
				u.loadInt32(row, mem{base: offsets})
				u.addScaled(row, b, row, e.size)
				u.broadcast(weight, mem{base: a})
				for j, sum := range sums {
					u.load(factor, mem{row, j * vectorBytes}, e)
					u.apply(opMulAdd, sum, factor, weight, sum)
				}
				u.advance(e.size, a)
				u.advance(4, offsets)
			})
			for j, sum := range sums {
				u.store(mem{c, j * vectorBytes}, sum, e)
			}
			u.advance(width*vectorBytes, b, c)
		})
	}
	u.ret()
}
