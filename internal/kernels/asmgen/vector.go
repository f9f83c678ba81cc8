package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// A dataType is a dtype, as package vector's kernels see it.
type dataType struct {
	name   string // in package dtype
	stored element
	class  class
}

type class int

const (
	floating class = iota
	signed
	unsigned
	boolean
)

var (
	typeF32  = dataType{"F32", f32, floating}
	typeF64  = dataType{"F64", f64, floating}
	typeI8   = dataType{"I8", i8, signed}
	typeU8   = dataType{"U8", u8, unsigned}
	typeI32  = dataType{"I32", i32, signed}
	typeU32  = dataType{"U32", u32, unsigned}
	typeI64  = dataType{"I64", f64, signed} // only its size matters, since it fills any lane
	typeBool = dataType{"Bool", u8, boolean}

	dataTypes = []dataType{typeF32, typeF64, typeI8, typeU8, typeI32, typeU32, typeI64, typeBool}
)

// lanesOf returns the lanes that hold a type of so many bytes.
func lanesOf(size int) element { return map[int]element{1: octets, 2: f32, 4: f32, 8: f64}[size] }

// truths is the stored type of a predicate's results: 1 for a lane of ones, and 0
// for one of zeros.
var truths = element{"Bool", "bool", 1}

// A truthPacker is a machine that stores four vectors of truths faster than it
// does one at a time. It overwrites them.
type truthPacker interface{ packTruths(dst mem, masks [4]vec) }

// storeTruths overwrites masks and spare.
func (u *unit) storeTruths(dst mem, masks []vec, spare vec) {
	stored := u8
	if u.element == octets {
		stored = octets
	} else if p, ok := u.machine.(truthPacker); ok && len(masks) == 4 {
		p.packTruths(dst, [4]vec(masks))
		return
	}
	u.constant(spare, u.integer(1).bits)
	for i, mask := range masks {
		u.apply(opAnd, mask, mask, spare)
		u.store(mem{dst.base, dst.disp + i*u.lanes()}, mask, stored)
	}
}

// A formula is a function of one to three arguments, for some dtype.
type formula struct {
	arity int
	body  body

	result  element // if it is not stored as the arguments are
	partial bool    // it returns NaN where it has no answer
	lanes   element // if they are wider than the dtype
}

func of1(f func(x *value) *value) formula {
	return formula{arity: 1, body: func(_ element, v ...*value) *value { return f(v[0]) }}
}

func of2(f func(a, b *value) *value) formula {
	return formula{arity: 2, body: func(_ element, v ...*value) *value { return f(v[0], v[1]) }}
}

func (o op) formula(arity int) formula { return formula{arity: arity, body: direct(o)} }

func (f formula) asPredicate() formula { f.result = truths; return f }
func (f formula) asPartial() formula   { f.partial = true; return f }
func (f formula) in(e element) formula { f.lanes = e; return f }

// vectorKernels writes the kernels of package vector.
func vectorKernels(u *unit) {
	vectorMappings(u)
	for _, t := range []dataType{typeI8, typeU8} {
		t.writeByteExtreme(u, "Min", either(t == typeI8, opIntMin, opUintMin))
		t.writeByteExtreme(u, "Max", either(t == typeI8, opIntMax, opUintMax))
	}
	writeRamp(u)
}

// vectorMappings writes the kernels of package vector that may also have an AVX-512 version.
func vectorMappings(u *unit) {
	for _, t := range dataTypes {
		formulas := t.formulas()
		for _, name := range slices.Sorted(maps.Keys(formulas)) {
			t.writeFunction(u, name, formulas[name])
		}
		writeCasts(u, t)
		t.writeFolds(u)
		t.writeClamp(u)
	}
	writeNarrowArithmetic(u)
	for _, stored := range []element{u8, u16, u32, f64} {
		k := mapping{name: fmt.Sprint("where", 8*stored.size), body: where, memory: []element{u8, stored, stored, stored}}
		u.writeLoop(fmt.Sprintf("selects[%d]", stored.size), k, lanesOf(stored.size), false)
	}
	sortKernels(u)
}

func where(_ element, v ...*value) *value { return choose(intEqual(v[0], pattern(0)), v[2], v[1]) }

// formulas returns t's functions, under their names in package ir.
func (t dataType) formulas() map[string]formula {
	switch e := lanesOf(t.stored.size); t.class {
	case floating:
		return e.floatFormulas()
	case boolean:
		return boolFormulas()
	default:
		return integers{e, t.class == signed}.formulas()
	}
}

func (t dataType) writeFunction(u *unit, name string, f formula) {
	k := mapping{name: "do" + name + t.name, body: f.body, memory: slices.Repeat([]element{t.stored}, f.arity+1)}
	k.memory[f.arity] = cmp.Or(f.result, t.stored)
	u.writeLoop(fmt.Sprintf("functions[function{ir.%s, dtype.%s}]", name, t.name), k, cmp.Or(f.lanes, lanesOf(t.stored.size)), f.partial)
}

