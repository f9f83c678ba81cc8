package main

import (
	"fmt"
	"math"
	"slices"
)

// A network writes the passes of a bitonic sort, which vector/network.go
// describes. Each orders pairs of vectors lane by lane.
type network struct {
	*unit
	name     string
	lanes    element
	min, max op
}

func sortKernels(u *unit) {
	for _, n := range []network{
		{unit: u, name: "I32", lanes: f32, min: opIntMin, max: opIntMax},
		{unit: u, name: "I64", lanes: f64, min: opIntMin, max: opIntMax},
		{unit: u, name: "F64", lanes: f64, min: opAtMost, max: opAtLeast},
	} {
		n.writeEights("sortEights", sortOfEight)
		n.writeEights("mergeEights", halfCleaners(8, false))
		for stages := 1; stages <= 3; stages++ {
			n.writePass("straight", stages, false)
			n.writePass("mirrored", stages, true)
		}
		for level := range log2(n.vectorSize() / n.lanes.size) {
			n.writeAcross(level)
		}
	}
	writeKeys(u)
}

// sortOfEight is Batcher's odd-even merge sort.
var sortOfEight = [][2]int{
	{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6}, {5, 7}, {1, 2}, {5, 6},
	{0, 4}, {1, 5}, {2, 6}, {3, 7}, {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6},
}

// halfCleaners returns the comparators that sort a bitonic sequence, or two
// sorted halves if the first stage is mirrored.
func halfCleaners(size int, mirrored bool) (pairs [][2]int) {
	for gap := size / 2; gap > 0; gap /= 2 {
		for i := range size {
			if i&gap == 0 && mirrored && gap == size/2 {
				pairs = append(pairs, [2]int{i, size - 1 - i})
			} else if i&gap == 0 {
				pairs = append(pairs, [2]int{i, i + gap})
			}
		}
	}
	return pairs
}

func (n *network) start(field, name, signature string) {
	symbol := n.symbol(name + n.name)
	fmt.Fprintf(&n.installs, "networks%s.%s.%s = %s\n", n.name, either(n.isWide(), "wide", "narrow"), field, symbol)
	n.untyped(symbol, signature, n.lanes)
}

// order sets low and high to the lesser and greater of a and b. Given zeros of
// unlike signs it keeps one of each. Only high may be a source.
func (n *network) order(low, high, a, b vec) {
	n.apply(n.min, low, a, b)
	n.apply(n.max, high, b, a)
}

// exchange loads some rows, runs comparators on them, and stores them.
func (n *network) exchange(at []mem, pairs [][2]int) {
	rows, spare := vecs(0, len(at)), vec(len(at))
	for i, row := range rows {
		n.load(row, at[i], n.element)
	}
	for _, p := range pairs {
		n.order(spare, rows[p[1]], rows[p[0]], rows[p[1]])
		rows[p[0]], spare = spare, rows[p[0]]
	}
	for i, row := range rows {
		n.store(at[i], row, n.element)
	}
}

// writeEights emits a pass over blocks of eight neighbouring rows.
func (n *network) writeEights(name string, pairs [][2]int) {
	n.start(name, name, "(keys P, blocks int)")
	keys := n.argReg("keys")
	var at []mem
	for i := range 8 {
		at = append(at, mem{keys, i * n.vectorSize()})
	}
	n.loop(n.argReg("blocks"), 1, func() {
		n.exchange(at, pairs)
		n.advance(8*n.vectorSize(), keys)
	})
	n.ret()
}

// writePass emits some stages of a merge, on blocks of 2^stages parts of so many bytes.
func (n *network) writePass(kind string, stages int, mirrored bool) {
	n.start(fmt.Sprintf("%s[%d]", kind, stages-1), fmt.Sprint(kind, stages), "(keys P, blocks, part int)")
	keys, part, left, parts := n.argReg("keys"), n.argReg("part"), n.newReg(), n.newRegs(1<<stages)
	forward, backward := parts, parts[:0]
	if mirrored {
		forward, backward = parts[:len(parts)/2], parts[len(parts)/2:]
	}
	at := make([]mem, len(parts))
	n.loop(n.argReg("blocks"), 1, func() {
		for i, r := range parts {
			at[i] = mem{base: r}
			if slices.Contains(backward, r) {
				n.addScaled(r, keys, part, 1)
				at[i].disp = -n.vectorSize()
			} else {
				n.offset(r, keys, 0)
			}
			n.addScaled(keys, keys, part, 1)
		}
		n.offset(left, part, 0)
		n.loop(left, n.vectorSize(), func() {
			n.exchange(at, halfCleaners(len(parts), mirrored))
			n.advance(n.vectorSize(), forward...)
			n.advance(-n.vectorSize(), backward...)
		})
	})
	n.ret()
}

