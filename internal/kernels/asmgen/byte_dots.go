package main

import (
	"fmt"
	"slices"
)

// A byteMultiplier is a machine that can take dot products of a group's codes.
type byteMultiplier interface {
	// readyCodes does what the dot products of a group have in common. It may change the codes.
	readyCodes(g group)

	// dotBytes sets each lane of sum to the dot product of that lane's bytes in all the
	// group's codes with the signed bytes at x, none of which is −128.
	dotBytes(sum vec, g group, x mem, spare0, spare1 vec)
}

// stepsInShorts returns how many sums of two products fit in 16 bits.
func (g group) stepsInShorts() int { return max(1, 128>>g.bits) }

func (a mem) plus(bytes int) mem { return mem{a.base, a.disp + bytes} }

// AVX2 multiplies unsigned bytes by signed ones, so signed codes give their signs to x.
func (m *avx2) readyCodes(g group) {
	if g.bits == 8 {
		for _, v := range g.codes {
			m.c.VPABSB(ymm(v), ymm(v))
		}
	}
}

func (m *avx2) dotBytes(sum vec, g group, x mem, shorts, product vec) {
	steps := min(g.stepsInShorts(), len(g.codes))
	for i, codes := range g.codes {
		partial := either(i < steps, sum, shorts)
		to := either(i%steps == 0, partial, product)
		m.broadcast(to, x.plus(4*i))
		if g.bits == 8 {
			m.c.VPSIGNB(m.at(g.stored.plus(i*vectorBytes)), ymm(to), ymm(to))
		}
		m.c.VPMADDUBSW(ymm(to), ymm(codes), ymm(to))
		if to != partial {
			m.c.VPADDW(ymm(to), ymm(partial), ymm(partial))
		}
		if i%steps == steps-1 {
			m.c.VPMADDWD(ymm(shortOnes), ymm(partial), ymm(partial))
			if partial != sum {
				m.apply(opIntAdd, sum, sum, partial)
			}
		}
	}
}

func (m *neon) readyCodes(group) {}

// withoutDot emits code for processors that have no sdot, such as the Raspberry Pi 4's.
func (m *neon) withoutDot(emit func()) {
	m.lacksDot = true
	emit()
	m.lacksDot = false
}

func (m *neon) dotBytes(sum vec, g group, x mem, bytes, spare vec) {
	m.constant(sum, 0)
	for i, codes := range g.codes {
		source, lane := bytes.low()+i/4, uint32(i%4)
		if lane == 0 {
			m.emit("FMOVQ %v, F%d", x.plus(4*i), source)
		}
		if m.lacksDot {
			m.emit("VDUP V%d.S[%d], V%d.S4", source, lane, spare.low())
		}
		for h := range 2 {
			if !m.lacksDot {
				m.word(0x4f80e000|lane&1<<21|lane>>1<<11, fmt.Sprintf("sdot v%%d.4s, v%%d.16b, v%%d.4b[%d]", lane), sum.low()+h, codes.low()+h, source)
				continue
			}
			m.word(0x0e20c000, "smull v%d.8h, v%d.8b, v%d.8b", scratch.low(), codes.low()+h, spare.low())
			m.word(0x4e20c000, "smull2 v%d.8h, v%d.16b, v%d.16b", scratch.high(), codes.low()+h, spare.low())
			m.word(0x4e60bc00, "addp v%d.8h, v%d.8h, v%d.8h", scratch.low(), scratch.low(), scratch.high())
			m.word(0x4e606800, "sadalp v%d.4s, v%d.8h", sum.low()+h, scratch.low())
		}
	}
}

// multipliesBytes reports whether relaxed SIMD's product can take a group: it wants one
// factor of seven bits. Otherwise the even and the odd bytes are each widened to 16 bits.
func (m *wasm) multipliesBytes(g group) bool { return m.fused && g.bits < 8 }

// oddBytes is the key of the local with a half's odd bytes. The half keeps the even ones.
type oddBytes half

// splitBytes widens the even and odd bytes of a local, and leaves the even ones in it.
func (m *wasm) splitBytes(h half) {
	m.get(h)
	m.shiftBy(-8, i16x8Shl, i16x8ShrS)
	m.set(oddBytes(h))
	m.get(h)
	m.shiftBy(8, i16x8Shl, i16x8ShrS)
	m.shiftBy(-8, i16x8Shl, i16x8ShrS)
	m.set(h)
}

func (m *wasm) readyCodes(g group) {
	if !m.multipliesBytes(g) {
		for _, v := range g.codes {
			m.splitBytes(half{v, 0})
			m.splitBytes(half{v, 1})
		}
	}
}

func (m *wasm) dotBytes(sum vec, g group, x mem, shorts, spare vec) {
	m.constant(sum, 0)
	word := half{spare, 0}
	for part := range slices.Chunk(g.codes, g.stepsInShorts()) {
		for i, codes := range part {
			m.pushLoad(v128Load32Splat, x, 0)
			m.set(word)
			x = x.plus(4)
			if m.multipliesBytes(g) {
				m.setHalves(shorts, func(h int) {
					m.get(word, half{codes, h})
					if m.simd(i16x8RelaxedDot); i > 0 {
						m.get(half{shorts, h})
						m.simd(i16x8Add)
					}
				})
				continue
			}
			m.splitBytes(word)
			m.setHalves(sum, func(h int) {
				m.get(half{sum, h}, word, half{codes, h})
				m.simd(i32x4Dot)
				m.get(oddBytes(word), oddBytes{codes, h})
				m.simd(i32x4Dot, i32x4Add, i32x4Add)
			})
		}
		if m.multipliesBytes(g) {
			m.setHalves(sum, func(h int) {
				m.get(half{sum, h}, half{shorts, h})
				m.simd(i32x4AddPairsS, i32x4Add)
			})
		}
	}
}
