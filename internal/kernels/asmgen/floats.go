package main

import "math"

// floatFormulas are the functions of floats that package simd lacks.
func (e element) floatFormulas() map[string]formula {
	formulas := map[string]formula{
		"Floor": opFloor.formula(1), "Ceil": opCeil.formula(1), "Round": opRound.formula(1), "Trunc": opTrunc.formula(1),
		"Sign":  of1(e.signum),
		"Rsqrt": of1(func(x *value) *value { return div(e.number(1), opSqrt.of(x)) }),

		"Equal": opEqual.formula(2).asPredicate(), "Less": opLess.formula(2).asPredicate(),
		"LessEqual": opLessEqual.formula(2).asPredicate(),
		"NotEqual":  of2(func(a, b *value) *value { return e.not(equal(a, b)) }).asPredicate(),
		"IsNaN":     of1(func(x *value) *value { return e.not(equal(x, x)) }).asPredicate(),
		"IsInf":     of1(func(x *value) *value { return equal(e.abs(x), e.number(math.Inf(1))) }).asPredicate(),

		"Rem": of2(e.rem).asPartial(), "Mod": of2(e.mod).asPartial(), "FloorDiv": of2(e.floorDiv).asPartial(),

		"Expm1": of1(e.expm1), "Log1p": of1(e.log1p), "Sinh": of1(e.sinh), "Cosh": of1(e.cosh),
		"Tan": of1(e.tan).asPartial(), "Asin": of1(e.asin), "Acos": of1(e.acos), "Atan": of1(e.atan), "Atan2": of2(e.atan2),
		"Pow": of2(pow64).asPartial(),
	}
	if e == f32 {
		formulas["Pow"] = of2(pow32).asPartial().in(f64)
	}
	return formulas
}

func (e element) signum(x *value) *value {
	return choose(less(pattern(0), e.abs(x)), or(e.sign(x), e.number(1)), e.abs(x))
}

// divide returns the whole quotient of |a| and |b|, and the exact remainder. Both
// are NaN if the quotient is so large that rounding could move it by more than 1.
func (e element) divide(a, b *value) (quotient, remainder *value) {
	a, b = e.abs(a), e.abs(b)
	q := trunc(div(a, b))
	q = or(q, less(e.number(math.Ldexp(1, e.fractionBits()-3)), q))
	r := mulAdd(e.neg(q), b, a)
	over := less(r, pattern(0))
	r = add(r, and(over, b))
	return or(sub(q, and(over, e.number(1))), e.not(equal(r, r))), r
}

func (e element) rem(a, b *value) *value {
	_, r := e.divide(a, b)
	return or(r, e.sign(a.again()))
}

// roundsUp is true where truncating a/b, which left r, took it above its floor.
func (e element) roundsUp(a, b, r *value) *value {
	return and(less(pattern(0), r), intLess(xor(a, b), pattern(0)))
}

func (e element) mod(a, b *value) *value {
	_, r := e.divide(a, b)
	a, b = a.again(), b.again()
	return or(choose(e.roundsUp(a, b, r), sub(e.abs(b), r), r), e.sign(b))
}

func (e element) floorDiv(a, b *value) *value {
	q, r := e.divide(a, b)
	a, b = a.again(), b.again()
	return or(add(q, and(e.roundsUp(a, b, r), e.number(1))), e.sign(xor(a, b)))
}

// quarterExpm1 returns (eˣ − 1)/4, which is finite wherever sinh is, for x > −50.
func (e element) quarterExpm1(x *value) *value {
	x = atMost(x, e.number(pick(e, 89.5, 710.5)))
	n, tagged := e.nearestPower(x, e.bias()-2)
	r := e.remainder(x, n)
	small := mulAdd(mul(e.polynomial(r, e.expSeries()[2:]), r), r, r)
	power := shiftLeft(tagged, e.fractionBits())
	return mulAdd(small, power, sub(power, e.number(0.25)))
}

// unlessTiny returns y, or x itself where its square is far too small to matter.
func (e element) unlessTiny(y, x *value) *value {
	return choose(lessEqual(e.number(0x1p-60), e.abs(x)), y, x)
}

func (e element) expm1(x *value) *value {
	return e.unlessTiny(mul(e.quarterExpm1(atLeast(x, e.number(-40))), e.number(4)), x.again())
}

