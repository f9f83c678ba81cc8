package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

// The quick way to widen an 8-bit float is through F16, which processors convert
// in one instruction, subnormals included.
//
// An E5M2 is the upper byte of an F16. An E4M3, with its sign extended and shifted
// left by 7, is an F16 of 1/256 its value, but for a copy of the sign in the
// exponent's top bit. Adding e4m3Unit flips that bit just for NaN, whose other
// bits are all ones. An XOR with the sum's bit thus sets it for NaN and else clears it.
const (
	e4m3Unit    = 1 << 7
	exponentTop = 1 << 14
	e4m3Scale   = 256
)

// fourTimes fills a word with a 16-bit pattern.
func fourTimes(pattern uint64) uint64 { return pattern * 0x0001_0001_0001_0001 }

func (m *avx2) loadFloat8(dst vec, src mem, stored element) {
	m.float8ToF16(xmm(dst), src, stored, xmm(scratch))
	m.c.VCVTPH2PS(xmm(dst), ymm(dst))
}

// loadFloat8 takes its spare register from those that AVX2's instructions can name.
// The kernels that widen leave that one free.
func (m avx512) loadFloat8(dst vec, src mem, stored element) {
	m.float8ToF16(ymm(dst), src, stored, ymm(scratch))
	m.c.VCVTPH2PS(ymm(dst), zmm(dst))
}

func (m *amd64) float8ToF16(h operand.Op, src mem, stored element, spare operand.Op) {
	m.c.VPMOVSXBW(m.at(src), h)
	if stored == e5m2 {
		m.c.VPSLLW(operand.U8(8), h, h)
	} else {
		m.c.VPSLLW(operand.U8(7), h, h)
		m.c.VPADDW(m.repeated(fourTimes(e4m3Unit)), h, spare)
		m.c.VPAND(m.repeated(fourTimes(exponentTop)), spare, spare)
		m.c.VPXOR(spare, h, h)
	}
}

// repeated returns 32 bytes of memory that are filled with a word.
func (m *amd64) repeated(word uint64) operand.Mem {
	name := fmt.Sprintf("all%x", word)
	if _, ok := m.pool[name]; !ok {
		m.pool[name] = m.data(name, slices.Repeat([]uint64{word}, vectorBytes/8)...)
	}
	return m.pool[name]
}

func (m *neon) loadFloat8(dst vec, src mem, stored element) {
	lo, hi, spare := dst.low(), dst.high(), scratch.low()
	m.emit("FMOVD %v, F%d", src, lo)
	if stored == e5m2 {
		m.word(0x2e213800, "shll v%d.8h, v%d.8b, #8", lo, lo)
	} else {
		m.word(0x0f0fa400, "sshll v%d.8h, v%d.8b, #7", lo, lo)
		m.word(0x4f048400, "movi v%d.8h, #0x80", spare)
		m.word(0x4f02a400, "movi v%d.8h, #0x40, lsl #8", hi)
		m.native("VADD", "H8", spare, spare, lo)
		m.native("VAND", "B16", spare, spare, hi)
		m.native("VEOR", "B16", lo, lo, spare)
	}
	m.word(0x4e217800, "fcvtl2 v%d.4s, v%d.8h", hi, lo)
	m.word(0x0e217800, "fcvtl v%d.4s, v%d.4h", lo, lo)
}
