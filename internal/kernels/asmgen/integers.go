package main

import "math"

// More ops, as functions.
var (
	floor, trunc, lessEqual = opFloor.of, opTrunc.of, opLessEqual.of
	intEqual, intLess       = opIntEqual.of, opIntLess.of
)

// integer returns n in each lane. Constants for octets are four lanes wide.
func (e element) integer(n int64) *value {
	if e == octets {
		return pattern(uint64(uint8(n)) * 0x01010101)
	}
	return pattern(pick(e, uint64(uint32(n)), uint64(n)))
}

func (e element) not(x *value) *value { return xor(x, e.integer(-1)) }

// integers are lanes that hold an integer type of their own width.
type integers struct {
	element
	signed bool
}

func (t integers) formulas() map[string]formula {
	zero := pattern(0)
	formulas := map[string]formula{
		"Add": opIntAdd.formula(2), "Sub": opIntSub.formula(2), "Mul": of2(t.mul),
		"And": opAnd.formula(2), "Or": opOr.formula(2), "Xor": opXor.formula(2), "Not": of1(t.not),
		"Min": t.either(opIntMin, opUintMin).formula(2), "Max": t.either(opIntMax, opUintMax).formula(2),
		"Neg": of1(func(x *value) *value { return intSub(zero, x) }), "Sign": of1(t.sign),

		"Equal":     opIntEqual.formula(2).asPredicate(),
		"NotEqual":  of2(func(a, b *value) *value { return t.not(intEqual(a, b)) }).asPredicate(),
		"Less":      of2(t.less).asPredicate(),
		"LessEqual": of2(func(a, b *value) *value { return t.not(t.less(b, a)) }).asPredicate(),
	}
	if t.signed {
		formulas["Abs"] = of1(func(x *value) *value { return opIntMax.of(x, intSub(zero, x)) })
		formulas["ReLU"] = of1(func(x *value) *value { return opIntMax.of(x, zero) })
	}
	wide := t
	if t.element == octets {
		wide.element = f32
	}
	formulas["ShiftLeft"] = of2(func(a, n *value) *value { return wide.shift(opShiftLeft, a, n) }).in(wide.element)
	formulas["ShiftRight"] = of2(wide.shiftRight).in(wide.element)
	if t.size < 8 {
		d := divider{lanesOf(2 * t.size)}
		formulas["Div"], formulas["Rem"] = d.formulas(opTrunc)
		formulas["FloorDiv"], formulas["Mod"] = d.formulas(opFloor)
	}
	if t.size >= 4 && t.signed {
		formulas["Index"] = formula{arity: 2, body: of2(t.index).body, result: u32}
	}
	if t.size == 4 && !t.signed {
		formulas["Random"] = formula{arity: 3, body: threefry}
	}
	return formulas
}

func (t integers) either(ifSigned, ifNot op) op {
	if t.signed {
		return ifSigned
	}
	return ifNot
}

func (t integers) less(a, b *value) *value {
	if !t.signed {
		return t.not(intEqual(opUintMax.of(a, b), a))
	}
	return intLess(a, b)
}

func (t integers) sign(x *value) *value {
	if !t.signed {
		return opUintMin.of(x, t.integer(1))
	}
	return intSub(intLess(x, pattern(0)), intLess(pattern(0), x))
}

// index is ir.Index.
func (t integers) index(i, size *value) *value {
	negative := intLess(i, pattern(0))
	inRange := intLess(xor(i, negative), size)
	return or(intAdd(i, and(size, negative)), t.not(inRange))
}

func (t integers) mul(a, b *value) *value {
	if t.size < 8 {
		return opIntMul.of(a, b)
	}
	cross := intAdd(opMulWords.of(shiftRight(a, 32), b), opMulWords.of(a, shiftRight(b, 32)))
	return intAdd(opMulWords.of(a, b), shiftLeft(cross, 32))
}

// shift gives 0 for a count that is negative, or not less than the lanes' width.
func (t integers) shift(o op, x, count *value) *value {
	return and(o.of(x, count), intEqual(shiftRight(count, log2(8*t.size)), pattern(0)))
}

