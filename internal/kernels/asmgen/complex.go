package main

// A cvec is a vector of complex numbers, as one of real parts and one of imaginary parts.
type cvec struct{ re, im vec }

// A complexUnit emits arithmetic on cvecs, and hands out the vectors for it. Its
// methods use up their operands, unless they say otherwise.
type complexUnit struct {
	*unit
	spare []vec
}

// complexFunction is [unit.function] for a kernel on complex numbers.
func (u *unit) complexFunction(target, name, signature string, e element) *complexUnit {
	u.function(target, name, signature, e)
	return &complexUnit{u, vecs(0, numVecs)}
}

// take returns a free vector, the one freed last, so that a kernel uses few in all.
func (u *complexUnit) take() vec {
	v := u.spare[len(u.spare)-1]
	u.spare = u.spare[:len(u.spare)-1]
	return v
}

func (u *complexUnit) takePair() cvec { return cvec{u.take(), u.take()} }

func (u *complexUnit) free(v ...vec) { u.spare = append(u.spare, v...) }

// loadPair loads a vector of real parts, and the imaginary ones that follow it.
func (u *complexUnit) loadPair(src mem) cvec {
	z := u.takePair()
	u.load(z.re, src, u.element)
	u.load(z.im, src.plus(vectorBytes), u.element)
	return z
}

func (u *complexUnit) storePair(dst mem, z cvec) {
	u.store(dst, z.re, u.element)
	u.store(dst.plus(vectorBytes), z.im, u.element)
	u.free(z.re, z.im)
}

// broadcastPair loads one complex number into every lane.
func (u *complexUnit) broadcastPair(src mem) cvec {
	z := u.takePair()
	u.broadcast(z.re, src)
	u.broadcast(z.im, src.plus(u.size))
	return z
}

// loadInterleaved loads a vector of complex numbers that are stored one after another.
func (u *complexUnit) loadInterleaved(src mem) cvec {
	z := u.takePair()
	u.loadHalves(z.re, src, src.plus(2*halfBytes))
	u.loadHalves(z.im, src.plus(halfBytes), src.plus(3*halfBytes))
	if u.size == 4 {
		z = u.zip(z)
	}
	return u.zip(z)
}

func (u *complexUnit) storeInterleaved(dst mem, z cvec) {
	z = u.zip(z)
	for half := range 2 {
		u.storeHalf(dst.plus(half*vectorBytes), z.re, half)
		u.storeHalf(dst.plus(half*vectorBytes+halfBytes), z.im, half)
	}
	u.free(z.re, z.im)
}

// zip interleaves two vectors within their halves.
func (u *complexUnit) zip(z cvec) cvec {
	zipped := u.takePair()
	u.apply(opZipLow, zipped.re, z.re, z.im)
	u.apply(opZipHigh, zipped.im, z.re, z.im)
	u.free(z.re, z.im)
	return zipped
}

// reverse puts the lanes in the opposite order.
func (u *complexUnit) reverse(z cvec) cvec {
	for _, swap := range pick(u.element, swaps[:3], swaps[1:3]) {
		u.apply(swap, z.re, z.re)
		u.apply(swap, z.im, z.im)
	}
	return z
}

func (u *complexUnit) plusMinus(a, b vec) (sum, difference vec) {
	sum = u.take()
	u.apply(opAdd, sum, a, b)
	u.apply(opSub, a, a, b)
	u.free(b)
	return sum, a
}

func (u *complexUnit) sumAndDifference(a, b cvec) (sum, difference cvec) {
	sum.re, difference.re = u.plusMinus(a.re, b.re)
	sum.im, difference.im = u.plusMinus(a.im, b.im)
	return sum, difference
}

// quarterTurns returns a − i·b and a + i·b.
func (u *complexUnit) quarterTurns(a, b cvec) (minus, plus cvec) {
	minus.re, plus.re = u.plusMinus(a.re, b.im)
	plus.im, minus.im = u.plusMinus(a.im, b.re)
	return minus, plus
}

func (u *complexUnit) product(z, w cvec) cvec {
	cross := u.take()
	u.apply(opMul, cross, z.im, w.im)
	u.apply(opMul, w.im, z.re, w.im)
	u.apply(opMul, z.re, z.re, w.re)
	u.apply(opSub, z.re, z.re, cross)
	u.apply(opMulAdd, w.im, z.im, w.re, w.im)
	u.free(cross, w.re, z.im)
	return cvec{z.re, w.im}
}

// scaled multiplies by a real vector, which it keeps.
func (u *complexUnit) scaled(z cvec, by vec) cvec {
	u.apply(opMul, z.re, z.re, by)
	u.apply(opMul, z.im, z.im, by)
	return z
}

// addScaledPair adds to sum the product of z and the real number at src. It keeps z.
func (u *complexUnit) addScaledPair(sum, z cvec, src mem) {
	spare := u.take()
	u.accumulate([]vec{sum.re, sum.im}, []vec{z.re, z.im}, src, spare)
	u.free(spare)
}

func (u *complexUnit) zeroPair() cvec {
	z := u.takePair()
	u.constant(z.re, 0)
	u.constant(z.im, 0)
	return z
}
