package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	x86 "github.com/mmcloughlin/avo/reg"
)

// avx2 is the machine of amd64 processors with AVX2, FMA and F16C.
type avx2 struct {
	amd64
	masks  operand.Mem // a vector of zeros between two of ones
	pieces int         // numbers the labels of storePart
}

// scratch is the vector that a machine keeps for itself.
const scratch vec = numVecs

var ymms = [...]x86.VecPhysical{
	x86.Y0, x86.Y1, x86.Y2, x86.Y3, x86.Y4, x86.Y5, x86.Y6, x86.Y7,
	x86.Y8, x86.Y9, x86.Y10, x86.Y11, x86.Y12, x86.Y13, x86.Y14, x86.Y15,
}

func ymm(v vec) operand.Op { return ymms[v] }
func xmm(v vec) operand.Op { return ymms[v].AsX() }

func newAVX2() *avx2 {
	m := &avx2{amd64: newAMD64()}
	m.masks = m.data("masks", laneMasks()...)
	return m
}

// laneMasks returns a vector of ones, one of zeros and one of ones. A window on
// them has any number of lanes set at either end.
func laneMasks() []uint64 {
	ones := slices.Repeat([]uint64{1<<64 - 1}, vectorBytes/8)
	return slices.Concat(ones, make([]uint64, len(ones)), ones)
}

func (m *avx2) begin(name, signature string, e element) {
	m.pieces = 0
	m.amd64.begin(name, signature, e)
}

func (m *avx2) vectorSize() int { return vectorBytes }
func (m *avx2) registers() int  { return numVecs }

func (m *avx2) argVec(dst vec, name string) { m.splat(dst, address(m.c.Param(name))) }
func (m *avx2) result(src vec)              { m.first(address(m.c.ReturnIndex(0)), src) }

func (m *avx2) load(dst vec, src mem, stored element) {
	if resized(stored, m.e) {
		m.widening(stored)(m.at(src), ymm(dst))
		return
	}
	switch stored {
	case f16:
		m.c.VCVTPH2PS(m.at(src), ymm(dst))
	case bf16:
		m.c.VPMOVZXWD(m.at(src), ymm(dst))
		m.shift(dst, dst, 16)
	case i8, e4m3, e5m2:
		m.c.VPMOVSXBD(m.at(src), ymm(dst))
	case i8Pairs:
		m.c.VPMOVSXBW(m.at(src), ymm(dst))
	default:
		m.c.VMOVUPS(m.at(src), ymm(dst))
	}
}

// toNearest is the rounding mode of a conversion to F16.
const toNearest operand.U8 = 0

func (m *avx2) store(dst mem, src vec, stored element) {
	if resized(stored, m.e) {
		m.storeResized(dst, src, stored)
		return
	}
	switch stored {
	case f16:
		m.c.VCVTPS2PH(toNearest, ymm(src), m.at(dst))
	case bf16:
		m.shift(scratch, src, -16)
		m.c.VPACKUSDW(ymm(scratch), ymm(scratch), ymm(scratch))
		m.c.VPERMQ(operand.U8(0b10_00), ymm(scratch), ymm(scratch))
		m.c.VMOVUPS(xmm(scratch), m.at(dst))
	default:
		m.c.VMOVUPS(ymm(src), m.at(dst))
	}
}

func (m *avx2) loadPart(dst vec, src mem, count reg) {
	m.firstLanes(scratch, count)
	m.c.VMASKMOVPS(m.at(src), ymm(scratch), ymm(dst))
}

// storePart stores a piece for each bit of the count, because a masked store takes
// AMD's processors some twenty cycles.
func (m *avx2) storePart(dst mem, src vec, count reg) {
	at := operand.Mem{Base: m.c.GP64()}
	m.c.LEAQ(m.at(dst), at.Base)
	m.c.VMOVAPS(ymm(src), ymm(scratch))
	for bytes := vectorBytes; bytes >= m.e.size; bytes /= 2 {
		m.pieces++
		skip := label(fmt.Sprint("piece", m.pieces))
		m.c.TESTQ(operand.U32(bytes/m.e.size), m.regs[count])
		m.c.JZ(operand.LabelRef(skip))
		switch bytes {
		case 32:
			m.c.VMOVUPS(ymm(scratch), at)
		case 16:
			m.c.VMOVUPS(xmm(scratch), at)
			m.c.VEXTRACTF128(operand.U8(1), ymm(scratch), xmm(scratch))
		case 8:
			m.c.VMOVSD(xmm(scratch), at)
			m.c.VMOVHLPS(xmm(scratch), xmm(scratch), xmm(scratch))
		default:
			m.c.VMOVSS(xmm(scratch), at)
		}
		if m.e.size < bytes && bytes < vectorBytes {
			m.c.ADDQ(operand.U8(bytes), at.Base)
		}
		m.mark(skip)
	}
}

func (m *avx2) loadHalves(dst vec, low, high mem) {
	m.c.VMOVUPS(m.at(low), xmm(dst))
	m.c.VINSERTF128(operand.U8(1), m.at(high), ymm(dst), ymm(dst))
}

func (m *avx2) storeHalf(dst mem, src vec, half int) {
	if half == 0 {
		m.c.VMOVUPS(xmm(src), m.at(dst))
	} else {
		m.c.VEXTRACTF128(operand.U8(1), ymm(src), m.at(dst))
	}
}

func (m *avx2) broadcast(dst vec, src mem)  { m.splat(dst, m.at(src)) }
func (m *avx2) storeFirst(dst mem, src vec) { m.first(m.at(dst), src) }

func (m *avx2) splat(dst vec, src operand.Mem) {
	pick(m.e, m.c.VBROADCASTSS, m.c.VBROADCASTSD)(src, ymm(dst))
}

func (m *avx2) first(dst operand.Mem, src vec) { pick(m.e, m.c.VMOVSS, m.c.VMOVSD)(xmm(src), dst) }

func (m *avx2) constant(dst vec, bits uint64) {
	if bits == 0 {
		m.c.VXORPS(xmm(dst), xmm(dst), xmm(dst))
		return
	}
	m.splat(dst, m.word(bits))
}

func (m *avx2) firstLanes(dst vec, count reg) {
	back := m.c.GP64()
	m.c.MOVQ(m.regs[count], back)
	m.c.NEGQ(back)
	m.mask(dst, back)
}

func (m *avx2) lastLanes(dst vec, count reg) { m.mask(dst, m.regs[count]) }

// mask loads the window that starts so many lanes after the zeros do.
func (m *avx2) mask(dst vec, lanes x86.Register) {
	base := m.c.GP64()
	m.c.LEAQ(m.masks, base)
	m.c.VMOVUPS(operand.Mem{Base: base, Disp: vectorBytes}.Idx(lanes, uint8(m.e.size)), ymm(dst))
}