func (t integers) shiftRight(x, count *value) *value {
	if !t.signed {
		return t.shift(opShiftRight, x, count)
	}
	negative := intLess(x, pattern(0))
	return xor(t.shift(opShiftRight, xor(x, negative), count), negative)
}

// A divider divides integers as floats, of so many more bits that a quotient
// never rounds to a whole number that it is not.
type divider struct{ element }

// formulas returns the quotient, rounded by o, and its remainder. Both are 0 for a divisor of 0.
func (d divider) formulas(o op) (quotient, remainder formula) {
	finish := func(result func(a, b, q *value) *value) formula {
		return of2(func(a, b *value) *value {
			x, y := d.smallToFloat(a), d.smallToFloat(b)
			return choose(intEqual(b, pattern(0)), pattern(0), d.tag(result(x, y, o.of(div(x, y)))))
		}).in(d.element)
	}
	return finish(func(_, _, q *value) *value { return q }), finish(func(a, b, q *value) *value { return sub(a, mul(q, b)) })
}

// magic is the float to which adding a small whole number adds the same to its bits.
func (e element) magic() *value { return e.number(math.Ldexp(1.5, e.fractionBits())) }

// tag returns a value whose low bits hold x, a small whole number, as an integer.
func (e element) tag(x *value) *value { return add(x, e.magic()) }

// smallToFloat converts an integer of up to 32 bits.
func (e element) smallToFloat(n *value) *value {
	if e.size == 4 {
		return opToFloat.of(n)
	}
	return sub(intAdd(n, e.magic()), e.magic())
}

// boolFormulas take any byte but 0 for true.
func boolFormulas() map[string]formula {
	e, one := octets, octets.integer(1)
	truth := func(x *value) *value { return opUintMin.of(x, one) }
	both := of2(func(a, b *value) *value { return truth(opUintMin.of(a, b)) })
	either := of2(func(a, b *value) *value { return truth(or(a, b)) })
	differ := of2(func(a, b *value) *value { return xor(truth(a), truth(b)) })
	isFalse := func(x *value) *value { return intEqual(x, pattern(0)) }
	return map[string]formula{
		"And": both, "Min": both, "Or": either, "Max": either, "Xor": differ, "NotEqual": differ,
		"Not":       of1(isFalse).asPredicate(),
		"Equal":     of2(func(a, b *value) *value { return intEqual(isFalse(a), isFalse(b)) }).asPredicate(),
		"Less":      of2(func(a, b *value) *value { return and(isFalse(a), truth(b)) }),
		"LessEqual": of2(func(a, b *value) *value { return or(isFalse(a), e.not(isFalse(b))) }).asPredicate(),
	}
}

// A byteRotator is a machine that rotates lanes by whole bytes in one instruction.
type byteRotator interface{ rotateBytes(dst, src vec, left int) }

// A bitRotator is a machine that rotates lanes by any distance in one instruction.
type bitRotator interface{ rotateBits(dst, src vec, left int) }

// rotate overwrites spare.
func (u *unit) rotate(dst, src vec, left int, spare vec) {
	if r, ok := u.machine.(bitRotator); ok {
		r.rotateBits(dst, src, left)
		return
	}
	if r, ok := u.machine.(byteRotator); ok && left%8 == 0 {
		r.rotateBytes(dst, src, left/8)
		return
	}
	u.shift(spare, src, left)
	u.shift(dst, src, left-8*u.size)
	u.apply(opOr, dst, dst, spare)
}

// threefry is ir.Random. It loads the keys afresh for each use, which leaves
// vecs for more copies of so serial a computation.
func threefry(e element, v ...*value) *value {
	parity := xor(xor(v[1].again(), v[2].again()), pattern(0x1bd11bda))
	key := func(i int) *value {
		if i%3 < 2 {
			return v[1+i%3].again()
		}
		return parity
	}
	x, y := intAdd(v[0], key(0)), key(1)
	for group := 1; group <= 5; group++ {
		for _, turn := range [2][4]int{{17, 29, 16, 24}, {13, 15, 26, 6}}[group%2] {
			x = intAdd(x, y)
			y = xor(rotateLeft(y, turn), x)
		}
		x, y = intAdd(x, key(group)), intAdd(y, intAdd(key(group+1), e.integer(int64(group))))
	}
	return x
}
