package main

// A blockFormat is one of GGUF's, as package quant decodes it. The offsets in this file
// are those of GGUF's blocks.
type blockFormat struct {
	name  string
	bytes int

	// unpack takes each group of a block in turn.
	unpack func(p *unpacker)
}

var blockFormats = []blockFormat{
	{"Q8_0", 34, (*unpacker).unpackBytes},
	{"Q4_0", 18, nibbleBlock{bits: 4, zeroPoint: 8, nibbles: 2}.unpack},
	{"Q4_1", 20, nibbleBlock{bits: 4, nibbles: 4}.unpack},
	{"Q5_0", 22, nibbleBlock{bits: 5, zeroPoint: 16, nibbles: 6}.unpack},
	{"Q5_1", 24, nibbleBlock{bits: 5, nibbles: 8}.unpack},
	{"Q4_K", 144, superBlock{bits: 4, nibbles: 16}.unpack},
	{"Q5_K", 176, superBlock{bits: 5, nibbles: 48}.unpack},
	{"Q6_K", 210, (*unpacker).unpackSixBits},
}

func (p *unpacker) unpackBytes() {
	p.prefetchShare(0, 1, 34)
	g := group{codes: vecs(0, 8), bits: 8, stored: p.field(2)}
	p.load(groupScale, p.field(0), f16)
	for i, v := range g.codes {
		p.load(v, p.field(2+4*i), f32)
	}
	p.use(g)
}

// A nibbleBlock has 32 weights. Without a zero point it has an offset after its scale, and
// any fifth bits come just before the nibbles.
type nibbleBlock struct{ bits, zeroPoint, nibbles int }

func (b nibbleBlock) unpack(p *unpacker) {
	p.prefetchShare(0, 1, b.nibbles+16)
	g := group{codes: vecs(0, 8), bits: b.bits, hasZeroPoint: b.zeroPoint != 0}
	p.load(groupScale, p.field(0), f16)
	if g.hasZeroPoint {
		p.constant(groupOffset, f32.bits(float64(-b.zeroPoint)))
	} else {
		p.load(groupOffset, p.field(2), f16)
	}
	for i, low := range g.codes[:4] {
		p.load(low, p.field(b.nibbles+4*i), f32)
		p.moveBits(g.codes[4+i], low, -4, nibbleMask)
		p.moveBits(low, low, 0, nibbleMask)
	}
	if b.bits == 5 {
		p.load(groupSum, p.field(b.nibbles-4), f32)
		p.constant(spare1, 16*everyByte)
		for i, v := range g.codes {
			p.moveBits(spare0, groupSum, 4-i, spare1)
			p.apply(opOr, v, v, spare0)
		}
	}
	p.use(g)
}

// A superBlock has eight groups of 32 weights, with scales and minima of six bits.
type superBlock struct{ bits, nibbles int }

func (b superBlock) unpack(p *unpacker) {
	const scales, minima, lowParts, fifthBits = 4, 8, 12, 16
	for run := range 8 {
		p.prefetchShare(run, 8, b.nibbles+128)
		p.loadSixBitScale(groupScale, run, scales, lowParts, 0)
		p.load(spare0, p.field(0), f16)
		p.apply(opMul, groupScale, groupScale, spare0)

		p.loadSixBitScale(groupOffset, run, minima, lowParts, 4)
		p.load(spare0, p.field(2), f16)
		p.apply(opMul, groupOffset, groupOffset, spare0)
		p.constant(spare0, f32Sign)
		p.apply(opXor, groupOffset, groupOffset, spare0)

		g := group{codes: vecs(0, 8), bits: b.bits}
		p.loadNibbles(g.codes, b.nibbles+run/2*runLen, run%2 == 1)
		if b.bits == 5 {
			p.addTopBits(g.codes, fifthBits, run, 1)
		}
		p.use(g)
	}
}

// loadSixBitScale loads a group's scale or minimum as a float. Those of the first four
// groups are the low bits of the bytes of one word. The others have their top two bits in
// what is left of those bytes, and the rest in the nibbles of another word, from lowBit on.
func (p *unpacker) loadSixBitScale(dst vec, run, word, lowParts, lowBit int) {
	p.load(dst, p.field(word), f32)
	if run < 4 {
		p.constant(spare1, 63)
		p.moveBits(dst, dst, -8*run, spare1)
	} else {
		p.constant(spare1, 48)
		p.moveBits(dst, dst, -8*(run-4)-2, spare1)
		p.load(spare0, p.field(lowParts), f32)
		p.constant(spare1, 15)
		p.moveBits(spare0, spare0, -8*(run-4)-lowBit, spare1)
		p.apply(opOr, dst, dst, spare0)
	}
	p.apply(opToFloat, dst, dst)
}

// unpackSixBits takes Q6_K, whose groups have 16 weights.
func (p *unpacker) unpackSixBits() {
	const groups, tops, scales, scale = 16, 128, 192, 208
	p.constant(groupOffset, f32.bits(-32))
	for n := range groups {
		p.prefetchShare(n, groups, scale+2)
		half, run := n/8, n/2%4
		g := group{codes: vecs(0, 4), bits: 6, first: n % 2 * 16, hasZeroPoint: true}
		const blockScale vec = 4
		if n == 0 {
			p.load(blockScale, p.field(scale), f16)
		}
		p.load(groupScale, p.field(scales+n), i8)
		p.apply(opToFloat, groupScale, groupScale)
		p.apply(opMul, groupScale, groupScale, blockScale)
		p.loadNibbles(g.codes, half*64+run%2*runLen+g.first, run >= 2)
		p.addTopBits(g.codes, tops+half*runLen+g.first, 2*run, 2)
		p.use(g)
	}
}
