package main

import (
	"math"
	"math/big"
	"sync"
)

// erfcPole is where u = a/(a + erfcPole) reaches ½. In u, erfc's whole tail is
// smooth enough for one polynomial.
const erfcPole = 4

// erfcVanished is where erfc has rounded to 0.
const erfcVanished = 27.5

// erfc64 returns erfc(a) for a = |x|·scale, as exp(−a²)·P(u). Its error grows with a².
// Each factor loads x afresh, which leaves vecs for more copies.
func erfc64(x *value, scale float64) *value {
	e := f64
	argument := func() *value {
		a := e.abs(x.again())
		if scale != 1 {
			a = mul(a, e.number(scale))
		}
		return atMost(a, e.number(erfcVanished))
	}
	a, b := argument(), argument()
	return mul(e.expBounded(e.neg(mul(a, a))), e.polynomial(div(b, add(b, e.number(erfcPole))), erfcPolynomial()))
}

// erf64 is x + x·P(x²) near 0, and 1 − erfc(|x|) further out.
func erf64(e element, x *value) *value {
	p := fitPrecisely(0, 1, 12, func(square *big.Float) *big.Float {
		y := erfSeries(square)
		return y.Sub(y, precise(1))
	})
	far := sub(e.number(1), erfc64(x, 1))
	a := e.abs(x)
	near := mulAdd(e.polynomial(mul(a, a), p), a, a)
	isNear := less(e.abs(x.again()), e.number(1))
	return or(replace(far, near, isNear), e.sign(x.again()))
}

func gelu64(e element, x *value) *value {
	tail := mul(erfc64(x, 1/math.Sqrt2), e.number(0.5))
	return mul(replace(tail, sub(e.number(1), tail), less(e.number(0), x)), x)
}

func geluSlope64(e element, x *value) *value {
	magnitude := func() *value { return atMost(e.abs(x.again()), e.number(erfcVanished*math.Sqrt2)) }
	tail, a := mul(erfc64(x, 1/math.Sqrt2), e.number(0.5)), magnitude()
	density := mul(e.expBounded(mul(mul(a, a), e.number(-0.5))), e.number(1/(math.Sqrt2*math.SqrtPi)))
	tail = sub(tail, mul(density, magnitude()))
	return replace(tail, sub(e.number(1), tail), less(e.number(0), x.again()))
}

// replace is choose(mask, b, a), but computes a first, when no vec holds the others.
func replace(a, b, mask *value) *value { return xor(a, and(xor(a, b), mask)) }

// erfcPolynomial is 1 at 0 exactly.
var erfcPolynomial = sync.OnceValue(func() []float64 {
	p := fitPrecisely(0, erfcVanished/(erfcVanished+erfcPole), 21, func(u *big.Float) *big.Float {
		a := precise(erfcPole)
		y := scaledErfc(a.Quo(a.Mul(a, u), precise(0).Sub(precise(1), u)))
		return y.Quo(y.Sub(y, precise(1)), u)
	})
	return append([]float64{1}, p...)
})

func sqrtPi() *big.Float {
	pi, _ := precise(0).SetString("3.14159265358979323846264338327950288419716939937510582097494459")
	return pi.Sqrt(pi)
}

// erfSeries returns erf(a)/a by Taylor's series, given a².
func erfSeries(square *big.Float) *big.Float {
	total, term := precise(0), precise(0).Quo(precise(2), sqrtPi())
	for k := 0.0; term.MantExp(nil) > -160; k++ {
		total.Add(total, precise(0).Quo(term, precise(2*k+1)))
		term.Quo(term.Mul(term, square), precise(-k-1))
	}
	return total
}

// scaledErfc returns exp(a²)·erfc(a), by Laplace's continued fraction where that
// converges quickly, and else by Taylor's series.
func scaledErfc(a *big.Float) *big.Float {
	if a.Cmp(precise(4)) >= 0 {
		y := precise(0).Set(a)
		for k := 400.0; k > 0; k-- {
			y.Add(a, y.Quo(precise(k/2), y))
		}
		return y.Quo(precise(1), y.Mul(y, sqrtPi()))
	}
	square, exp, term := precise(0).Mul(a, a), precise(0), precise(1)
	for k := 1.0; term.MantExp(nil) > -160; k++ {
		exp.Add(exp, term)
		term.Quo(term.Mul(term, square), precise(k))
	}
	erf := erfSeries(square)
	return exp.Mul(exp, erf.Sub(precise(1), erf.Mul(erf, a)))
}
