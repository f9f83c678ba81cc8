package quant

import (
	"encoding/binary"

	"github.com/weftgpu/weft/internal/core/intmath"
)

// PlaneRows is how many rows WebGPU's Order interleaves: one for each lane of a vec4.
const PlaneRows = 4

// Planes is WebGPU's Order. A band holds four rows with their words side by side, so one
// vector load brings the same word of each. A row's words form up to four planes, which
// all run in the order of its columns:
//
//  1. The top four bits of each code. The high nibbles of a word hold four codes, and the
//     low ones the next four. Q8_0 has whole bytes instead.
//  2. The one or two bits that remain of each code. Byte b of a word has those of codes b,
//     b+4, b+8 and so on, from its low end.
//  3. In the K formats, two bytes for each 32 weights: a scale and a minimum, or in Q6_K
//     two scales.
//  4. The one or two F16s of each block.
//
// A shift and a mask thus put four codes at the tops of a word's bytes. Where a format has
// no offset, they are in two's complement. Q4_K and Q5_K take under 3% more than in GGUF,
// and the other formats at most two bytes a row more.
type Planes struct {
	Format  Format
	Columns int
}

// BandRows implements Order.
func (Planes) BandRows() int { return PlaneRows }

// BandBytes implements Order.
func (p Planes) BandBytes() int {
	_, _, blocks := p.starts()
	return PlaneRows * intmath.RoundUp(blocks+p.Columns/p.Format.BlockLen()*p.Format.scaleBytes(), 4)
}

// starts returns at which byte of a row the second, third and fourth planes start.
func (p Planes) starts() (lowBits, groups, blocks int) {
	groups = p.Columns / 8 * p.Format.CodeBits()
	if blocks = groups; p.Format.BlockLen() > runLen {
		blocks += p.Columns / GroupLen
	}
	return p.Columns / 2, groups, blocks
}

// A lane is one row of a band, from its first word on.
type lane []byte

// at returns the bytes from the row's i'th to the end of their word.
func (l lane) at(i int) []byte { return l[i/4*4*PlaneRows+i%4:][:4-i%4] }

func (l lane) word(i int) uint32       { return binary.LittleEndian.Uint32(l[i*PlaneRows:]) }
func (l lane) setWord(i int, w uint32) { binary.LittleEndian.PutUint32(l[i*PlaneRows:], w) }

// Put implements Order.
func (p Planes) Put(band []byte, place int, row []byte) {
	f, l := p.Format, lane(band[4*place:])
	lowBits, groups, blocks := p.starts()
	size, runs, scaleBytes := f.BlockBytes(), f.BlockLen()/runLen, f.scaleBytes()
	var codes run
	for b := range len(row) / size {
		block := row[b*size:][:size]
		copy(l.at(blocks+b*scaleBytes), f.scalesOf(block))
		for r := range runs {
			n := b*runs + r
			f.readRun(&codes, block, r)
			l.putRun(f, &codes, n, lowBits)
			if runs > 1 {
				pair := l.at(groups + 2*n)
				pair[0], pair[1] = f.runScales(block, r)
			}
		}
	}
}

// Get implements Order.
func (p Planes) Get(band []byte, place int, row []byte) {
	f, l := p.Format, lane(band[4*place:])
	lowBits, groups, blocks := p.starts()
	size, runs, scaleBytes := f.BlockBytes(), f.BlockLen()/runLen, f.scaleBytes()
	var codes run
	clear(row)
	for b := range len(row) / size {
		block := row[b*size:][:size]
		copy(f.scalesOf(block), l.at(blocks+b*scaleBytes))
		for r := range runs {
			n := b*runs + r
			l.getRun(f, &codes, n, lowBits)
			f.addRun(block, r, &codes)
			if runs > 1 {
				pair := l.at(groups + 2*n)
				f.addRunScales(block, r, pair[0], pair[1])
			}
		}
	}
}

// signBits returns what turns the top-aligned codes of a quad into two's complement, and back.
func signBits(f Format) uint32 {
	if f.HasOffset() {
		return 0
	}
	return 0x80 * eachByte
}

// putRun stores the codes of a row's n'th run. The second plane starts at byte lowBits.
func (l lane) putRun(f Format, codes *run, n, lowBits int) {
	if f == Q8_0 {
		for q, quad := range codes {
			l.setWord(n*runLen+4*q, quad)
		}
		return
	}
	extra, signs := uint(f.CodeBits()-4), signBits(f)
	lowMask := uint32(1<<extra-1) * eachByte
	var low [2]uint32
	for q := uint(0); q < quadsInRun; q += 2 {
		first, second := codes[q], codes[q+1]
		l.setWord(n*runLen/2+2*int(q), (first>>extra&nibbles<<4|second>>extra&nibbles)^(signs|signs>>4))
		low[q*extra/8%2] |= (first&lowMask | second&lowMask<<extra) << (q * extra % 8)
	}
	for i, word := range low[:extra] {
		l.setWord(lowBits+4*(n*int(extra)+i), word)
	}
}

// getRun is the inverse of putRun.
func (l lane) getRun(f Format, codes *run, n, lowBits int) {
	extra, signs := f.CodeBits()-4, signBits(f)
	for q := range codes {
		if f == Q8_0 {
			codes[q] = l.word(n*runLen + 4*q)
			continue
		}
		codes[q] = (l.word(n*runLen/2+q/2*4)<<(q%2*4) ^ signs) >> 4 & nibbles << extra
		if extra > 0 {
			codes[q] |= l.word(lowBits+4*(n*extra+q*extra/8)) >> (q * extra % 8) & ((1<<extra - 1) * eachByte)
		}
	}
}
