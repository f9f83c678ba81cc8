package main

import (
	"github.com/mmcloughlin/avo/operand"
	x86 "github.com/mmcloughlin/avo/reg"
)

// avx512 is the machine of amd64 processors with AVX-512 and VNNI. Its vectors are
// twice as wide as any other machine's, and twice as many. It has only what products,
// mappings and sorts need, in lanes of 4 and 8 bytes.
type avx512 struct{ *amd64 }

const (
	wideBytes       = 64
	wideVecs        = 31
	wideScratch vec = wideVecs
)

// The mask registers.
var (
	partMask  = x86.K1 // the lanes that setPart chose
	truthMask = x86.K2 // the result of a comparison
)

var zmms = [...]x86.VecPhysical{
	x86.Z0, x86.Z1, x86.Z2, x86.Z3, x86.Z4, x86.Z5, x86.Z6, x86.Z7,
	x86.Z8, x86.Z9, x86.Z10, x86.Z11, x86.Z12, x86.Z13, x86.Z14, x86.Z15,
	x86.Z16, x86.Z17, x86.Z18, x86.Z19, x86.Z20, x86.Z21, x86.Z22, x86.Z23,
	x86.Z24, x86.Z25, x86.Z26, x86.Z27, x86.Z28, x86.Z29, x86.Z30, x86.Z31,
}

func zmm(v vec) operand.Op     { return zmms[v] }
func lowHalf(v vec) operand.Op { return zmms[v].AsY() }
func lowest(v vec) operand.Op  { return zmms[v].AsX() }

func newAVX512() avx512 { return avx512{new(newAMD64())} }

func (m avx512) vectorSize() int { return wideBytes }
func (m avx512) registers() int  { return wideVecs }

func (m avx512) argVec(dst vec, name string) { m.splat(dst, address(m.c.Param(name))) }
func (m avx512) broadcast(dst vec, src mem)  { m.splat(dst, m.at(src)) }

func (m avx512) splat(dst vec, src operand.Mem) {
	pick(m.e, m.c.VBROADCASTSS, m.c.VBROADCASTSD)(src, zmm(dst))
}

func (m avx512) result(src vec)              { m.first(address(m.c.ReturnIndex(0)), src) }
func (m avx512) storeFirst(dst mem, src vec) { m.first(m.at(dst), src) }

func (m avx512) first(dst operand.Mem, src vec) { pick(m.e, m.c.VMOVSS, m.c.VMOVSD)(lowest(src), dst) }

func (m avx512) constant(dst vec, bits uint64) {
	if bits == 0 {
		m.c.VPXORD(lowest(dst), lowest(dst), lowest(dst))
	} else {
		m.splat(dst, m.word(bits))
	}
}

func (m avx512) load(dst vec, src mem, stored element) {
	switch {
	case resized(stored, m.e):
		m.widening(stored)(m.at(src), zmm(dst))
	case stored == f16:
		m.c.VCVTPH2PS(m.at(src), zmm(dst))
	case stored == bf16:
		m.c.VPMOVZXWD(m.at(src), zmm(dst))
		m.shift(dst, dst, 16)
	case stored == i8:
		m.c.VPMOVSXBD(m.at(src), zmm(dst))
	default:
		m.c.VMOVUPS(m.at(src), zmm(dst))
	}
}

func (m avx512) store(dst mem, src vec, stored element) {
	switch c := m.c; {
	case stored.size == m.e.size:
		c.VMOVUPS(zmm(src), m.at(dst))
	case stored == f32:
		c.VCVTPD2PS(zmm(src), lowHalf(wideScratch))
		c.VMOVUPS(lowHalf(wideScratch), m.at(dst))
	case stored == f16:
		c.VCVTPS2PH(toNearest, zmm(src), m.at(dst))
	case stored == bf16:
		m.shift(wideScratch, src, -16)
		c.VPMOVDW(zmm(wideScratch), m.at(dst))
	default:
		narrowings := map[int]instruction{1: pick(m.e, c.VPMOVDB, c.VPMOVQB), 2: pick(m.e, c.VPMOVDW, c.VPMOVQW), 4: c.VPMOVQD}
		narrowings[stored.size](zmm(src), m.at(dst))
	}
}

// setPart implements partLoader.
func (m avx512) setPart(count reg) {
	bits := m.c.GP64()
	m.c.MOVQ(operand.I32(-1), bits)
	m.c.BZHIQ(m.regs[count], bits, bits)
	m.c.KMOVW(bits.As32(), partMask)
}

