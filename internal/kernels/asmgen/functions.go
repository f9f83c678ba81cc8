package main

import "math"

func (e element) signBit() uint64   { return 1 << (8*e.size - 1) }
func (e element) fractionBits() int { return pick(e, 23, 52) }
func (e element) bias() float64     { return pick(e, 127.0, 1023.0) }

func (e element) sign(x *value) *value { return and(x, pattern(e.signBit())) }
func (e element) abs(x *value) *value  { return and(x, pattern(e.signBit()-1)) }
func (e element) neg(x *value) *value  { return xor(x, pattern(e.signBit())) }

// relu takes the absolute value for the sake of −0.
func (e element) relu(x *value) *value { return e.abs(atLeast(x, e.number(0))) }

// polynomial evaluates Σ c[i]·xⁱ by Horner's rule.
func (e element) polynomial(x *value, c []float64) *value {
	sum := e.number(c[len(c)-1])
	for i := len(c) - 2; i >= 0; i-- {
		sum = mulAdd(sum, x, e.number(c[i]))
	}
	return sum
}

// ln2 splits ln 2 so that the first part times any exponent is exact.
func (e element) ln2() (high, low float64) {
	const high32, high64 = 0x1.62e4p-1, 0x1.62e42feep-1
	return pick(e, high32, high64), pick(e, math.Ln2-high32, math.Ln2-high64)
}

// nearestPower returns the integer n nearest to x / ln 2, and a value that holds
// n + offset in its lowest bits.
func (e element) nearestPower(x *value, offset float64) (n, tagged *value) {
	magic := e.number(math.Ldexp(1.5, e.fractionBits()) + offset) // adding it rounds off the fraction
	tagged = mulAdd(x, e.number(math.Log2E), magic)
	return sub(tagged, magic), tagged
}

// remainder returns x − n·ln 2.
func (e element) remainder(x, n *value) *value {
	high, low := e.ln2()
	return mulAdd(n, e.number(-low), mulAdd(n, e.number(-high), x))
}

// expSeries is enough of Taylor's series of eʳ for |r| ≤ ln 2 / 2.
func (e element) expSeries() []float64 {
	c := []float64{1}
	for i := range pick(e, 7, 13) {
		c = append(c, c[i]/float64(i+1))
	}
	return c
}

// expBounded is exp for an x that overflows by little, if at all. It scales by 2ⁿ in
// two halves, so that results overflow and underflow as they should. Those that
// vanish, as in a masked softmax, are zeroed first: underflowing is slow.
func (e element) expBounded(x *value) *value {
	vanished := -(e.bias() + float64(e.fractionBits()) + 1)
	x = atLeast(x, e.number(vanished*math.Ln2))
	n, tagged := e.nearestPower(x, 2*e.bias())
	y := choose(equal(n, e.number(vanished)), e.number(0), e.polynomial(e.remainder(x, n), e.expSeries()))
	half := shiftRight(tagged, 1)
	return mul(mul(y, shiftLeft(half, e.fractionBits())), shiftLeft(intSub(tagged, half), e.fractionBits()))
}

// exp2 returns 2ˣ, if that is a normal float32.
func (e element) exp2(x *value) *value {
	magic := e.number(math.Ldexp(1.5, e.fractionBits()))
	tagged := add(x, magic)
	p := fit(-0.5, 0.5, 5, func(r float64) float64 { return math.Expm1(r*math.Ln2) / r })
	y := e.polynomial(sub(x, sub(tagged, magic)), append([]float64{1}, p...))
	return intAdd(y, shiftLeft(tagged, e.fractionBits()))
}

func (e element) exp(x *value) *value { return e.expBounded(atMost(x, e.number(pick(e, 89.0, 710.0)))) }

// tanh is m / (m + 2) for m = e^(2|x|) − 1, which is computed without cancelling.
func (e element) tanh(x *value) *value {
	const saturated = 20 // tanh rounds to 1 from here on
	a := atMost(e.abs(x), e.number(saturated))
	a = add(a, a)
	n, tagged := e.nearestPower(a, e.bias())
	r := e.remainder(a, n)
	small := mulAdd(mul(e.polynomial(r, e.expSeries()[2:]), r), r, r) // eʳ − 1
	power := shiftLeft(tagged, e.fractionBits())
	m := mulAdd(small, power, sub(power, e.number(1)))
	return or(div(m, add(m, e.number(2))), e.sign(x))
}

// sigmoid takes the exponential of −|x|, which cannot overflow.
func (e element) sigmoid(x *value) *value {
	one, t := e.number(1), e.expBounded(or(x, pattern(e.signBit())))
	return div(choose(less(x, e.number(0)), t, one), add(t, one))
}

func (e element) silu(x *value) *value { return mul(x, e.sigmoid(x)) }

// geluTanh uses (1 + tanh u)/2 = sigmoid(2u), which does not cancel for u < 0.
func (e element) geluTanh(x *value) *value {
	const scale = 2 * math.Sqrt2 / math.SqrtPi
	return mul(x, e.sigmoid(mul(x, e.polynomial(mul(x, x), []float64{scale, scale * 0.044715}))))
}

