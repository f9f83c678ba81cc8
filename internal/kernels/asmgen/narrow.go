package main

import "math"

// plainNaN drops the payload of a NaN, as package dtype does when it narrows.
func (e element) plainNaN(x *value) *value {
	return choose(equal(x, x), x, or(e.sign(x), pattern(0x7fc00000)))
}

// roundToBF16 rounds the upper half of each lane to nearest, with ties to even.
func (e element) roundToBF16(x *value) *value {
	x = e.plainNaN(x)
	return intAdd(intAdd(x, pattern(0x7fff)), and(shiftRight(x, 16), pattern(1)))
}

// fromByte widens an 8-bit float, given with its sign extended. From the magnitude
// special on, the exponent is all ones. It does no arithmetic on subnormals, which
// some processors are slow at.
func (e element) fromByte(x *value, fractionBits, bias int, special uint64) *value {
	left := e.fractionBits() - fractionBits
	leastNormal := e.bits(math.Ldexp(1, 1-bias))
	rebias := leastNormal - 1<<e.fractionBits()
	y := intAdd(shiftLeft(and(x, pattern(0x7f)), left), pattern(rebias))
	subnormal := sub(add(y, y), pattern(leastNormal)) // less than y just where y gained a leading one
	y = choose(less(y, pattern(special<<left+rebias)), atMost(y, subnormal), or(y, e.number(math.Inf(1))))
	return or(y, e.sign(x))
}

func (e element) fromE4M3(x *value) *value { return e.fromByte(x, 3, 7, 0x7f) }
func (e element) fromE5M2(x *value) *value { return e.fromByte(x, 2, 15, 0x7c) }
