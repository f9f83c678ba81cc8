package main

// This file writes the kernels of package qgemm, which has their contracts.

// The layout of a qgemm.Run.
const (
	runLen      = 32
	runScale    = 32
	runSum      = 36
	runHalfSums = 40
	runBytes    = 48
)

// panelRows is how many rows of weights are interleaved.
const panelRows = 8

func quantizedKernels(u *unit) {
	writeQuantize(u)
	for _, f := range blockFormats {
		writeQuantizedProduct(u, f)
		writeDequantize(u, f)
	}
}

func writeQuantize(u *unit) {
	u.function("quantize", "quantize", "(dst []byte, step int, x []T)", f32)
	dst, step, x, n := u.argReg("dst"), u.argReg("step"), u.argReg("x"), u.newReg()
	u.argLen(n, "x")
	values := vecs(0, 4)
	const extreme, factor, spare, magnitude, least, top vec = 4, 5, 6, 7, 8, 9
	u.constant(magnitude, 1<<31-1)
	u.constant(least, f32.bits(0x1p-119))
	u.constant(top, f32.bits(127))
	u.loop(n, runLen, func() {
		for i, v := range values { // as integers, the bits of a NaN are the greatest
			u.load(v, mem{x, i * vectorBytes}, f32)
			u.apply(opAnd, spare, v, magnitude)
			u.apply(opIntMax, extreme, either(i == 0, least, extreme), spare)
		}
		spread(u.machine, opIntMax, extreme, spare, 4)
		u.apply(opDiv, factor, top, extreme)
		u.apply(opSub, spare, extreme, extreme)
		u.apply(opDiv, extreme, extreme, top)
		u.apply(opAdd, extreme, extreme, spare)
		u.storeFirst(mem{dst, runScale}, extreme)
		for i, v := range values {
			u.apply(opMul, v, v, factor)
			u.apply(opRound, v, v)
			u.apply(opToInt, spare, v)
			u.store(mem{dst, i * u.lanes()}, spare, u8)
		}
		for half := range 2 {
			u.apply(opAdd, values[half], values[2*half], values[2*half+1])
			u.fold(opAdd, values[half], spare)
			u.storeFirst(mem{dst, runHalfSums + 4*half}, values[half])
		}
		u.apply(opAdd, spare, values[0], values[1])
		u.storeFirst(mem{dst, runSum}, spare)
		u.addScaled(dst, dst, step, 1)
		u.advance(4*runLen, x)
	})
	u.ret()
}

// A quantizedProduct is a kernel being written.
type quantizedProduct struct {
	*unit
	sums, stride, rows        reg // the first is at the panel's columns
	run                       reg // the first row's activations for the group
	rowSums, rowRun, rowsLeft reg
}

func writeQuantizedProduct(u *unit, f blockFormat) {
	u.function("products[quant."+f.name+"]", "multiply"+f.name+"In",
		"(sums []T, stride int, weights []byte, panels, blocks int, x []byte, rows int, hasDot bool)", f32)
	p := &quantizedProduct{unit: u, sums: u.argReg("sums"), stride: u.argReg("stride"), rows: u.argReg("rows")}
	p.run, p.rowSums, p.rowRun, p.rowsLeft = u.newReg(), u.newReg(), u.newReg(), u.newReg()
	panels, blocks := u.argReg("panels"), u.newReg()
	unpacker := newUnpacker(u, p.multiply)
	u.constant(shortOnes, 0x00010001)
	body := func() {
		u.loop(panels, 1, func() {
			u.arg(p.run, "x")
			u.arg(blocks, "blocks")
			unpacker.takeBlocks(f, blocks)
			u.advance(vectorBytes, p.sums)
		})
	}
	if m, ok := u.machine.(*neon); ok {
		u.branch(u.argReg("hasDot"), 1, body, func() { m.withoutDot(body) })
	} else {
		body()
	}
	u.ret()
}

// multiply adds the product of a group with each row of activations to that row's sums.
func (p *quantizedProduct) multiply(g group) {
	m := p.machine.(byteMultiplier)
	m.readyCodes(g)
	p.offset(p.rowSums, p.sums, 0)
	p.offset(p.rowRun, p.run, 0)
	p.offset(p.rowsLeft, p.rows, 0)
	top := p.newLabel("row")
	p.mark(top)
	m.dotBytes(groupSum, g, mem{p.rowRun, g.first}, spare0, spare1)
	p.scaleSum(g)
	p.broadcast(spare0, mem{p.rowRun, runScale})
	p.load(spare1, mem{base: p.rowSums}, f32)
	p.apply(opMulAdd, spare1, groupSum, spare0, spare1)
	p.store(mem{base: p.rowSums}, spare1, f32)
	p.addScaled(p.rowSums, p.rowSums, p.stride, 4)
	p.advance(runBytes, p.rowRun)
	p.advance(-1, p.rowsLeft)
	p.jumpIfAtLeast(p.rowsLeft, 1, top)
	if g.first+4*len(g.codes) == runLen {
		p.offset(p.run, p.rowRun, 0)
	}
}

// scaleSum turns groupSum from a sum of products of codes into one of weights by codes.
func (p *quantizedProduct) scaleSum(g group) {
	p.apply(opToFloat, groupSum, groupSum)
	addOffset := func() {
		p.broadcast(spare0, mem{p.rowRun, either(4*len(g.codes) == runLen, runSum, runHalfSums+g.first/4)})
		p.apply(opMulAdd, groupSum, spare0, groupOffset, groupSum)
	}
	if g.hasZeroPoint { // whole numbers, so this is exact
		addOffset()
	}
	p.apply(opMul, groupSum, groupSum, groupScale)
	if !g.hasZeroPoint && g.bits < 8 {
		addOffset()
	}
}

func writeDequantize(u *unit, f blockFormat) {
	u.function("dequantizers[quant."+f.name+"]", "dequantize"+f.name+"To", "(dst []T, weights []byte, blocks int)", f32)
	dst := u.argReg("dst")
	newUnpacker(u, func(g group) {
		const lowByte, value = spare0, spare1
		if g.bits == 8 { // flipping the sign bit adds 128, and makes a code unsigned
			u.constant(value, 128*everyByte)
			for _, v := range g.codes {
				u.apply(opXor, v, v, value)
			}
			u.constant(groupOffset, f32.bits(-128))
			g.hasZeroPoint = true
		}
		u.constant(lowByte, 255)
		for _, v := range g.codes {
			for b := range 4 {
				u.moveBits(value, v, -8*b, lowByte)
				u.apply(opToFloat, value, value)
				if g.hasZeroPoint {
					u.apply(opAdd, value, value, groupOffset)
				}
				u.apply(opMul, value, value, groupScale)
				if !g.hasZeroPoint {
					u.apply(opAdd, value, value, groupOffset)
				}
				u.store(mem{dst, b * vectorBytes}, value, f32)
			}
			u.advance(4*vectorBytes, dst)
		}
	}).takeBlocks(f, u.argReg("blocks"))
	u.ret()
}