// sinh is (m + m/(m + 1))/2 for m = e^|x| − 1.
func (e element) sinh(x *value) *value {
	q := e.quarterExpm1(e.abs(x))
	y := mulAdd(div(q, add(q, e.number(0.25))), e.number(0.5), add(q, q))
	x = x.again()
	return e.unlessTiny(or(y, e.sign(x)), x)
}

func (e element) cosh(x *value) *value {
	q := add(e.quarterExpm1(e.abs(x)), e.number(0.25))
	return mulAdd(q, e.number(2), div(e.number(0.125), q))
}

// log1p corrects the logarithm of 1 + x by what that sum rounded away.
func (e element) log1p(x *value) *value {
	one := e.number(1)
	y := e.log(add(x, one))
	x = x.again()
	u := add(x, one)
	correction := div(sub(x, sub(u, one)), u)
	return or(add(y, and(correction, equal(correction, correction))), e.sign(x))
}

// tan takes off the nearest multiple of π/2, and divides the sine and cosine of
// the rest one way or the other. It has no answer for a huge x.
func (e element) tan(x *value) *value {
	const reach = 1 << 16
	a := e.abs(x)
	a = or(a, less(e.number(reach), a))
	tagged := mulAdd(a, e.number(2/math.Pi), e.magic())
	n, r := sub(tagged, e.magic()), a
	for _, part := range e.piParts() {
		r = mulAdd(n, e.number(-part/2), r)
	}
	square, flip := mul(r, r), shiftLeft(tagged, 8*e.size-1)
	sin := e.odd(r, square, waveSeries(3, pick(e, 4, 8)))
	cos := e.polynomial(square, append([]float64{1}, waveSeries(2, pick(e, 5, 8))...))
	even := intEqual(flip, pattern(0))
	return xor(xor(div(choose(even, sin, cos), choose(even, cos, sin)), flip), e.sign(x.again()))
}

// piMinus returns turns·π − y, with π in two parts.
func (e element) piMinus(turns float64, y *value) *value {
	parts := e.piParts()
	return add(sub(e.number(turns*parts[0]), y), e.number(turns*parts[1]))
}

// arc returns asin(a) where a ≤ ½, and acos(a) = 2·asin(√((1 − a)/2)) where it is far from 0.
func (e element) arc(a *value) (y, far *value) {
	far = less(e.number(0.5), a)
	square := choose(far, mulAdd(a, e.number(-0.5), e.number(0.5)), mul(a, a))
	p := fitSeries(0.25, pick(e, 4, 12), func(k int) (num, den int) { return (2*k + 1) * (2*k + 1), (2*k + 2) * (2*k + 3) })
	y = e.odd(choose(far, opSqrt.of(square), a), square, p)
	return add(y, and(far, y)), far
}

func (e element) asin(x *value) *value {
	y, far := e.arc(e.abs(x))
	return or(choose(far, e.piMinus(0.5, y), y), e.sign(x.again()))
}

func (e element) acos(x *value) *value {
	y, far := e.arc(e.abs(x))
	x = x.again()
	return choose(far, choose(less(x, pattern(0)), e.piMinus(1, y), y), e.piMinus(0.5, or(y, e.sign(x))))
}

// slope returns atan(t) for t in [0, 1], or that of 1/t where steep is true.
func (e element) slope(t, steep *value) *value {
	p := fitSeries(1, pick(e, 8, 20), func(k int) (num, den int) { return -(2*k + 1), 2*k + 3 })
	y := e.odd(t, mul(t, t), p)
	return choose(steep, e.piMinus(0.5, y), y)
}

func (e element) atan(x *value) *value {
	a, one := e.abs(x), e.number(1)
	return or(e.slope(div(atMost(a, one), atLeast(a, one)), less(one, a)), e.sign(x.again()))
}

func (e element) atan2(y, x *value) *value {
	rise, run := e.abs(y), e.abs(x)
	steep := less(run, rise)
	t := div(choose(steep, run, rise), choose(steep, rise, run))
	t = choose(equal(rise, run), and(less(pattern(0), run), e.number(1)), t) // for 0/0 and ∞/∞
	angle := e.slope(t, steep)
	return or(choose(intLess(x.again(), pattern(0)), e.piMinus(1, angle), angle), e.sign(y.again()))
}
