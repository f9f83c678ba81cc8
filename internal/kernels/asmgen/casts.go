package main

import (
	"fmt"
	"math"
)

// writeCasts emits the conversions of one dtype to the others, as ir.Cast defines them.
func writeCasts(u *unit, from dataType) {
	write := func(to string, stored, e element, f func(*value) *value) {
		k := mapping{name: "cast" + from.name + "To" + to, body: of1(f).body, memory: []element{from.stored, stored}}
		u.writeLoop(fmt.Sprintf("casts[cast{dtype.%s, dtype.%s}]", from.name, to), k, e, false)
	}
	for _, to := range dataTypes {
		if to == from {
			continue
		}
		e, stored := lanesOf(max(from.stored.size, to.stored.size)), to.stored
		if from == typeF32 && to == typeU32 { // which opToInt cannot hold
			e = f64
		}
		if to == typeBool {
			stored = truths
		}
		write(to.name, stored, e, func(x *value) *value { return e.cast(x, from, to) })
	}
	for _, f := range narrowFormats {
		if e := from.stored; from == typeF64 || from == typeF32 && f.stored == u8 { // simd has the others
			write(f.name, f.stored, e, func(x *value) *value { return e.encode(x, f) })
		}
	}
}

func (e element) cast(x *value, from, to dataType) *value {
	if from == typeBool && e == octets {
		x = opUintMin.of(x, e.integer(1))
	} else if from == typeBool {
		x = shiftRight(intAdd(x, pattern(255)), 8)
	}
	switch {
	case to == typeBool && from.class == floating:
		return e.not(equal(x, pattern(0)))
	case to == typeBool:
		return e.not(intEqual(x, pattern(0)))
	case (from.class == floating) == (to.class == floating): // loading and storing do it all
		return x
	case from.class == floating:
		return e.saturate(x, to)
	case from == typeI64 && to == typeF32:
		return longToFloat(roundToOdd(x))
	case from == typeI64:
		return longToFloat(x)
	case from == typeU32 && to == typeF32:
		return mulAdd(opToFloat.of(shiftRight(x, 16)), e.number(1<<16), opToFloat.of(and(x, pattern(1<<16-1))))
	default:
		return e.smallToFloat(x)
	}
}

// saturate truncates a float to an integer type, with NaN as 0.
func (e element) saturate(x *value, to dataType) *value {
	bits, lowest := 8*to.stored.size, 0.0
	if to.class == signed {
		bits--
		lowest = -math.Ldexp(1, bits)
	}
	// The largest integer may have more bits than a float. Its lowest ones are then set afterwards.
	limit, missing := math.Ldexp(1, bits), max(bits-e.fractionBits()-1, 0)
	clamped := atLeast(atMost(and(x, equal(x, x)), e.number(limit-math.Ldexp(1, missing))), e.number(lowest))
	var n *value
	switch {
	case e.size == 4:
		n = opToInt.of(clamped)
	case to == typeI64:
		whole := trunc(clamped)
		high := floor(mul(whole, e.number(0x1p-32)))
		low := intSub(e.tag(mulAdd(high, e.number(-0x1p32), whole)), e.magic())
		n = intAdd(shiftLeft(e.tag(high), 32), low)
	default:
		n = e.tag(trunc(clamped))
	}
	if missing > 0 {
		n = or(n, and(lessEqual(e.number(limit), x), pattern(1<<missing-1)))
	}
	return n
}

// longToFloat puts each half of an int64 in the fraction of a power of two, and
// takes the powers off. Only the last addition rounds.
func longToFloat(n *value) *value {
	high := xor(shiftRight(n, 32), pattern(f64.bits(0x1p84)|1<<31))
	low := or(and(n, pattern(1<<32-1)), f64.number(0x1p52))
	return add(sub(high, f64.number(0x1p84+0x1p63+0x1p52)), low)
}

// roundToOdd makes an int64 one that a float64 holds, and that rounds to the same float32.
func roundToOdd(n *value) *value {
	const lost = 1<<11 - 1
	fits := intEqual(shiftRight(intAdd(n, pattern(1<<53)), 54), pattern(0))
	return choose(fits, n, and(or(n, intAdd(and(n, pattern(lost)), pattern(lost))), f64.integer(^lost)))
}

// A narrowFormat is a float of 8 or 16 bits.
type narrowFormat struct {
	name               string
	stored             element
	exponent, fraction int    // widths in bits
	overflow, nan      uint64 // what too large a number becomes, and NaN
}

var narrowFormats = []narrowFormat{
	{name: "F16", stored: u16, exponent: 5, fraction: 10, overflow: 0x7c00, nan: 0x7e00},
	{name: "BF16", stored: u16, exponent: 8, fraction: 7, overflow: 0x7f80, nan: 0x7fc0},
	{name: "F8E4M3FN", stored: u8, exponent: 4, fraction: 3, overflow: 0x7f, nan: 0x7f},
	{name: "F8E5M2", stored: u8, exponent: 5, fraction: 2, overflow: 0x7c, nan: 0x7e},
}

// encode rounds to nearest, with ties to even. A subnormal result is rounded by
// adding a float whose last place is that of the format's subnormals.
func (e element) encode(x *value, f narrowFormat) *value {
	drop, leastNormal := e.fractionBits()-f.fraction, math.Ldexp(1, 2-1<<(f.exponent-1))
	rebias, aligner := e.bits(leastNormal)-1<<e.fractionBits(), e.number(math.Ldexp(leastNormal, drop))
	a := e.abs(x)
	normal := intAdd(intSub(a, pattern(rebias-(1<<(drop-1)-1))), and(shiftRight(a, drop), pattern(1)))
	bits := choose(less(a, e.number(leastNormal)), intSub(add(a, aligner), aligner), shiftRight(normal, drop))
	bits = choose(equal(a, a), opIntMin.of(bits, pattern(f.overflow)), pattern(f.nan))
	return or(bits, shiftRight(e.sign(x), 8*(e.size-f.stored.size)))
}
