package main

import "github.com/mmcloughlin/avo/operand"

func (m *avx2) apply(o op, dst vec, args ...vec) {
	if o >= opFloor || m.e == octets && (o == opSelect || o >= opIntAdd) {
		m.applyExtra(o, dst, args...)
		return
	}
	switch o {
	case opSqrt:
		pick(m.e, m.c.VSQRTPS, m.c.VSQRTPD)(ymm(args[0]), ymm(dst))
	case opMulAdd:
		m.mulAddIn(ymm, dst, args[0], args[1], args[2])
	case opSelect:
		m.c.VBLENDVPS(ymm(args[0]), ymm(args[1]), ymm(args[2]), ymm(dst))
	case opMin, opMax:
		extreme(m, o, dst, args[0], args[1], scratch)
	case opAtMost, opAtLeast: // of a NaN and a number, these return Intel's second source
		m.binary(o)(ymm(args[0]), ymm(args[1]), ymm(dst))
	default:
		m.binary(o)(ymm(args[1]), ymm(args[0]), ymm(dst))
	}
}

type instruction = func(...operand.Op)

// binary returns the instruction of an op that needs just one.
func (m *amd64) binary(o op) instruction {
	c := m.c
	with := func(imm uint8, f instruction) instruction {
		return func(ops ...operand.Op) { f(append([]operand.Op{operand.U8(imm)}, ops...)...) }
	}
	const equal, less, lessEqual, evens = 0x00, 0x11, 0x12, 0b10_00_10_00
	forms := map[op][2]instruction{
		opAdd:       {c.VADDPS, c.VADDPD},
		opSub:       {c.VSUBPS, c.VSUBPD},
		opMul:       {c.VMULPS, c.VMULPD},
		opDiv:       {c.VDIVPS, c.VDIVPD},
		opAtMost:    {c.VMINPS, c.VMINPD},
		opAtLeast:   {c.VMAXPS, c.VMAXPD},
		opLess:      {with(less, c.VCMPPS), with(less, c.VCMPPD)},
		opLessEqual: {with(lessEqual, c.VCMPPS), with(lessEqual, c.VCMPPD)},
		opEqual:     {with(equal, c.VCMPPS), with(equal, c.VCMPPD)},
		opAnd:       {c.VANDPS, c.VANDPD},
		opOr:        {c.VORPS, c.VORPD},
		opXor:       {c.VXORPS, c.VXORPD},
		opIntAdd:    {c.VPADDD, c.VPADDQ},
		opIntSub:    {c.VPSUBD, c.VPSUBQ},
		opIntMul:    {c.VPMULLD},
		opZipLow:    {c.VUNPCKLPS, c.VUNPCKLPD},
		opZipHigh:   {c.VUNPCKHPS, c.VUNPCKHPD},
		opZipLow64:  {c.VUNPCKLPD, c.VUNPCKLPD},
		opZipHigh64: {c.VUNPCKHPD, c.VUNPCKHPD},
		opEvens:     {with(evens, c.VSHUFPS), c.VUNPCKLPD},
	}[o]
	return pick(m.e, forms[0], forms[1])
}

func (m *amd64) overwritesFactors() bool { return true }

// mulAddIn emits opMulAdd on the registers that in names.
func (m *amd64) mulAddIn(in func(vec) operand.Op, dst, a, b, c vec) {
	if dst == b {
		a, b = b, a
	}
	if dst == a {
		pick(m.e, m.c.VFMADD213PS, m.c.VFMADD213PD)(in(c), in(b), in(dst))
		return
	}
	if dst != c {
		m.c.VMOVAPS(in(c), in(dst))
	}
	pick(m.e, m.c.VFMADD231PS, m.c.VFMADD231PD)(in(b), in(a), in(dst))
}

// extreme runs the instruction both ways round. The two results differ only if
// they are zeros of unlike signs, or one is NaN, and then their OR is −0 or NaN.
func extreme(m machine, o op, dst, a, b, spare vec) {
	quick := opAtMost
	if o == opMax {
		quick = opAtLeast
	}
	m.apply(quick, spare, a, b)
	m.apply(quick, dst, b, a)
	if o == opMin {
		m.apply(opOr, dst, dst, spare)
		return
	}
	m.apply(opXor, spare, spare, dst)
	m.apply(opOr, dst, dst, spare)
	m.apply(opSub, dst, dst, spare) // turns that −0 into 0, and changes nothing else
}

func (m *avx2) shift(dst, src vec, left int) {
	if left > 0 {
		pick(m.e, m.c.VPSLLD, m.c.VPSLLQ)(operand.U8(left), ymm(src), ymm(dst))
	} else {
		pick(m.e, m.c.VPSRLD, m.c.VPSRLQ)(operand.U8(-left), ymm(src), ymm(dst))
	}
}

func (m *avx2) fold(o op, v, spare vec) {
	m.c.VEXTRACTF128(operand.U8(1), ymm(v), xmm(spare))
	m.apply(o, v, v, spare)
	m.apply(opZipHigh64, spare, v, v)
	m.apply(o, v, v, spare)
	if m.e.size == 4 {
		m.c.VMOVSHDUP(xmm(v), xmm(spare))
		m.apply(o, v, v, spare)
	}
}

func (m *avx2) accumulate(sums, factors []vec, src mem, spare vec) {
	m.broadcast(spare, src)
	for i, sum := range sums {
		if !m.e.isInteger() {
			m.apply(opMulAdd, sum, factors[i], spare, sum)
			continue
		}
		switch m.e {
		case pairs:
			m.c.VPMADDWD(ymm(factors[i]), ymm(spare), ymm(scratch))
		case quads:
			m.c.VPMADDUBSW(ymm(factors[i]), ymm(spare), ymm(scratch))
			m.c.VPMADDWD(m.shortOnes(), ymm(scratch), ymm(scratch))
		default:
			m.c.VPMULLD(ymm(factors[i]), ymm(spare), ymm(scratch))
		}
		m.apply(opIntAdd, sum, sum, scratch)
	}
}

// shortOnes returns a vector in memory of 16-bit ones, for which a tile has no register left.
func (m *avx2) shortOnes() operand.Mem {
	const name, ones = "shortOnes", 0x0001_0001_0001_0001
	if _, ok := m.pool[name]; !ok {
		m.pool[name] = m.data(name, ones, ones, ones, ones)
	}
	return m.pool[name]
}