// log splits x into 2ⁿ·(1 + f) with 1 + f between √½ and √2. For s = f/(2 + f),
// ln(1 + f) = 2·atanh(s) = f − s·(f − 2s²/3 − 2s⁴/5 − …).
func (e element) log(x *value) *value {
	width, root := e.fractionBits(), e.bits(math.Sqrt2/2)
	unit := math.Ldexp(1, width) // its lowest bits count in ones
	subnormal := less(x, pattern(1<<width))
	moved := intAdd(choose(subnormal, mul(x, e.number(unit)), x), pattern(e.bits(1)-root))
	n := sub(or(shiftRight(moved, width), e.number(unit)),
		choose(subnormal, e.number(unit+e.bias()+float64(width)), e.number(unit+e.bias())))
	f := sub(intAdd(and(moved, pattern(1<<width-1)), pattern(root)), e.number(1))

	var series []float64
	for i := range pick(e, 4, 10) {
		series = append(series, 2/float64(2*i+3))
	}
	s := div(f, add(f, e.number(2)))
	square := mul(s, s)
	high, low := e.ln2()
	correction := mulAdd(s, sub(mul(e.polynomial(square, series), square), f), mul(n, e.number(low)))
	y := mulAdd(n, e.number(high), add(correction, f))

	y = choose(less(x, e.number(math.Inf(1))), y, x)
	y = choose(equal(x, e.number(0)), e.number(math.Inf(-1)), y)
	return or(y, less(x, e.number(0))) // all ones is a NaN
}

// wave returns sin(a + turn·π) for an a ≥ 0 that is not huge. It takes off the
// nearest multiple of π, in three parts, and flips the sign if that was odd.
func (e element) wave(a *value, turn float64) *value {
	magic := e.number(math.Ldexp(1.5, e.fractionBits()))
	tagged := add(mulAdd(a, e.number(1/math.Pi), e.number(turn)), magic)
	n, r := sub(sub(tagged, magic), e.number(turn)), a
	for _, part := range e.piParts() {
		r = mulAdd(n, e.number(-part), r)
	}
	return xor(e.odd(r, mul(r, r), waveSeries(3, pick(e, 6, 10))), shiftLeft(tagged, 8*e.size-1))
}

// piParts returns three floats whose sum is π.
func (e element) piParts() []float64 {
	const high32, middle32 = 0x1.921fb6p1, -0x1.777a5cp-24
	const high64, middle64 = 0x1.921fb54442d18p1, 0x1.1a62633145c07p-53
	return pick(e, []float64{high32, middle32, math.Pi - high32 - middle32}, []float64{high64, middle64, math.Pi - high64 - middle64})
}

// waveSeries returns so many terms of Taylor's series of the cosine from x², or
// of the sine from x³.
func waveSeries(power, terms int) []float64 {
	c := []float64{-1 / float64(power*(power-1))}
	for i := range terms - 1 {
		power += 2
		c = append(c, -c[i]/float64(power*(power-1)))
	}
	return c
}

// odd returns x + x³·P(x²), given x and its square.
func (e element) odd(x, square *value, p []float64) *value {
	return mulAdd(mul(e.polynomial(square, p), square), x, x)
}

func (e element) sin(x *value) *value { return xor(e.wave(e.abs(x), 0), e.sign(x.again())) }
func (e element) cos(x *value) *value { return e.wave(e.abs(x), 0.5) }

// erf is x + x·P(x²) near 0, and 1 − 2^Q(|x|) further out.
func (e element) erf(x *value) *value {
	const joint, saturated, middle = 1, 4, 2
	p := fit(0, joint*joint, 6, func(z float64) float64 { return math.Erf(math.Sqrt(z))/math.Sqrt(z) - 1 })
	q := fit(joint-middle, saturated-middle, 8, func(t float64) float64 { return math.Log2(math.Erfc(t + middle)) })
	a := atMost(e.abs(x), e.number(saturated))
	far := sub(e.number(1), e.exp2(e.polynomial(sub(a, e.number(middle)), q)))
	near := mulAdd(e.polynomial(mul(a, a), p), a, a)
	return or(choose(less(e.number(joint), a), far, near), e.sign(x))
}

// normalVanished is the a from which Φ(−a) counts as 0 in float32.
const normalVanished = 6

// normalTail returns Φ(−a), for a up to normalVanished, as 2^(a·P(a) − 1). P is fitted
// where Φ is large enough to matter, and is near enough from there on.
func (e element) normalTail(a *value) *value {
	const fitted = 4
	p := fit(0, fitted, 8, func(a float64) float64 { return math.Log2(math.Erfc(a/math.Sqrt2)) / a })
	return e.exp2(e.polynomial(a, append([]float64{-1}, p...)))
}

// mirrored returns tail where x is negative, and 1 − tail elsewhere.
func (e element) mirrored(tail, x *value) *value {
	return choose(less(x, e.number(0)), tail, sub(e.number(1), tail))
}

func (e element) gelu(x *value) *value {
	tail := e.normalTail(atMost(e.abs(x), e.number(normalVanished)))
	x = x.again()
	return mul(e.mirrored(and(tail, less(e.number(-normalVanished), x)), x), x)
}

// geluSlope is Φ(x) + x·φ(x), which at −|x| is 1 minus what it is at |x|.
func (e element) geluSlope(x *value) *value {
	const vanished = 6.5 // where x·φ(x) is under 2⁻²⁹
	magnitude := func(most float64) *value { return atMost(e.abs(x.again()), e.number(most)) }
	tail, a := e.normalTail(magnitude(normalVanished)), magnitude(vanished)
	density := e.exp2(mulAdd(mul(a, a), e.number(-math.Log2E/2), e.number(-math.Log2(math.Sqrt2*math.SqrtPi))))
	tail = sub(tail, mul(density, magnitude(vanished)))
	return e.mirrored(choose(less(e.number(vanished), e.abs(x.again())), e.number(0), tail), x.again())
}
