package main

import "math"

// pushAddress pushes the base of a place some bytes past a, and returns the displacement
// for the instruction, which cannot be negative.
func (m *wasm) pushAddress(a mem, past int) (disp int) {
	disp = a.disp + past
	m.pushSum(a.base, min(disp, 0))
	return max(disp, 0)
}

// pushLoad pushes what an instruction loads from some bytes past src.
func (m *wasm) pushLoad(o simdOp, src mem, past int) {
	disp := m.pushAddress(src, past)
	m.simd(o)
	m.displacement(disp)
}

// storePushed stores what push leaves on the stack some bytes past dst.
func (m *wasm) storePushed(dst mem, past int, push func()) {
	disp := m.pushAddress(dst, past)
	push()
	m.simd(v128Store)
	m.displacement(disp)
}

func (m *wasm) laneAccess(o simdOp, disp, lane int) {
	m.simd(o)
	m.displacement(disp)
	m.put(byte(lane))
}

func (m *wasm) load(dst vec, src mem, stored element) {
	m.setHalves(dst, func(h int) {
		past := h * stored.size * m.e.lanes() / 2
		switch {
		case stored.size == m.e.size:
			m.pushLoad(v128Load, src, past)
		case resized(stored, m.e):
			m.pushResized(src, past, stored)
		case stored == f16:
			m.pushLoad(v128Load16x4S, src, past)
			m.widenF16()
		case stored == bf16:
			m.pushLoad(v128Load16x4U, src, past)
			m.shiftWords(16)
		case stored == i8Pairs:
			m.pushLoad(v128Load8x8S, src, past)
		default:
			m.pushBytes(src, past)
		}
	})
}

// pushBytes pushes four bytes, each with its sign extended to 32 bits.
func (m *wasm) pushBytes(src mem, past int) {
	m.pushLoad(v128Load32Zero, src, past)
	m.simd(i16x8ExtendLowS, i32x4ExtendLowS)
}

func (m *wasm) store(dst mem, src vec, stored element) {
	switch {
	case stored.size == m.e.size:
		for h := range 2 {
			m.storePushed(dst, h*halfBytes, func() { m.get(half{src, h}) })
		}
	case stored == f16:
		m.storePushed(dst, 0, func() {
			m.narrowF16(half{src, 0})
			m.narrowF16(half{src, 1})
			m.simd(i16x8NarrowU)
		})
	case stored == bf16:
		m.storePushed(dst, 0, func() {
			m.get(half{src, 0}, half{src, 1})
			m.shuffle(2, 1, 3, 5, 7, 9, 11, 13, 15)
		})
	default:
		m.storeResized(dst, src, stored)
	}
}

// Patterns of float32 for the conversions of F16, which WebAssembly has no instruction for.
const (
	f32Sign        = 1 << 31
	f32Exponent    = 0xff << 23
	f16LeastNormal = (127 - 14) << 23
	f16Overflow    = (127 + 16) << 23
	f16Spare       = 23 - 10 // bits of fraction that F16 lacks
)

// widenF16 converts the F16 values on the stack, whose signs are extended, in the way
// of [element.fromByte].
func (m *wasm) widenF16() {
	const x, y temporary = 0, 1
	m.tee(x)
	m.with(v128And, 0x7fff)
	m.shiftWords(f16Spare)
	m.with(i32x4Add, f16LeastNormal-1<<23)
	m.tee(y)
	m.get(y, y)
	m.simd(f32x4Add)
	m.with(f32x4Sub, f16LeastNormal)
	m.simd(f32x4Pmin)

	m.get(y)
	m.with(i32x4GtS, f16Overflow-1)
	m.with(v128And, f32Exponent)
	m.simd(v128Or)
	m.get(x)
	m.with(v128And, f32Sign)
	m.simd(v128Or)
}

// narrowF16 pushes the nearest F16 to each lane of x. Adding a power of two that is
// f16Spare binades above the magnitude rounds it, and leaves its significand in
// the lowest bits.
func (m *wasm) narrowF16(x half) {
	const magnitude, power temporary = 0, 1
	m.get(x)
	m.with(v128And, math.MaxInt32)
	m.with(i32x4MinS, f16Overflow)
	m.tee(magnitude)
	m.with(v128And, f32Exponent)
	m.with(i32x4MaxS, f16LeastNormal)
	m.with(i32x4Add, f16Spare<<23)
	m.tee(power)
	m.get(magnitude)
	m.simd(f32x4Add)
	m.get(power)
	m.simd(i32x4Sub)

	m.get(power)
	m.with(i32x4Sub, f16LeastNormal+f16Spare<<23)
	m.shiftWords(-f16Spare)
	m.simd(i32x4Add)

	const quietNaN = 0x7e00
	m.get(m.words(quietNaN), x, x)
	m.simd(f32x4Eq, v128Bitselect)
	m.get(x)
	m.with(v128And, f32Sign)
	m.shiftWords(-16)
	m.simd(v128Or)
}

// eachLane calls visit for the first count lanes of v, of which there is at least one.
func (m *wasm) eachLane(v vec, count reg, visit func(h half, lane, past int)) {
	perHalf := m.e.lanes() / 2
	m.put(wasmBlock, typeEmpty)
	for i := range m.e.lanes() {
		if i > 0 {
			m.compare(count, i32LtS, i+1)
			m.indexed(wasmBrIf, 0)
		}
		visit(half{v, i / perHalf}, i%perHalf, i*m.e.size)
	}
	m.put(wasmEnd)
}

func (m *wasm) loadPart(dst vec, src mem, count reg) {
	m.constant(dst, 0)
	m.eachLane(dst, count, func(h half, lane, past int) {
		disp := m.pushAddress(src, past)
		m.get(h)
		m.laneAccess(pick(m.e, v128Load32Lane, v128Load64Lane), disp, lane)
		m.set(h)
	})
}

func (m *wasm) storePart(dst mem, src vec, count reg) {
	m.eachLane(src, count, func(h half, lane, past int) { m.storeLane(dst, past, h, lane) })
}

func (m *wasm) storeFirst(dst mem, src vec) { m.storeLane(dst, 0, half{src, 0}, 0) }

func (m *wasm) storeLane(dst mem, past int, src half, lane int) {
	disp := m.pushAddress(dst, past)
	m.get(src)
	m.laneAccess(pick(m.e, v128Store32Lane, v128Store64Lane), disp, lane)
}

func (m *wasm) loadHalves(dst vec, low, high mem) {
	m.setHalves(dst, func(h int) { m.pushLoad(v128Load, [...]mem{low, high}[h], 0) })
}

func (m *wasm) storeHalf(dst mem, src vec, h int) {
	m.storePushed(dst, 0, func() { m.get(half{src, h}) })
}

func (m *wasm) broadcast(dst vec, src mem) {
	m.pushLoad(pick(m.e, v128Load32Splat, v128Load64Splat), src, 0)
	m.setBoth(dst)
}

// WebAssembly cannot prefetch.
func (m *wasm) prefetch(mem)         {}
func (m *wasm) prefetchSum(mem, reg) {}

func (m *wasm) loadFloat8(dst vec, src mem, stored element) {
	const shifted temporary = 0
	m.setHalves(dst, func(h int) {
		m.pushBytes(src, h*m.e.lanes()/2)
		m.shiftWords(either(stored == e5m2, 8, 7))
		if stored == e4m3 {
			m.tee(shifted)
			m.with(i32x4Add, e4m3Unit)
			m.with(v128And, exponentTop)
			m.get(shifted)
			m.simd(v128Xor)
		}
		m.widenF16()
	})
}