func (t dataType) writeClamp(u *unit) {
	lesser, greater := opMin, opMax
	switch t.class {
	case signed:
		lesser, greater = opIntMin, opIntMax
	case unsigned:
		lesser, greater = opUintMin, opUintMax
	case boolean:
		return
	}
	clamp := func(_ element, v ...*value) *value { return lesser.of(greater.of(v[0], v[1]), v[2]) }
	k := mapping{name: "clamp" + t.name, body: clamp, memory: slices.Repeat([]element{t.stored}, 4)}
	u.writeLoop(fmt.Sprintf("clamps[dtype.%s]", t.name), k, lanesOf(t.stored.size), false)
}

// writeNarrowArithmetic emits arithmetic on 16-bit floats, which widens, works and
// rounds in one pass.
func writeNarrowArithmetic(u *unit) {
	for _, t := range []dataType{{"F16", f16, floating}, {"BF16", bf16, floating}} {
		round := map[element]func(*value) *value{f16: f32.plainNaN, bf16: f32.roundToBF16}[t.stored]
		for i, o := range []op{opAdd, opSub, opMul, opDiv} {
			t.writeFunction(u, []string{"Add", "Sub", "Mul", "Div"}[i], of2(func(a, b *value) *value { return round(o.of(a, b)) }))
		}
	}
}

// writeFolds emits the folds that package simd lacks.
func (t dataType) writeFolds(u *unit) {
	e := lanesOf(t.stored.size)
	ones := uint64(math.MaxUint64) >> (64 - 8*e.size)
	write := func(name string, o op, identity uint64) {
		k := mapping{name: u.symbol("fold" + name + t.name), inputs: "a", body: first, noDst: true, folds: true, fold: o, integerIdentity: identity}
		fmt.Fprintf(&u.installs, "folds%d[function{ir.%s, dtype.%s}] = %s\n", 8*e.size, name, t.name, k.name)
		u.untyped(k.name, "(a P, n int) "+pick(e, "uint32", "uint64"), e)
		m := &mapper{unit: u, mapping: k, slices: u.argRegs("a"), count: u.argReg("n")}
		m.plan()
		m.run(true)
		u.result(m.totals[0])
		u.ret()
	}
	switch t {
	case typeI32, typeI64:
		write("Add", opIntAdd, 0)
		write("Min", opIntMin, ones>>1)
		write("Max", opIntMax, e.signBit())
	case typeU32:
		write("Add", opIntAdd, 0)
		write("Min", opUintMin, ones)
		write("Max", opUintMax, 0)
	case typeF64:
		write("Mul", opMul, e.bits(1))
	}
}

// writeLoop emits k, for lanes of e, with the signature of a vector.Loop.
func (u *unit) writeLoop(target string, k mapping, e element, partial bool) {
	params := []string{"a", "b", "c"}[:len(k.memory)-1]
	k.inputs, k.memory = strings.Join(params, ", "), slices.Clone(k.memory)
	if u.isWide() && e == octets {
		return
	}
	k.name = u.symbol(k.name)
	var sizes []string
	for i, stored := range k.memory {
		if stored.size == e.size && stored != truths {
			k.memory[i] = e
		} else if stored == i8 && i == len(params) { // a store has no sign
			k.memory[i] = u8
		}
		sizes = append(sizes, fmt.Sprint(stored.size))
	}
	// Only lanes of 4 or 8 bytes can be masked off, and only where memory holds the same.
	anyLength := e != octets && !slices.ContainsFunc(k.memory, func(stored element) bool { return stored != e })
	lanes := either(anyLength, 0, u.vectorSize()/e.size)
	kernel := fmt.Sprintf("newKernel(%s, %d, [4]uint8{%s}, %t)", k.name, lanes, strings.Join(sizes, ", "), partial)
	if table, key, isEntry := strings.Cut(target, "["); isEntry {
		fmt.Fprintf(&u.installs, "%s.set(%s, %s)\n", table, strings.TrimSuffix(key, "]"), kernel)
	} else {
		fmt.Fprintf(&u.installs, "%s = %s\n", target, kernel)
	}
	u.untyped(k.name, "(dst, a, b, c P, n int)", e)

	m := &mapper{unit: u, mapping: k}
	m.plan()
	m.slices, m.count = u.argRegs(append(params, "dst")...), u.argReg("n")
	m.run(anyLength)
	u.ret()
}

// untyped starts a kernel in whose signature P stands for unsafe.Pointer.
func (u *unit) untyped(name, signature string, e element) {
	u.element, u.labels = e, 0
	inGo := strings.ReplaceAll(signature, "P", "unsafe.Pointer")
	fmt.Fprintf(&u.stubs, "\n//go:noescape\nfunc %s%s\n", name, inGo)
	u.declared = append(u.declared, declaration{name, inGo})
	u.begin(name, "func"+strings.ReplaceAll(signature, "P", "*byte"), e)
}