// loadSetPart implements partLoader.
func (m avx512) loadSetPart(dst vec, src mem) {
	pick(m.e, m.c.VMOVUPS_Z, m.c.VMOVUPD_Z)(m.at(src), partMask, zmm(dst))
}

func (m avx512) loadPart(dst vec, src mem, count reg) {
	m.setPart(count)
	m.loadSetPart(dst, src)
}

func (m avx512) storePart(dst mem, src vec, count reg) {
	m.setPart(count)
	pick(m.e, m.c.VMOVUPS, m.c.VMOVUPD)(zmm(src), partMask, m.at(dst))
}

func (m avx512) firstLanes(dst vec, count reg) {
	m.setPart(count)
	m.expand(dst, partMask)
}

func (m avx512) lastLanes(dst vec, count reg) {
	others := m.newReg()
	m.c.MOVQ(operand.I32(wideBytes/m.e.size), m.regs[others])
	m.c.SUBQ(m.regs[count], m.regs[others])
	m.setPart(others)
	m.c.KNOTW(partMask, partMask)
	m.expand(dst, partMask)
}

// expand sets to all ones the lanes that a mask register names, and clears the others.
func (m avx512) expand(dst vec, mask operand.Op) {
	pick(m.e, m.c.VPMOVM2D, m.c.VPMOVM2Q)(mask, zmm(dst))
}

func (m avx512) accumulate(sums, factors []vec, src mem, spare vec) {
	m.broadcast(spare, src)
	for i, sum := range sums {
		switch m.e {
		case pairs:
			m.c.VPDPWSSD(zmm(factors[i]), zmm(spare), zmm(sum))
		case quads:
			m.c.VPDPBUSD(zmm(factors[i]), zmm(spare), zmm(sum))
		case i32:
			m.apply(opIntMul, wideScratch, factors[i], spare)
			m.apply(opIntAdd, sum, sum, wideScratch)
		default:
			m.apply(opMulAdd, sum, factors[i], spare, sum)
		}
	}
}

func (m avx512) fold(o op, v, spare vec) { spread(m, o, v, spare, m.e.size) }

func (m avx512) shift(dst, src vec, left int) {
	if left > 0 {
		pick(m.e, m.c.VPSLLD, m.c.VPSLLQ)(operand.U8(left), zmm(src), zmm(dst))
	} else {
		pick(m.e, m.c.VPSRLD, m.c.VPSRLQ)(operand.U8(-left), zmm(src), zmm(dst))
	}
}

// rotateBits implements bitRotator.
func (m avx512) rotateBits(dst, src vec, left int) {
	pick(m.e, m.c.VPROLD, m.c.VPROLQ)(operand.U8(left), zmm(src), zmm(dst))
}

// packTruths implements truthPacker.
func (m avx512) packTruths(dst mem, masks [4]vec) {
	registers, lanes := []operand.Op{x86.K3, x86.K4, x86.K5, x86.K6}, wideBytes/m.e.size
	for i, mask := range masks {
		pick(m.e, m.c.VPMOVD2M, m.c.VPMOVQ2M)(zmm(mask), registers[i])
	}
	join, joinPairs := pick(m.e, m.c.KUNPCKWD, m.c.KUNPCKBW), pick(m.e, m.c.KUNPCKDQ, m.c.KUNPCKWD)
	join(registers[0], registers[1], registers[0])
	join(registers[2], registers[3], registers[2])
	joinPairs(registers[0], registers[2], truthMask)
	truths := either(4*lanes == wideBytes, zmm, lowHalf)(masks[0])
	m.c.VPBROADCASTB_Z(m.word(1), truthMask, truths)
	m.c.VMOVUPS(truths, m.at(dst))
}

// oddGroups implements groupMasker.
func (m avx512) oddGroups(dst vec, groupBytes int) {
	lanes, bits := 0, m.c.GP32()
	for lane := range wideBytes / m.e.size {
		lanes |= lane * m.e.size / groupBytes % 2 << lane
	}
	m.c.MOVL(operand.U32(lanes), bits)
	m.c.KMOVW(bits, truthMask)
	m.expand(dst, truthMask)
}

const narrowOnly = "the kernel has no version for AVX-512"

func (avx512) loadHalves(vec, mem, mem) { panic(narrowOnly) }
func (avx512) storeHalf(mem, vec, int)  { panic(narrowOnly) }
