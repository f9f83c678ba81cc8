package main

import "fmt"

// pointBytes is the size of one point of a block: a vector of real parts, and one of
// imaginary parts.
const pointBytes = 2 * vectorBytes

// rootsOfUnity has e^(2πik/r) for the odd radices. Package math would round some of them
// wrongly, and their errors add up over the stages.
var rootsOfUnity = map[int][]complex128{
	3: {1, -0.5 + 0.86602540378443864676i, -0.5 - 0.86602540378443864676i},
	5: {
		1, 0.30901699437494742410 + 0.95105651629515357212i, -0.80901699437494742410 + 0.58778525229247312917i,
		-0.80901699437494742410 - 0.58778525229247312917i, 0.30901699437494742410 - 0.95105651629515357212i,
	},
}

// writeButterflies emits a stage of a small radix. The last stage of a transform, whose
// span is 1, has a loop of its own with no twiddle factors.
func writeButterflies(plain *unit, target string, e element, radix int) {
	u := plain.complexFunction(target, fmt.Sprint("butterflies", radix), "(block []T, groups, span int, twiddles []T)", e)
	block, groups, span := u.argReg("block"), u.argReg("groups"), u.argReg("span")
	rows, stride, count, twiddles := u.newRegs(radix), u.newReg(), u.newReg(), u.newReg()
	u.branch(span, 2, func() {
		u.times(stride, span, pointBytes)
		u.loop(groups, 1, func() {
			u.rowPointers(rows, block, stride, 1)
			u.arg(twiddles, "twiddles")
			u.offset(count, span, 0)
			u.loop(count, 1, func() {
				u.butterfly(radix, func(q int) mem { return mem{base: rows[q]} }, func(q int, z cvec) cvec {
					return u.product(z, u.broadcastPair(mem{twiddles, 2 * (q - 1) * e.size}))
				})
				u.advance(pointBytes, rows...)
				u.advance(2*(radix-1)*e.size, twiddles)
			})
			u.offset(block, rows[radix-1], 0)
		})
	}, func() {
		u.loop(groups, 1, func() {
			u.butterfly(radix, func(q int) mem { return mem{block, q * pointBytes} }, func(_ int, z cvec) cvec { return z })
			u.advance(radix*pointBytes, block)
		})
	})
	u.ret()
}

// butterfly transforms so many points in place, and passes each result but the first
// through twiddle.
func (u *complexUnit) butterfly(radix int, point func(q int) mem, twiddle func(q int, z cvec) cvec) {
	put := func(q int, z cvec) {
		if q > 0 {
			z = twiddle(q, z)
		}
		u.storePair(point(q), z)
	}
	fold := func(a, b int) (sum, difference cvec) {
		return u.sumAndDifference(u.loadPair(point(a)), u.loadPair(point(b)))
	}
	switch radix {
	case 2:
		sum, difference := fold(0, 1)
		put(0, sum)
		put(1, difference)
	case 4:
		evenSum, evenDifference := fold(0, 2)
		oddSum, oddDifference := fold(1, 3)
		first, third := u.sumAndDifference(evenSum, oddSum)
		put(0, first)
		put(2, third)
		second, fourth := u.quarterTurns(evenDifference, oddDifference)
		put(1, second)
		put(3, fourth)
	default:
		sums, differences := make([]cvec, radix/2), make([]cvec, radix/2)
		for q := range sums {
			sums[q], differences[q] = fold(q+1, radix-q-1)
		}
		for k := 1; k <= radix/2; k++ {
			even, odd := u.loadPair(point(0)), u.zeroPair()
			for q := range sums {
				root := rootsOfUnity[radix][k*(q+1)%radix]
				u.addMultiple(even, sums[q], real(root))
				u.addMultiple(odd, differences[q], imag(root))
			}
			low, high := u.quarterTurns(even, odd)
			put(k, low)
			put(radix-k, high)
		}
		total := u.loadPair(point(0))
		for q, sum := range sums {
			u.apply(opAdd, total.re, total.re, sum.re)
			u.apply(opAdd, total.im, total.im, sum.im)
			u.free(sum.re, sum.im, differences[q].re, differences[q].im)
		}
		put(0, total)
	}
}

// addMultiple adds to sum a constant times z, which it keeps.
func (u *complexUnit) addMultiple(sum, z cvec, factor float64) {
	c := u.take()
	u.constant(c, u.bits(factor))
	u.apply(opMulAdd, sum.re, z.re, c, sum.re)
	u.apply(opMulAdd, sum.im, z.im, c, sum.im)
	u.free(c)
}

// writeOddButterflies emits a stage of any odd radix, with loops where writeButterflies unrolls.
func writeOddButterflies(plain *unit, target string, e element) {
	u := plain.complexFunction(target, "oddButterflies", "(block []T, groups, span int, twiddles []T, half int, roots, folded []T)", e)
	block, groups, count, k, q := u.argReg("block"), u.argReg("groups"), u.argReg("span"), u.argReg("half"), u.newReg()

	// A machine neither negates nor multiplies, so loops find −stride and radix·stride.
	stride, back, length := u.newReg(), u.newReg(), u.newReg()
	u.times(stride, count, pointBytes)
	u.offset(back, stride, 0)
	u.loop(count, 1, func() { u.advance(-2*pointBytes, back) })
	u.offset(length, stride, 0)
	u.loop(k, 1, func() { u.addScaled(length, length, stride, 2) })

	low, high, twiddles, roots, folded := u.newReg(), u.newReg(), u.newReg(), u.newReg(), u.newReg()
	twiddled := func(z cvec) cvec {
		z = u.product(z, u.broadcastPair(mem{base: twiddles}))
		u.advance(2*e.size, twiddles)
		return z
	}
	// eachPair runs body with low and high at the points k and radix − k, for each k.
	eachPair := func(body func()) {
		u.offset(low, block, 0)
		u.addScaled(high, block, length, 1)
		u.arg(k, "half")
		u.loop(k, 1, func() {
			u.addScaled(low, low, stride, 1)
			u.addScaled(high, high, back, 1)
			body()
		})
	}
	u.loop(groups, 1, func() {
		u.arg(twiddles, "twiddles")
		u.arg(count, "span")
		u.loop(count, 1, func() {
			total := u.loadPair(mem{base: block})
			u.arg(folded, "folded")
			eachPair(func() {
				sum, difference := u.sumAndDifference(u.loadPair(mem{base: low}), u.loadPair(mem{base: high}))
				u.apply(opAdd, total.re, total.re, sum.re)
				u.apply(opAdd, total.im, total.im, sum.im)
				u.storePair(mem{base: folded}, sum)
				u.storePair(mem{folded, pointBytes}, difference)
				u.advance(2*pointBytes, folded)
			})
			u.arg(roots, "roots")
			eachPair(func() {
				even, odd := u.loadPair(mem{base: block}), u.zeroPair()
				u.arg(folded, "folded")
				u.arg(q, "half")
				u.loop(q, 1, func() {
					for i, sum := range []cvec{even, odd} {
						z := u.loadPair(mem{folded, i * pointBytes})
						u.addScaledPair(sum, z, mem{roots, i * e.size})
						u.free(z.re, z.im)
					}
					u.advance(2*pointBytes, folded)
					u.advance(2*e.size, roots)
				})
				first, second := u.quarterTurns(even, odd)
				u.storePair(mem{base: low}, twiddled(first))
				u.storePair(mem{base: high}, twiddled(second))
			})
			u.storePair(mem{base: block}, total)
			u.advance(pointBytes, block)
		})
		u.addScaled(block, block, length, 1)
		u.addScaled(block, block, back, 1)
	})
	u.ret()
}