// writeAcross emits those stages of a merge of 2·2^level columns that cross lanes.
// The first is mirrored, so rows are taken in pairs from both ends.
func (n *network) writeAcross(level int) {
	n.start(fmt.Sprintf("across[%d]", level), fmt.Sprint("across", level), "(keys P, rows, halfLanes int)")
	const a, b, other, low, high = vec(0), vec(1), vec(2), vec(3), vec(4)
	swaps := swaps[n.size/8:][:level+1]
	upper := vecs(high+1, len(swaps)) // the lanes that take the greater value across each swap
	n.constant(a, 0)
	n.constant(b, n.integer(-1).bits)
	for i, swap := range swaps {
		n.upperLanes(upper[i], swap, a, b)
	}
	mirror := func(v vec) {
		for _, swap := range swaps {
			n.apply(swap, v, v)
		}
	}
	first, last, rows := n.argReg("keys"), n.newReg(), n.argReg("rows")
	n.times(last, rows, n.vectorSize())
	n.addScaled(last, first, last, 1)
	n.loop(rows, 2, func() {
		n.advance(-n.vectorSize(), last)
		n.load(a, mem{base: first}, n.element)
		n.load(b, mem{base: last}, n.element)
		mirror(b)
		n.order(low, high, a, b)
		n.apply(opSelect, a, upper[level], high, low)
		n.apply(opSelect, b, upper[level], low, high)
		mirror(b)
		for i := level - 1; i >= 0; i-- {
			for _, v := range []vec{a, b} {
				n.apply(swaps[i], other, v)
				n.apply(n.min, low, v, other)
				n.apply(n.max, high, v, other)
				n.apply(opSelect, v, upper[i], high, low)
			}
		}
		n.store(mem{base: first}, a, n.element)
		n.store(mem{base: last}, b, n.element)
		n.advance(n.vectorSize(), first)
	})
	n.ret()
}

// A groupMasker is a machine that can set every second group of so many bytes to all ones.
type groupMasker interface{ oddGroups(dst vec, groupBytes int) }

// upperLanes sets the second of each two groups that a swap exchanges.
func (n *network) upperLanes(dst vec, swap op, zeros, ones vec) {
	if m, ok := n.machine.(groupMasker); ok {
		m.oddGroups(dst, 4<<(swap-opSwap4))
		return
	}
	switch swap {
	case opSwap4:
		n.apply(opZipLow, dst, zeros, ones)
	case opSwap8:
		n.apply(opZipLow64, dst, zeros, ones)
	default:
		n.lastLanes(dst, n.argReg("halfLanes"))
	}
}

// positionBits is how many low bits of a packed key hold its position. The two
// highest are then 0, which makes the key a finite float64 of the same order.
const positionBits = 30

// writeKeys emits the maps from values to what the networks sort, and back.
func writeKeys(u *unit) {
	write := func(name string, e element, f formula, memory ...element) {
		u.writeLoop(name, mapping{name: name + "Loop", body: f.body, memory: memory}, e, false)
	}
	withoutNaN := func(e element, x *value) *value { return choose(equal(x, x), x, e.number(math.Inf(1))) }
	twosComplement := func(x *value) *value { return xor(x, shiftRight(intLess(x, pattern(0)), 1)) }
	write("encodeF32", f32, of1(func(x *value) *value { return twosComplement(withoutNaN(f32, x)) }), f32, f32)
	write("decodeF32", f32, of1(twosComplement), f32, f32)
	write("encodeF64", f64, of1(func(x *value) *value { return withoutNaN(f64, x) }), f64, f64)
	write("flipSign", f32, of1(f32.neg), f32, f32)

	for _, t := range []dataType{typeF32, typeI32, typeU32} {
		for direction, flip := range []uint64{0, math.MaxUint32} {
			pack := of2(func(x, position *value) *value {
				return or(shiftLeft(xor(t.rank(x), pattern(flip)), positionBits), position)
			})
			k := mapping{name: fmt.Sprint("pack", t.name, []string{"Up", "Down"}[direction]), body: pack.body, memory: []element{u32, u32, f64}}
			u.writeLoop(fmt.Sprintf("packers[packing{dtype.%s, %t}]", t.name, flip != 0), k, f64, false)
		}
	}
	write("unpack", f64, of1(func(key *value) *value { return and(key, pattern(1<<positionBits-1)) }), f64, u32)
}

// rank maps 32 bits, in a lane of 64, to an unsigned number in the order of ir.Sort.
func (t dataType) rank(x *value) *value {
	const sign, infinity = 1 << 31, 0x7f800000
	switch t.class {
	case signed:
		return xor(x, pattern(sign))
	case floating:
		magnitude := and(x, pattern(sign-1))
		rank := choose(intLess(x, pattern(sign)), intAdd(x, pattern(sign)), intSub(pattern(sign), magnitude))
		return choose(intLess(pattern(infinity), magnitude), pattern(sign+infinity+1), rank)
	default:
		return x
	}
}

// writeRamp emits a loop that continues the first vector of dst, adding step for
// each further whole one.
func writeRamp(u *unit) {
	fmt.Fprintln(&u.installs, "continueRamp = ramp")
	u.untyped("ramp", "(dst P, n int, step uint32)", f32)
	const values, step = 0, 1
	dst := u.argReg("dst")
	u.argVec(step, "step")
	u.load(values, mem{base: dst}, f32)
	u.loop(u.argReg("n"), f32.lanes(), func() {
		u.store(mem{base: dst}, values, f32)
		u.apply(opIntAdd, values, values, step)
		u.advance(vectorBytes, dst)
	})
	u.ret()
}
