package main

import "github.com/mmcloughlin/avo/operand"

func (m avx512) apply(o op, dst vec, args ...vec) {
	c, a, to := m.c, zmm(args[0]), zmm(dst)
	switch o {
	case opSqrt:
		pick(m.e, c.VSQRTPS, c.VSQRTPD)(a, to)
	case opRound, opFloor, opCeil, opTrunc:
		pick(m.e, c.VRNDSCALEPS, c.VRNDSCALEPD)(roundingMode(o), a, to)
	case opToInt:
		c.VCVTTPS2DQ(a, to)
	case opToFloat:
		c.VCVTDQ2PS(a, to)
	case opSwap4, opSwap8:
		c.VPSHUFD(either(o == opSwap4, swapNeighbours, swapPairs), a, to)
	case opSwap16, opSwap32:
		c.VSHUFI32X4(either(o == opSwap16, swapNeighbours, swapPairs), a, a, to)
	case opMulAdd:
		m.mulAddIn(zmm, dst, args[0], args[1], args[2])
	case opSelect:
		m.choose(dst, args[0], args[1], args[2])
	case opLess, opEqual, opLessEqual:
		m.binary(o)(zmm(args[1]), a, truthMask)
		m.expand(dst, truthMask)
	case opIntEqual:
		pick(m.e, c.VPCMPEQD, c.VPCMPEQQ)(zmm(args[1]), a, truthMask)
		m.expand(dst, truthMask)
	case opIntLess:
		pick(m.e, c.VPCMPGTD, c.VPCMPGTQ)(a, zmm(args[1]), truthMask)
		m.expand(dst, truthMask)
	case opMin, opMax:
		extreme(m, o, dst, args[0], args[1], wideScratch)
	case opAtMost, opAtLeast:
		m.binary(o)(a, zmm(args[1]), to)
	case opIntMin:
		pick(m.e, c.VPMINSD, c.VPMINSQ)(zmm(args[1]), a, to)
	case opIntMax:
		pick(m.e, c.VPMAXSD, c.VPMAXSQ)(zmm(args[1]), a, to)
	case opUintMin, opUintMax, opMulWords, opShiftLeft, opShiftRight:
		m.integerForm(o)(zmm(args[1]), a, to)
	case opAdd, opSub, opMul, opDiv, opAnd, opOr, opXor, opIntAdd, opIntSub, opIntMul:
		m.binary(o)(zmm(args[1]), a, to)
	default:
		panic(narrowOnly)
	}
}

// choose is opSelect, as a truth table. That instruction overwrites its first source.
func (m avx512) choose(dst, mask, yes, no vec) {
	sources := [3]vec{dst, yes, no}
	switch dst {
	case mask:
	case yes:
		sources[1] = mask
	case no:
		sources[2] = mask
	default:
		m.c.VMOVAPS(zmm(mask), zmm(dst))
		mask = dst
	}
	column := map[vec]uint8{sources[0]: 0xf0, sources[1]: 0xcc, sources[2]: 0xaa}
	table := column[mask]&column[yes] | ^column[mask]&column[no]
	m.c.VPTERNLOGD(operand.U8(table), zmm(sources[2]), zmm(sources[1]), zmm(dst))
}
