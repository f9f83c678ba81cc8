package main

import (
	"cmp"
	"fmt"
)

// word emits an instruction that Go's assembler lacks, with its text in Arm's
// syntax. The registers are the destination and one or two sources.
func (m *neon) word(opcode uint32, format string, regs ...int) {
	args := make([]any, len(regs))
	for i, r := range regs {
		opcode |= uint32(r) << [...]int{0, 5, 16}[i]
		args[i] = r
	}
	m.emit("WORD $%#08x // %s", opcode, fmt.Sprintf(format, args...))
}

// float emits a floating-point instruction, given its opcode for float32.
func (m *neon) float(opcode uint32, name string, regs ...int) {
	operand := pick(m.e, " v%d.4s", " v%d.2d")
	format := name + operand
	for range regs[1:] {
		format += "," + operand
	}
	m.word(opcode|pick[uint32](m.e, 0, doubleBit), format, regs...)
}

const doubleBit = 1 << 22

// native emits an instruction that Go's assembler has.
func (m *neon) native(name, shape string, dst, a, b int) {
	m.emit("%s V%d.%[5]s, V%[3]d.%[5]s, V%[4]d.%[5]s", name, b, a, dst, shape)
}

func (m *neon) move(dst, src int) {
	if dst != src {
		m.emit("VMOV V%d.B16, V%d.B16", src, dst)
	}
}

var neonFloatOps = map[op]struct {
	opcode uint32
	name   string
}{
	opAdd:     {0x4e20d400, "fadd"},
	opSub:     {0x4ea0d400, "fsub"},
	opMul:     {0x6e20dc00, "fmul"},
	opDiv:     {0x6e20fc00, "fdiv"},
	opSqrt:    {0x6ea1f800, "fsqrt"},
	opMin:     {0x4ea0f400, "fmin"},
	opMax:     {0x4e20f400, "fmax"},
	opAtMost:  {0x4ea0f400, "fmin"},
	opAtLeast: {0x4e20f400, "fmax"},
	opEqual:   {0x4e20e400, "fcmeq"},
}

// neonNativeOps has no shape for an op that takes the element's.
var neonNativeOps = map[op]struct{ name, shape string }{
	opAnd:       {"VAND", "B16"},
	opOr:        {"VORR", "B16"},
	opXor:       {"VEOR", "B16"},
	opIntAdd:    {name: "VADD"},
	opIntSub:    {name: "VSUB"},
	opZipLow:    {name: "VZIP1"},
	opZipHigh:   {name: "VZIP2"},
	opZipLow64:  {"VZIP1", "D2"},
	opZipHigh64: {"VZIP2", "D2"},
	opEvens:     {name: "VUZP1"},
}

func (m *neon) apply(o op, dst vec, args ...vec) {
	if o == opSwap16 {
		m.swapHalves(dst, args[0])
		return
	}
	for half := range 2 {
		regs := []int{dst.low() + half}
		for _, a := range args {
			regs = append(regs, a.low()+half)
		}
		m.applyHalf(o, regs...)
	}
}

// applyHalf works on single registers, of which the first is the destination.
func (m *neon) applyHalf(o op, r ...int) {
	switch o {
	case opMulAdd:
		m.destructive("VFMLA", m.shape(), r[0], r[3], r[1], r[2])
	case opSelect:
		m.destructive("VBSL", "B16", r[0], r[1], r[2], r[3])
	case opLess:
		m.float(0x6ea0e400, "fcmgt", r[0], r[2], r[1])
	case opIntMul:
		m.integer(0x4e209c00, "mul", r...)
	default:
		if o >= opFloor {
			m.applyExtra(o, r...)
		} else if f, ok := neonFloatOps[o]; ok {
			m.float(f.opcode, f.name, r...)
		} else {
			n := neonNativeOps[o]
			m.native(n.name, cmp.Or(n.shape, m.shape()), r[0], r[1], r[2])
		}
	}
}

// destructive emits an instruction whose destination is also its first source.
func (m *neon) destructive(name, shape string, dst, first, a, b int) {
	work := dst
	if dst != first && (dst == a || dst == b) {
		work = scratch.low()
	}
	m.move(work, first)
	m.native(name, shape, work, a, b)
	m.move(dst, work)
}

func (m *neon) overwritesFactors() bool { return false }

func (m *neon) shift(dst, src vec, left int) {
	name := "VSHL"
	if left < 0 {
		name, left = "VUSHR", -left
	}
	for half := range 2 {
		m.emit("%s $%d, V%d.%[5]s, V%[4]d.%[5]s", name, left, src.low()+half, dst.low()+half, m.shape())
	}
}

func (m *neon) fold(o op, v, _ vec) {
	m.applyHalf(o, v.low(), v.low(), v.high())
	for bytes := 8; bytes >= m.e.size; bytes /= 2 {
		m.emit("VEXT $%d, V%[2]d.B16, V%[2]d.B16, V%d.B16", bytes, v.low(), v.high())
		m.applyHalf(o, v.low(), v.low(), v.high())
	}
}

func (m *neon) accumulate(sums, factors []vec, src mem, spare vec) {
	scalar := spare.low()
	m.emit("%s %v, F%d", m.scalarMove(), src, scalar)
	if m.e == pairs {
		m.emit("VDUP V%d.S[0], V%[1]d.S4", scalar)
	}
	for i := range 2 * len(sums) {
		sum, factor := sums[i/2].low()+i%2, factors[i/2].low()+i%2
		switch m.e {
		case f32:
			m.word(0x4f801000, "fmla v%d.4s, v%d.4s, v%d.s[0]", sum, factor, scalar)
		case f64:
			m.word(0x4f801000|doubleBit, "fmla v%d.2d, v%d.2d, v%d.d[0]", sum, factor, scalar)
		case i32:
			m.word(0x6f800000, "mla v%d.4s, v%d.4s, v%d.s[0]", sum, factor, scalar)
		case quads:
			m.word(0x4f80e000, "sdot v%d.4s, v%d.16b, v%d.4b[0]", sum, factor, scalar)
		case pairs: // a product of int8 values fits in 16 bits
			m.word(0x4e609c00, "mul v%d.8h, v%d.8h, v%d.8h", scratch.low(), factor, scalar)
			m.word(0x4e606800, "sadalp v%d.4s, v%d.8h", sum, scratch.low())
		}
	}
}
