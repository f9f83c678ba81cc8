package main

import (
	"encoding/binary"
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

// Orders in which a shuffle takes four parts.
const (
	swapNeighbours operand.U8 = 0b10_11_00_01
	swapPairs      operand.U8 = 0b01_00_11_10
)

// applyExtra emits the ops that only package vector uses, and those on octets.
func (m *avx2) applyExtra(o op, dst vec, args ...vec) {
	c, a, to := m.c, ymm(args[0]), ymm(dst)
	switch o {
	case opRound, opFloor, opCeil, opTrunc:
		pick(m.e, c.VROUNDPS, c.VROUNDPD)(roundingMode(o), a, to)
	case opLessEqual:
		m.binary(o)(ymm(args[1]), a, to)
	case opToInt:
		c.VCVTTPS2DQ(a, to)
	case opToFloat:
		c.VCVTDQ2PS(a, to)
	case opSwap4:
		c.VPSHUFD(swapNeighbours, a, to)
	case opSwap8:
		c.VPSHUFD(swapPairs, a, to)
	case opSwap16:
		c.VPERM2I128(operand.U8(1), a, a, to)
	case opSelect:
		c.VPBLENDVB(a, ymm(args[1]), ymm(args[2]), to)
	case opIntMul:
		m.multiplyOctets(to, a, ymm(args[1]))
	default:
		m.integer(o, dst, args[0], args[1])
	}
}

func roundingMode(o op) operand.U8 {
	const quietly = 8
	return map[op]operand.U8{opRound: 0, opFloor: 1, opCeil: 2, opTrunc: 3}[o] | quietly
}

// integerForm returns the instruction of an op on integers, or nil if AVX2 has none.
func (m *amd64) integerForm(o op) instruction {
	c := m.c
	return map[op][3]instruction{ // for lanes of 1, 4 and 8 bytes
		opIntAdd:     {c.VPADDB},
		opIntSub:     {c.VPSUBB},
		opIntEqual:   {c.VPCMPEQB, c.VPCMPEQD, c.VPCMPEQQ},
		opIntLess:    {c.VPCMPGTB, c.VPCMPGTD, c.VPCMPGTQ},
		opIntMin:     {c.VPMINSB, c.VPMINSD},
		opIntMax:     {c.VPMAXSB, c.VPMAXSD},
		opUintMin:    {c.VPMINUB, c.VPMINUD},
		opUintMax:    {c.VPMAXUB, c.VPMAXUD},
		opMulWords:   {2: c.VPMULUDQ},
		opShiftLeft:  {1: c.VPSLLVD, 2: c.VPSLLVQ},
		opShiftRight: {1: c.VPSRLVD, 2: c.VPSRLVQ},
	}[o][m.e.size/4]
}

func (m *avx2) integer(o op, dst, a, b vec) {
	switch f := m.integerForm(o); {
	case o == opIntLess:
		f(ymm(a), ymm(b), ymm(dst))
	case f != nil:
		f(ymm(b), ymm(a), ymm(dst))
	case o == opIntMin:
		m.integer(opIntLess, scratch, a, b)
		m.apply(opSelect, dst, scratch, a, b)
	default:
		m.integer(opIntLess, scratch, a, b)
		m.apply(opSelect, dst, scratch, b, a)
	}
}

// multiplyOctets takes the odd and the even bytes in turn, in lanes of 16 bits.
func (m *avx2) multiplyOctets(dst, a, b operand.Op) {
	odd := ymm(scratch)
	m.c.VPAND(m.table("oddBytes", func(i int) int { return -(i % 2) }), b, odd)
	m.c.VPMADDUBSW(odd, a, odd)
	m.c.VPSLLW(operand.U8(8), odd, odd)
	m.c.VPMULLW(b, a, dst)
	m.c.VPAND(m.table("evenBytes", func(i int) int { return i%2 - 1 }), dst, dst)
	m.c.VPOR(odd, dst, dst)
}

// rotateBytes implements byteRotator.
func (m *avx2) rotateBytes(dst, src vec, left int) {
	size := m.e.size
	order := m.table(fmt.Sprint("rotate", left, "of", size), func(i int) int { return i%halfBytes/size*size + (i+size-left)%size })
	m.c.VPSHUFB(order, ymm(src), ymm(dst))
}

// table returns a constant vector, given each of its bytes.
func (m *avx2) table(name string, at func(i int) int) operand.Mem {
	if _, ok := m.pool[name]; !ok {
		var bytes [vectorBytes]byte
		for i := range bytes {
			bytes[i] = byte(at(i))
		}
		words := make([]uint64, vectorBytes/8)
		must(binary.Decode(bytes[:], binary.LittleEndian, words))
		m.pool[name] = m.data(name, words...)
	}
	return m.pool[name]
}

// widening returns the instruction that loads a resized type.
func (m *amd64) widening(stored element) instruction {
	c := m.c
	return map[element]instruction{
		i8: c.VPMOVSXBQ, u8: pick(m.e, c.VPMOVZXBD, c.VPMOVZXBQ), u16: pick(m.e, c.VPMOVZXWD, c.VPMOVZXWQ),
		i32: c.VPMOVSXDQ, u32: c.VPMOVZXDQ, f32: c.VCVTPS2PD,
	}[stored]
}

// storeResized gathers the bytes that each half of src keeps at that half's start.
func (m *avx2) storeResized(dst mem, src vec, stored element) {
	if stored == f32 {
		m.c.VCVTPD2PSY(ymm(src), xmm(scratch))
		m.c.VMOVUPS(xmm(scratch), m.at(dst))
		return
	}
	kept := halfBytes / m.e.size * stored.size
	order := m.table(fmt.Sprint("low", stored.size, "of", m.e.size), func(i int) int {
		return i%kept/stored.size*m.e.size + i%stored.size
	})
	m.c.VPSHUFB(order, ymm(src), ymm(scratch))
	if kept == halfBytes/2 {
		m.c.VPERMQ(operand.U8(0b10_00), ymm(scratch), ymm(scratch))
		m.c.VMOVUPS(xmm(scratch), m.at(dst))
		return
	}
	m.storeStart(dst, scratch, kept)
	m.c.VEXTRACTI128(operand.U8(1), ymm(scratch), xmm(scratch))
	m.storeStart(mem{dst.base, dst.disp + kept}, scratch, kept)
}

func (m *avx2) storeStart(dst mem, src vec, bytes int) {
	if bytes == 2 {
		m.c.VPEXTRW(operand.U8(0), xmm(src), m.at(dst))
	} else {
		m.c.VMOVD(xmm(src), m.at(dst))
	}
}

// packTruths implements truthPacker. Packing works within halves, so the bytes
// need putting in order afterwards.
func (m *avx2) packTruths(dst mem, masks [4]vec) {
	c, v, w := m.c, masks[0], masks[2]
	c.VPACKSSDW(ymm(masks[1]), ymm(v), ymm(v))
	c.VPACKSSDW(ymm(masks[3]), ymm(w), ymm(w))
	c.VPACKSSWB(ymm(w), ymm(v), ymm(v))
	c.VEXTRACTI128(operand.U8(1), ymm(v), xmm(w))
	c.VPUNPCKHDQ(xmm(w), xmm(v), xmm(scratch))
	c.VPUNPCKLDQ(xmm(w), xmm(v), xmm(v))
	if m.e.size == 8 {
		c.VPACKSSWB(xmm(scratch), xmm(v), xmm(v))
		c.VPABSB(xmm(v), xmm(v))
		c.VMOVUPS(xmm(v), m.at(dst))
		return
	}
	c.VINSERTI128(operand.U8(1), xmm(scratch), ymm(v), ymm(v))
	c.VPABSB(ymm(v), ymm(v))
	c.VMOVUPS(ymm(v), m.at(dst))
}
