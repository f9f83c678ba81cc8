package main

import (
	"bytes"
	"fmt"
	"go/types"
	"math/bits"
	"slices"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon is the machine of arm64 processors. Vec v is registers 2v and 2v+1.
//
// R16, R17, R24 and R26 are temporaries, R25 points to the constants, and each
// frame has room for a vector at stage, through which partial vectors pass.
type neon struct {
	out       bytes.Buffer
	e         element
	signature *gotypes.Signature
	regs      int
	copies    int      // loops emitted by copyLanes, to name their labels
	lacksDot  bool     // see withoutDot
	pool      []uint64 // laneMasks, then each constant repeated to fill a register
}

const stage = 16

var neonRegs = [...]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23}

func (r reg) String() string { return fmt.Sprint("R", neonRegs[r]) }
func (a mem) String() string { return fmt.Sprintf("%d(%v)", a.disp, a.base) }

func (v vec) low() int  { return 2 * int(v) }
func (v vec) high() int { return 2*int(v) + 1 }

func newNEON() *neon {
	m := &neon{pool: laneMasks()}
	m.out.WriteString("#include \"textflag.h\"\n")
	return m
}

func (m *neon) emit(format string, args ...any) { fmt.Fprintf(&m.out, "\t"+format+"\n", args...) }

func (m *neon) begin(name, signature string, e element) {
	m.e, m.regs, m.copies, m.signature = e, 0, 0, must(gotypes.ParseSignature(signature))
	fmt.Fprintf(&m.out, "\nTEXT ·%s(SB), NOSPLIT, $%d-%d\n", name, stage+vectorBytes, m.signature.Bytes())
	m.emit("MOVD $constants<>(SB), R25")
}

func (m *neon) ret() { m.emit("RET") }

func (m *neon) text() ([]byte, error) {
	m.out.WriteByte('\n')
	for i, word := range m.pool {
		fmt.Fprintf(&m.out, "DATA constants<>+%d(SB)/8, $%#016x\n", 8*i, word)
	}
	fmt.Fprintf(&m.out, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 8*len(m.pool))
	return m.out.Bytes(), nil
}

func (m *neon) vectorSize() int { return vectorBytes }
func (m *neon) registers() int  { return numVecs }

func (m *neon) newReg() reg {
	m.regs++
	return reg(m.regs - 1)
}

func (m *neon) param(name string) gotypes.Component { return m.signature.Params().Lookup(name) }

func (m *neon) arg(dst reg, name string) {
	move, p := "MOVD", must(argument(m.param(name)).Resolve())
	if p.Type.Kind() == types.Bool {
		move = "MOVBU"
	}
	m.emit("%s %s, %v", move, p.Addr.Asm(), dst)
}

func (m *neon) argLen(dst reg, name string) {
	m.emit("MOVD %s, %v", address(m.param(name).Len()).Asm(), dst)
}

func (m *neon) argVec(dst vec, name string) { m.splat(dst, address(m.param(name)).Asm()) }

func (m *neon) result(src vec) {
	m.emit("%s F%d, %s", m.scalarMove(), src.low(), address(m.signature.Results().At(0)).Asm())
}

func (m *neon) scalarMove() string { return pick(m.e, "FMOVS", "FMOVD") }
func (m *neon) shape() string      { return map[int]string{1: "B16", 4: "S4", 8: "D2"}[m.e.size] }

func (m *neon) offset(dst, src reg, by int) {
	if by < 0 {
		m.emit("SUB $%d, %v, %v", -by, src, dst)
	} else {
		m.emit("ADD $%d, %v, %v", by, src, dst)
	}
}

func log2(n int) int { return bits.TrailingZeros(uint(n)) }

func (m *neon) addScaled(dst, a, b reg, scale int) {
	m.emit("ADD %v<<%d, %v, %v", b, log2(scale), a, dst)
}

func (m *neon) times(dst, src reg, factor int) { m.emit("LSL $%d, %v, %v", log2(factor), src, dst) }

func (m *neon) loadInt32(dst reg, src mem) { m.emit("MOVW %v, %v", src, dst) }
func (m *neon) loadInt(dst reg, src mem)   { m.emit("MOVD %v, %v", src, dst) }

func (m *neon) mark(l label) { fmt.Fprintf(&m.out, "\n%s:\n", l) }
func (m *neon) jump(l label) { m.emit("B %s", l) }

func (m *neon) jumpIfBelow(r reg, limit int, to label) {
	m.emit("CMP $%d, %v", limit, r)
	m.emit("BLT %s", to)
}

func (m *neon) jumpIfAtLeast(r reg, limit int, to label) {
	m.emit("CMP $%d, %v", limit, r)
	m.emit("BGE %s", to)
}

func (m *neon) loadPair(dst vec, src any) { m.emit("FLDPQ %v, (F%d, F%d)", src, dst.low(), dst.high()) }
func (m *neon) storePair(dst any, src vec) {
	m.emit("FSTPQ (F%d, F%d), %v", src.low(), src.high(), dst)
}

