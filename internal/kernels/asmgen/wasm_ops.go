package main

// wasmOps has the ops that take one instruction, for lanes of 32 bits, of 64 and of 8.
var wasmOps = map[op][3]simdOp{
	opAdd:       {f32x4Add, f64x2Add},
	opSub:       {f32x4Sub, f64x2Sub},
	opMul:       {f32x4Mul, f64x2Mul},
	opDiv:       {f32x4Div, f64x2Div},
	opSqrt:      {f32x4Sqrt, f64x2Sqrt},
	opMin:       {f32x4Min, f64x2Min},
	opMax:       {f32x4Max, f64x2Max},
	opAtMost:    {f32x4Pmin, f64x2Pmin},
	opAtLeast:   {f32x4Pmax, f64x2Pmax},
	opLess:      {f32x4Lt, f64x2Lt},
	opLessEqual: {f32x4Le, f64x2Le},
	opEqual:     {f32x4Eq, f64x2Eq},
	opFloor:     {f32x4Floor, f64x2Floor},
	opCeil:      {f32x4Ceil, f64x2Ceil},
	opRound:     {f32x4Nearest, f64x2Nearest},
	opTrunc:     {f32x4Trunc, f64x2Trunc},
	opToInt:     {i32x4TruncSatS},
	opToFloat:   {f32x4ConvertS},
	opAnd:       {v128And, v128And, v128And},
	opOr:        {v128Or, v128Or, v128Or},
	opXor:       {v128Xor, v128Xor, v128Xor},
	opIntAdd:    {i32x4Add, i64x2Add, i8x16Add},
	opIntSub:    {i32x4Sub, i64x2Sub, i8x16Sub},
	opIntMul:    {i32x4Mul},
	opIntEqual:  {i32x4Eq, i64x2Eq, i8x16Eq},
	opIntLess:   {i32x4LtS, i64x2LtS, i8x16LtS},
	opIntMin:    {0: i32x4MinS, 2: i8x16MinS},
	opIntMax:    {0: i32x4MaxS, 2: i8x16MaxS},
	opUintMin:   {0: i32x4MinU, 2: i8x16MinU},
	opUintMax:   {0: i32x4MaxU, 2: i8x16MaxU},
}

// wasmShuffles likewise has the words of 32 bits that each shuffle takes, where b's count from 4.
var wasmShuffles = map[op][3][]int{
	opZipLow:    {{0, 4, 1, 5}, {0, 1, 4, 5}},
	opZipHigh:   {{2, 6, 3, 7}, {2, 3, 6, 7}},
	opZipLow64:  {{0, 1, 4, 5}, {0, 1, 4, 5}},
	opZipHigh64: {{2, 3, 6, 7}, {2, 3, 6, 7}},
	opEvens:     {{0, 2, 4, 6}, {0, 1, 4, 5}},
}

func (m *wasm) apply(o op, dst vec, args ...vec) {
	if o == opSwap16 {
		m.get(half{args[0], 0}, half{args[0], 1})
		m.set(half{dst, 0})
		m.set(half{dst, 1})
		return
	}
	m.setHalves(dst, func(h int) {
		halves := make([]any, len(args))
		for i, a := range args {
			halves[i] = half{a, h}
		}
		m.push(o, halves...)
	})
}

// push leaves on the stack the result of an op on some locals.
func (m *wasm) push(o op, args ...any) {
	width := either(m.e == octets, 2, pick(m.e, 0, 1))
	m.mulAdds = m.mulAdds || o == opMulAdd
	switch {
	case o == opMulAdd && m.fused:
		m.get(args...)
		m.simd(pick(m.e, f32x4RelaxedMadd, f64x2RelaxedMadd))
	case o == opMulAdd:
		m.push(opMul, args[0], args[1])
		m.get(args[2])
		m.simd(wasmOps[opAdd][width])
	case o == opSelect:
		m.get(args[1], args[2], args[0])
		m.simd(v128Bitselect)
	case wasmShuffles[o][width] != nil:
		m.get(args...)
		m.shuffle(4, wasmShuffles[o][width]...)
	case wasmOps[o][width] != 0:
		m.get(args...)
		m.simd(wasmOps[o][width])
	default:
		m.pushComposite(o, args...)
	}
}

// with combines the vector on the stack with a pattern in each lane of 32 bits.
func (m *wasm) with(o simdOp, bits uint64) {
	m.get(m.words(bits))
	m.simd(o)
}

// shuffle picks lanes of some size from the two vectors on the stack.
func (m *wasm) shuffle(size int, lanes ...int) {
	m.simd(i8x16Shuffle)
	for i := range halfBytes {
		m.put(byte(lanes[i/size]*size + i%size))
	}
}

func (m *wasm) overwritesFactors() bool { return true }

func (m *wasm) shift(dst, src vec, left int) {
	m.setHalves(dst, func(h int) {
		m.get(half{src, h})
		m.shiftBy(left, pick(m.e, i32x4Shl, i64x2Shl), pick(m.e, i32x4ShrU, i64x2ShrU))
	})
}

// shiftWords shifts the vector on the stack in lanes of 32 bits.
func (m *wasm) shiftWords(left int) { m.shiftBy(left, i32x4Shl, i32x4ShrU) }

func (m *wasm) shiftBy(left int, toLeft, toRight simdOp) {
	m.integer(max(left, -left))
	m.simd(either(left > 0, toLeft, toRight))
}

func (m *wasm) firstLanes(dst vec, count reg) {
	m.mask(dst, count, func(lane int) int { return lane })
}

func (m *wasm) lastLanes(dst vec, count reg) {
	m.mask(dst, count, func(lane int) int { return m.e.lanes() - 1 - lane })
}

// mask sets the lanes whose rank is below count.
func (m *wasm) mask(dst vec, count reg, rank func(lane int) int) {
	m.setHalves(dst, func(h int) {
		word := func(i int) uint64 { return uint64(rank((h*halfBytes + 4*i) / m.e.size)) }
		m.vector(word(1)<<32|word(0), word(3)<<32|word(2))
		m.get(count)
		m.simd(i32x4Splat, i32x4LtS)
	})
}

func (m *wasm) fold(o op, v, _ vec) {
	low, high := half{v, 0}, half{v, 1}
	m.push(o, low, high)
	for bytes := halfBytes / 2; bytes >= m.e.size; bytes /= 2 {
		m.tee(low)
		m.get(low)
		m.shuffle(bytes, 1, 0, 3, 2)
		m.set(high)
		m.push(o, low, high)
	}
	m.set(low)
}

func (m *wasm) accumulate(sums, factors []vec, src mem, spare vec) {
	m.broadcast(spare, src)
	for i, sum := range sums {
		if !m.e.isInteger() {
			m.apply(opMulAdd, sum, factors[i], spare, sum)
			continue
		}
		m.setHalves(sum, func(h int) {
			m.get(half{sum, h}, half{factors[i], h}, half{spare, h})
			m.simd(either(m.e == pairs, i32x4Dot, i32x4Mul), i32x4Add)
		})
	}
}
