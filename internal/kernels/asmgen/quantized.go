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

// A quantizedProduct is a kernel being written. It works through a panel one group of
// columns at a time, and keeps the group's codes in the first eight vectors.
type quantizedProduct struct {
	*unit
	sums, stride, weights, rows reg // the first is at the panel's columns, and the third at its block
	run                         reg // the first row's activations for the group
	rowSums, rowRun, rowsLeft   reg
}

// The other vectors of a quantizedProduct.
const (
	groupScale  vec = 8 + iota
	groupOffset     // or, where all blocks have one zero point, minus that
	groupSum
	spare0
	spare1
	nibbleMask
	shortOnes // a 1 in each 16 bits, by which AVX2 adds up their pairs
)

// A group is the columns of a panel that share their scales.
type group struct {
	codes []vec
	bits  int // of a code. Those of 8 bits are signed, and have no offset
	first int // the column of a run at which the group starts

	hasZeroPoint bool
	stored       mem // where codes of 8 bits lie
}

// prefetchDistance is how many bytes of weights are asked for ahead of their use.
const prefetchDistance = 2048

func writeQuantizedProduct(u *unit, f blockFormat) {
	u.function("products[quant."+f.name+"]", "multiply"+f.name+"In",
		"(sums []T, stride int, weights []byte, panels, blocks int, x []byte, rows int, hasDot bool)", f32)
	p := &quantizedProduct{unit: u, sums: u.argReg("sums"), stride: u.argReg("stride"), weights: u.argReg("weights"), rows: u.argReg("rows")}
	p.run, p.rowSums, p.rowRun, p.rowsLeft = u.newReg(), u.newReg(), u.newReg(), u.newReg()
	panels, blocks := u.argReg("panels"), u.newReg()
	u.constant(nibbleMask, 0x0f0f0f0f)
	u.constant(shortOnes, 0x00010001)
	body := func() {
		u.loop(panels, 1, func() {
			u.arg(p.run, "x")
			u.arg(blocks, "blocks")
			u.loop(blocks, 1, func() {
				f.multiplyBlock(p)
				u.advance(panelRows*f.bytes, p.weights)
			})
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

// field returns where a panel has, for all its rows, what GGUF has at some byte of a block.
func (p *quantizedProduct) field(offset int) mem { return mem{p.weights, panelRows * offset} }

// prefetchShare asks for one of so many equal parts of a later block, of some size.
func (p *quantizedProduct) prefetchShare(part, parts, blockBytes int) {
	const line = 64
	for at := 0; at < panelRows*blockBytes; at += line {
		if at*parts/(panelRows*blockBytes) == part {
			p.prefetch(mem{p.weights, prefetchDistance + at})
		}
	}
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