func (m *neon) load(dst vec, src mem, stored element) {
	if resized(stored, m.e) {
		m.loadResized(dst, src, stored)
		return
	}
	lo, hi := dst.low(), dst.high()
	if stored.size > 2 || stored == octets {
		m.loadPair(dst, src)
		return
	}
	m.emit("%s %v, F%d", [...]string{1: "FMOVD", 2: "FMOVQ"}[stored.size], src, lo)
	switch stored {
	case f16:
		m.word(0x4e217800, "fcvtl2 v%d.4s, v%d.8h", hi, lo)
		m.word(0x0e217800, "fcvtl v%d.4s, v%d.4h", lo, lo)
	case bf16:
		m.word(0x6e613800, "shll2 v%d.4s, v%d.8h, #16", hi, lo)
		m.word(0x2e613800, "shll v%d.4s, v%d.4h, #16", lo, lo)
	case i8Pairs:
		m.word(0x4f08a400, "sxtl2 v%d.8h, v%d.16b", hi, lo)
		m.word(0x0f08a400, "sxtl v%d.8h, v%d.8b", lo, lo)
	default:
		m.word(0x0f08a400, "sxtl v%d.8h, v%d.8b", lo, lo)
		m.word(0x4f10a400, "sxtl2 v%d.4s, v%d.8h", hi, lo)
		m.word(0x0f10a400, "sxtl v%d.4s, v%d.4h", lo, lo)
	}
}

func (m *neon) store(dst mem, src vec, stored element) {
	if resized(stored, m.e) {
		m.storeResized(dst, src, stored)
		return
	}
	switch stored {
	case f16:
		m.word(0x0e216800, "fcvtn v%d.4h, v%d.4s", scratch.low(), src.low())
		m.word(0x4e216800, "fcvtn2 v%d.8h, v%d.4s", scratch.low(), src.high())
	case bf16:
		m.native("VUZP2", "H8", scratch.low(), src.low(), src.high())
	default:
		m.storePair(dst, src)
		return
	}
	m.emit("FMOVQ F%d, %v", scratch.low(), dst)
}

func (m *neon) loadPart(dst vec, src mem, count reg) {
	m.emit("STP (ZR, ZR), %d(RSP)", stage)
	m.emit("STP (ZR, ZR), %d(RSP)", stage+16)
	m.copyLanes(src, count, "R16", "R17")
	m.loadPair(dst, fmt.Sprint(stage, "(RSP)"))
}

func (m *neon) storePart(dst mem, src vec, count reg) {
	m.storePair(fmt.Sprint(stage, "(RSP)"), src)
	m.copyLanes(dst, count, "R17", "R16")
}

// copyLanes points R16 to a and R17 to the stage, and copies from one to the other.
func (m *neon) copyLanes(a mem, count reg, from, to string) {
	m.copies++
	move, top := pick(m.e, "MOVW", "MOVD"), label(fmt.Sprint("copy", m.copies))
	m.emit("ADD $%d, %v, R16", a.disp, a.base)
	m.emit("ADD $%d, RSP, R17", stage)
	m.emit("MOVD %v, R26", count)
	m.mark(top)
	m.emit("%s.P %d(%s), R24", move, m.e.size, from)
	m.emit("%s.P R24, %d(%s)", move, m.e.size, to)
	m.emit("SUB $1, R26")
	m.emit("CBNZ R26, %s", top)
}

func (m *neon) loadHalves(dst vec, low, high mem) {
	m.emit("FMOVQ %v, F%d", low, dst.low())
	m.emit("FMOVQ %v, F%d", high, dst.high())
}

func (m *neon) storeHalf(dst mem, src vec, half int) { m.emit("FMOVQ F%d, %v", src.low()+half, dst) }

func (m *neon) broadcast(dst vec, src mem)  { m.splat(dst, src) }
func (m *neon) storeFirst(dst mem, src vec) { m.emit("%s F%d, %v", m.scalarMove(), src.low(), dst) }

func (m *neon) prefetch(a mem) {
	m.emit("ADD $%d, %v, R16", a.disp, a.base) // PRFM takes few offsets
	m.emit("PRFM (R16), PLDL1KEEP")
}

func (m *neon) prefetchSum(a mem, b reg) {
	m.emit("ADD %v, %v, R16", a.base, b)
	m.emit("PRFM %d(R16), PLDL1KEEP", a.disp)
}

func (m *neon) splat(dst vec, src any) {
	m.emit("%s %v, F%d", m.scalarMove(), src, dst.low())
	for _, r := range []int{dst.high(), dst.low()} {
		m.emit("VDUP V%d.%s[0], V%d.%s", dst.low(), m.shape()[:1], r, m.shape())
	}
}

func (m *neon) constant(dst vec, bits uint64) {
	if bits == 0 {
		m.emit("VMOVI $0, V%d.B16", dst.low())
		m.emit("VMOVI $0, V%d.B16", dst.high())
		return
	}
	word := pick(m.e, bits<<32|bits, bits)
	if !slices.Contains(m.pool, word) {
		m.pool = append(m.pool, word, word)
	}
	for _, r := range []int{dst.low(), dst.high()} {
		m.emit("FMOVQ %d(R25), F%d", 8*slices.Index(m.pool, word), r)
	}
}

func (m *neon) firstLanes(dst vec, count reg) { m.mask("SUB", dst, count) }
func (m *neon) lastLanes(dst vec, count reg)  { m.mask("ADD", dst, count) }

// mask loads the window that starts so many lanes before or after the zeros do.
func (m *neon) mask(direction string, dst vec, lanes reg) {
	m.emit("%s %v<<%d, R25, R16", direction, lanes, log2(m.e.size))
	m.loadPair(dst, fmt.Sprint(vectorBytes, "(R16)"))
}
