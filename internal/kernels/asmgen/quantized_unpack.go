package main

// An unpacker works through a panel one group of columns at a time. It puts a group's codes
// in the first eight vectors, and then has use emit what the kernel does with them.
type unpacker struct {
	*unit
	weights reg // at the present block
	use     func(g group)
}

// The other vectors of an unpacker.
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

// field returns where a panel has, for all its rows, what GGUF has at some byte of a block.
func (p *unpacker) field(offset int) mem { return mem{p.weights, panelRows * offset} }

// prefetchShare asks for one of so many equal parts of a later block, of some size.
func (p *unpacker) prefetchShare(part, parts, blockBytes int) {
	const line = 64
	for at := 0; at < panelRows*blockBytes; at += line {
		if at*parts/(panelRows*blockBytes) == part {
			p.prefetch(mem{p.weights, prefetchDistance + at})
		}
	}
}

func newUnpacker(u *unit, use func(g group)) *unpacker {
	u.constant(nibbleMask, 0x0f0f0f0f)
	return &unpacker{u, u.argReg("weights"), use}
}

func (p *unpacker) takeBlocks(f blockFormat, count reg) {
	p.loop(count, 1, func() {
		f.unpack(p)
		p.advance(panelRows*f.bytes, p.weights)
	})
}

// everyByte has a 1 in each byte of a lane.
const everyByte = 0x01010101

// moveBits sets dst to the bits of src that a mask keeps after a shift to the left.
func (u *unit) moveBits(dst, src vec, left int, mask vec) {
	if left != 0 {
		u.shift(dst, src, left)
		src = dst
	}
	u.apply(opAnd, dst, src, mask)
}

// loadNibbles sets codes to the low nibbles of so many words, or with high to the others.
func (p *unpacker) loadNibbles(codes []vec, offset int, high bool) {
	for i, v := range codes {
		p.load(v, p.field(offset+4*i), f32)
		p.moveBits(v, v, either(high, -4, 0), nibbleMask)
	}
}

// addTopBits puts some bits of each byte of consecutive words above the nibbles in codes.
func (p *unpacker) addTopBits(codes []vec, offset, firstBit, count int) {
	p.constant(spare1, (1<<count-1)<<4*everyByte)
	for i, v := range codes {
		p.load(spare0, p.field(offset+4*i), f32)
		p.moveBits(spare0, spare0, 4-firstBit, spare1)
		p.apply(opOr, v, v, spare0)
	}
}
