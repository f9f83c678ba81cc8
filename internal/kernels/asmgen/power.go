package main

import "math"

// pow32 takes exp(b·ln|a|) in float64, whose spare bits absorb the error of the
// logarithm. What is special about pow lies where that gives NaN.
func pow32(a, b *value) *value {
	const outOfRange = 110 // of a float32's logarithm
	e := f64
	x := atLeast(atMost(mul(shortLog(e.abs(a)), b), e.number(outOfRange)), e.number(-outOfRange))
	n, tagged := e.nearestPower(x, e.bias())
	y := mul(e.polynomial(mulAdd(n, e.number(-math.Ln2), x), e.expSeries()[:9]), shiftLeft(tagged, 52))
	return signedPower(y, a.again(), b.again())
}

// shortLog is element.log to some 39 bits, for the magnitude of a float32.
func shortLog(x *value) *value {
	e := f64
	n, f := splitPower(x)
	s := div(f, add(f, e.number(2)))
	y := mulAdd(e.polynomial(mul(s, s), []float64{2, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13}), s, mul(n, e.number(math.Ln2)))
	return choose(equal(x, pattern(0)), e.number(math.Inf(-1)), choose(less(x, e.number(math.Inf(1))), y, x))
}

// splitPower takes a normal x > 0 apart into 2ⁿ·(1 + f), with 1 + f between √½ and √2.
func splitPower(x *value) (n, f *value) {
	e, root := f64, f64.bits(math.Sqrt2/2)
	moved := intAdd(x, pattern(e.bits(1)-root))
	n = sub(or(shiftRight(moved, 52), e.number(0x1p52)), e.number(0x1p52+e.bias()))
	return n, sub(intAdd(and(moved, pattern(1<<52-1)), pattern(root)), e.number(1))
}

// signedPower returns aᵇ given y = |a|ᵇ, or NaN if a is negative and b is not whole.
func signedPower(y, a, b *value) *value {
	e := f64
	half := mul(b, e.number(0.5))
	whole := equal(trunc(b), b)
	odd := and(whole, e.not(equal(trunc(half), half)))
	return or(or(y, and(e.sign(a), odd)), and(less(a, pattern(0)), e.not(whole)))
}

// A sum is a number held as two floats, of which low is much the smaller.
type sum struct{ high, low *value }

func newSum(high, low *value) sum {
	high.next = low
	return sum{high, low}
}

// orderedSum adds exactly, if a is 0 or has at least b's exponent.
func orderedSum(a, b *value) sum {
	high := add(a, b)
	return newSum(high, add(sub(a, high), b))
}

func exactProduct(a, b *value) sum {
	high := mul(a, b)
	return newSum(high, mulAdd(a, b, f64.neg(high)))
}

// times leaves out the product of the low parts.
func (a sum) times(b sum) sum {
	p := exactProduct(a.high, b.high)
	return newSum(p.high, mulAdd(a.high, b.low, mulAdd(a.low, b.high, p.low)))
}

// longLog is element.log with some 12 bits more, for a normal x > 0.
func longLog(x *value) sum {
	e, one := f64, f64.number(1)
	n, f := splitPower(x)

	// The logarithm of 1 + f is t + t³/12 + t⁵/80 + …, for t = 2f/(2 + f).
	inverse := div(one, mulAdd(f, e.number(0.5), one))
	quotient := mul(f, inverse)
	t := newSum(quotient, mul(mulAdd(mul(quotient, e.number(-0.5)), f, sub(f, quotient)), inverse))
	square := t.times(t)
	var series []float64
	for k := 2; k <= 12; k++ {
		series = append(series, math.Ldexp(1/float64(2*k+1), -2*k))
	}
	const twelfth = 0x1.5555555555555p-4
	rest := mul(e.polynomial(square.high, series), square.high)
	factor := orderedSum(e.number(twelfth), rest)
	factor.low = add(factor.low, e.number(1.0/12-twelfth))
	tail := square.times(t).times(factor)

	high, low := e.ln2()
	fraction := orderedSum(t.high, tail.high)
	small := mulAdd(n, e.number(low), add(fraction.low, add(t.low, tail.low)))
	y := orderedSum(mul(n, e.number(high)), fraction.high)
	return orderedSum(y.high, add(y.low, small))
}

// pow64 carries b·ln|a| in two parts, and rounds little but the last sum of the
// exponential, so that a power that a float64 can hold comes out exactly. It has
// no answer unless a and the result are normal numbers.
func pow64(a, b *value) *value {
	e, one := f64, f64.number(1)
	log := longLog(e.abs(a))
	x := exactProduct(log.high, b)
	n, tagged := e.nearestPower(x.high, 0)
	high, low := e.ln2()
	r := orderedSum(mulAdd(n, e.number(-high), x.high), mulAdd(n, e.number(-low), mulAdd(log.low, b, x.low)))
	linear := orderedSum(one, r.high)
	rest := mulAdd(mul(e.polynomial(r.high, e.expSeries()[2:]), r.high), r.high, mulAdd(r.low, linear.high, linear.low))
	y := intAdd(add(linear.high, rest), shiftLeft(tagged, 52))

	a = a.again()
	magnitude := e.abs(a)
	known := and(lessEqual(e.number(0x1p-1022), magnitude), less(magnitude, e.number(math.Inf(1))))
	known = and(known, less(e.abs(x.high), e.number(707)))
	b = b.again()
	y = choose(and(equal(a, pattern(0)), less(pattern(0), b)), pattern(0), or(y, e.not(known))) // zeros are common
	return signedPower(y, a, b)
}
