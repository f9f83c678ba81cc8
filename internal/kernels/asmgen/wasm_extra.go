package main

import "fmt"

// pushComposite is push for the ops that WebAssembly has no one instruction for.
func (m *wasm) pushComposite(o op, args ...any) {
	switch {
	case o == opSwap4:
		m.get(args[0], args[0])
		m.shuffle(4, 1, 0, 3, 2)
	case o == opSwap8:
		m.get(args[0], args[0])
		m.shuffle(8, 1, 0)
	case o == opIntMin:
		m.get(args[0], args[1])
		m.push(opIntLess, args...)
		m.simd(v128Bitselect)
	case o == opIntMax:
		m.get(args[1], args[0])
		m.push(opIntLess, args...)
		m.simd(v128Bitselect)
	case o == opIntMul && m.e == octets:
		for _, product := range []simdOp{i16x8MulLowS, i16x8MulHighS} {
			m.get(args...)
			m.simd(product)
		}
		m.keepLow(1, 2)
	case o == opMulWords:
		for _, a := range args {
			m.get(a, a)
			m.shuffle(4, 0, 2, 0, 2)
		}
		m.simd(i64x2MulLowU)
	case o == opShiftLeft:
		m.pushByLanes(pick[byte](m.e, i32Shl, i64Shl), args[0], args[1])
	case o == opShiftRight:
		m.pushByLanes(pick[byte](m.e, i32ShrU, i64ShrU), args[0], args[1])
	default:
		panic(fmt.Sprintf("WebAssembly lacks op %d for lanes of %s", o, m.e.goType))
	}
}

// pushByLanes applies a scalar instruction to each lane in turn.
func (m *wasm) pushByLanes(instruction byte, a, b any) {
	m.get(a)
	for lane := range byte(m.e.lanes() / 2) {
		for _, source := range []any{a, b} {
			m.get(source)
			m.simd(pick(m.e, i32x4ExtractLane, i64x2ExtractLane))
			m.put(lane)
		}
		m.put(instruction)
		m.simd(pick(m.e, i32x4ReplaceLane, i64x2ReplaceLane))
		m.put(lane)
	}
}

// keepLow packs the low bytes of each lane of the two vectors on the stack, over and
// over until they fill one.
func (m *wasm) keepLow(kept, laneBytes int) {
	var parts []int
	for i := range halfBytes / kept {
		parts = append(parts, i*laneBytes%vectorBytes/kept)
	}
	m.shuffle(kept, parts...)
}

// pushResized pushes half a vector, from a stored type that [resized] accepts.
func (m *wasm) pushResized(src mem, past int, stored element) {
	loads := map[int]simdOp{2: v128Load16Splat, 4: v128Load32Zero, 8: v128Load64Zero}
	m.pushLoad(loads[stored.size*m.e.lanes()/2], src, past)
	if stored == f32 {
		m.simd(f64x2PromoteLow)
		return
	}
	extensions := []simdOp{i16x8ExtendLowU, i32x4ExtendLowU, i64x2ExtendLowU}
	if stored == i8 || stored == i32 {
		extensions = []simdOp{i16x8ExtendLowS, i32x4ExtendLowS, i64x2ExtendLowS}
	}
	m.simd(extensions[log2(stored.size):log2(m.e.size)]...)
}

func (m *wasm) storeResized(dst mem, src vec, stored element) {
	disp := m.pushAddress(dst, 0)
	if stored == f32 {
		for h := range 2 {
			m.get(half{src, h})
			m.simd(f32x4Demote)
		}
		m.shuffle(8, 0, 2)
	} else {
		m.get(half{src, 0}, half{src, 1})
		m.keepLow(stored.size, m.e.size)
	}
	if bytes := stored.size * m.e.lanes(); bytes < halfBytes {
		m.laneAccess(either(bytes == 4, v128Store32Lane, v128Store64Lane), disp, 0)
		return
	}
	m.simd(v128Store)
	m.displacement(disp)
}

// packTruths implements truthPacker. Narrowing with saturation halves a mask of any width.
func (m *wasm) packTruths(dst mem, masks [4]vec) {
	var pack func(first, halves int)
	pack = func(first, halves int) {
		if halves == 1 {
			m.get(half{masks[first/2], first % 2})
			return
		}
		pack(first, halves/2)
		pack(first+halves/2, halves/2)
		m.simd(i8x16NarrowS)
	}
	for i := range 2 * len(masks) / m.e.size {
		disp := m.pushAddress(dst, i*halfBytes)
		pack(i*m.e.size, m.e.size)
		m.simd(i8x16Abs, v128Store)
		m.displacement(disp)
	}
}
