package main

import (
	"fmt"
	"strings"
)

type encoding struct {
	opcode uint32
	name   string
}

// Float ops have their opcodes for float32, and integer ops theirs for bytes.
var (
	neonExtraFloatOps = map[op]encoding{
		opFloor: {0x4e219800, "frintm"}, opCeil: {0x4ea18800, "frintp"},
		opRound: {0x4e218800, "frintn"}, opTrunc: {0x4ea19800, "frintz"},
		opToInt: {0x4ea1b800, "fcvtzs"}, opToFloat: {0x4e21d800, "scvtf"},
	}
	neonIntegerOps = map[op]encoding{
		opIntEqual: {0x6e208c00, "cmeq"}, opShiftLeft: {0x6e204400, "ushl"},
		opIntMin: {0x4e206c00, "smin"}, opIntMax: {0x4e206400, "smax"},
		opUintMin: {0x6e206c00, "umin"}, opUintMax: {0x6e206400, "umax"},
	}
)

// arrangement names the lanes of so many bytes in a register of so many.
func arrangement(lane, register int) string {
	return fmt.Sprint(register/lane, string("bhsd"[log2(lane)]))
}

// integer emits an integer instruction for the lanes' width.
func (m *neon) integer(opcode uint32, name string, regs ...int) {
	operands := strings.Repeat(", v%d."+arrangement(m.e.size, halfBytes), len(regs))
	m.word(opcode|uint32(log2(m.e.size))<<22, name+operands[1:], regs...)
}

// applyExtra is applyHalf for the ops that only package vector uses.
func (m *neon) applyExtra(o op, r ...int) {
	spare := scratch.low()
	switch {
	case o == opLessEqual:
		m.float(0x6e20e400, "fcmge", r[0], r[2], r[1])
	case o == opIntLess:
		m.integer(0x4e203400, "cmgt", r[0], r[2], r[1])
	case o == opIntMin && m.e.size == 8:
		m.applyExtra(opIntLess, spare, r[1], r[2])
		m.applyHalf(opSelect, spare, spare, r[1], r[2])
		m.move(r[0], spare)
	case o == opIntMax && m.e.size == 8:
		m.applyExtra(opIntLess, spare, r[1], r[2])
		m.applyHalf(opSelect, spare, spare, r[2], r[1])
		m.move(r[0], spare)
	case o == opShiftRight:
		m.integer(0x6e20b800, "neg", spare, r[2])
		m.applyExtra(opShiftLeft, r[0], r[1], spare)
	case o == opMulWords:
		m.narrow(scratch.low(), r[1], 4)
		m.narrow(scratch.high(), r[2], 4)
		m.word(0x2ea0c000, "umull v%d.2d, v%d.2s, v%d.2s", r[0], scratch.low(), scratch.high())
	case o == opSwap4:
		m.word(0x4ea00800, "rev64 v%d.4s, v%d.4s", r...)
	case o == opSwap8:
		m.emit("VEXT $8, V%[1]d.B16, V%[1]d.B16, V%d.B16", r[1], r[0])
	case neonIntegerOps[o] != encoding{}:
		m.integer(neonIntegerOps[o].opcode, neonIntegerOps[o].name, r...)
	default:
		m.float(neonExtraFloatOps[o].opcode, neonExtraFloatOps[o].name, r...)
	}
}

func (m *neon) swapHalves(dst, src vec) {
	m.move(scratch.low(), src.low())
	m.move(dst.low(), src.high())
	m.move(dst.high(), scratch.low())
}

// narrow keeps the low half, of so many bytes, of each lane.
func (m *neon) narrow(dst, src, size int) {
	m.word(0x0e212800|uint32(log2(size))<<22, "xtn v%d."+arrangement(size, 8)+", v%d."+arrangement(2*size, halfBytes), dst, src)
}

// extend doubles the lanes, of so many bytes, in the low or high half of src.
func (m *neon) extend(dst, src, size int, signed, high bool) {
	opcode, name, register := 0x0f00a400|uint32(size)<<19, "sxtl", 8
	if !signed {
		opcode, name = opcode|1<<29, "uxtl"
	}
	if high {
		opcode, name, register = opcode|1<<30, name+"2", halfBytes
	}
	m.word(opcode, name+" v%d."+arrangement(2*size, halfBytes)+", v%d."+arrangement(size, register), dst, src)
}

// resizedMove returns the instruction that moves one vector's worth of a stored type.
func (m *neon) resizedMove(stored element) string {
	return map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}[m.e.lanes()*stored.size]
}

func (m *neon) loadResized(dst vec, src mem, stored element) {
	lo, hi, signed := dst.low(), dst.high(), stored == i8 || stored == i32
	m.emit("%s %v, F%d", m.resizedMove(stored), src, lo)
	if stored == f32 {
		m.word(0x4e617800, "fcvtl2 v%d.2d, v%d.4s", hi, lo)
		m.word(0x0e617800, "fcvtl v%d.2d, v%d.2s", lo, lo)
		return
	}
	for size := stored.size; size < m.e.size; size *= 2 {
		if 2*size == m.e.size {
			m.extend(hi, lo, size, signed, true)
		}
		m.extend(lo, lo, size, signed, false)
	}
}

func (m *neon) storeResized(dst mem, src vec, stored element) {
	packed := scratch.low()
	if stored == f32 {
		m.word(0x0e616800, "fcvtn v%d.2s, v%d.2d", packed, src.low())
		m.word(0x4e616800, "fcvtn2 v%d.4s, v%d.2d", packed, src.high())
	} else {
		m.native("VUZP1", pick(m.e, "H8", "S4"), packed, src.low(), src.high())
		for size := m.e.size / 4; size >= stored.size; size /= 2 {
			m.narrow(packed, packed, size)
		}
	}
	m.emit("%s F%d, %v", m.resizedMove(stored), packed, dst)
}
