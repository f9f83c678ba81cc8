package main

import (
	"encoding/binary"
	"slices"
)

// This file has as much of WebAssembly's binary format as the module needs.

// Types of values, and of a block that takes and leaves none.
const (
	valueI32  = 0x7f
	valueV128 = 0x7b
	typeEmpty = 0x40
)

// Instructions of one byte.
const (
	wasmUnreachable  = 0x00
	wasmBlock        = 0x02
	wasmLoop         = 0x03
	wasmEnd          = 0x0b
	wasmBr           = 0x0c
	wasmBrIf         = 0x0d
	wasmReturn       = 0x0f
	wasmCallIndirect = 0x11
	localGet         = 0x20
	localSet         = 0x21
	localTee         = 0x22
	globalGet        = 0x23
	i32Load          = 0x28
	i32Const         = 0x41
	i32LtS           = 0x48
	i32GeS           = 0x4e
	i32Add           = 0x6a
	i32Shl           = 0x74
	simdPrefix       = 0xfd
)

// A simdOp is the number that follows simdPrefix.
type simdOp int

const (
	v128Load        simdOp = 0x00
	v128Load8x8S    simdOp = 0x01
	v128Load16x4S   simdOp = 0x03
	v128Load16x4U   simdOp = 0x04
	v128Load32Splat simdOp = 0x09
	v128Load64Splat simdOp = 0x0a
	v128Store       simdOp = 0x0b
	v128Const       simdOp = 0x0c
	i8x16Shuffle    simdOp = 0x0d
	i32x4Splat      simdOp = 0x11
	i32x4LtS        simdOp = 0x39
	i32x4GtS        simdOp = 0x3b
	f32x4Eq         simdOp = 0x41
	f32x4Lt         simdOp = 0x43
	f64x2Eq         simdOp = 0x47
	f64x2Lt         simdOp = 0x49
	v128And         simdOp = 0x4e
	v128Or          simdOp = 0x50
	v128Xor         simdOp = 0x51
	v128Bitselect   simdOp = 0x52
	v128Load32Lane  simdOp = 0x56
	v128Load64Lane  simdOp = 0x57
	v128Store32Lane simdOp = 0x5a
	v128Store64Lane simdOp = 0x5b
	v128Load32Zero  simdOp = 0x5c
	i16x8NarrowU    simdOp = 0x86
	i16x8ExtendLowS simdOp = 0x87
	i32x4ExtendLowS simdOp = 0xa7
	i32x4Shl        simdOp = 0xab
	i32x4ShrU       simdOp = 0xad
	i32x4Add        simdOp = 0xae
	i32x4Sub        simdOp = 0xb1
	i32x4Mul        simdOp = 0xb5
	i32x4MinS       simdOp = 0xb6
	i32x4MaxS       simdOp = 0xb8
	i32x4Dot        simdOp = 0xba
	i64x2Shl        simdOp = 0xcb
	i64x2ShrU       simdOp = 0xcd
	i64x2Add        simdOp = 0xce
	i64x2Sub        simdOp = 0xd1
	f32x4Sqrt       simdOp = 0xe3
	f32x4Add        simdOp = 0xe4
	f32x4Sub        simdOp = 0xe5
	f32x4Mul        simdOp = 0xe6
	f32x4Div        simdOp = 0xe7
	f32x4Min        simdOp = 0xe8
	f32x4Max        simdOp = 0xe9
	f32x4Pmin       simdOp = 0xea
	f32x4Pmax       simdOp = 0xeb
	f64x2Sqrt       simdOp = 0xef
	f64x2Add        simdOp = 0xf0
	f64x2Sub        simdOp = 0xf1
	f64x2Mul        simdOp = 0xf2
	f64x2Div        simdOp = 0xf3
	f64x2Min        simdOp = 0xf4
	f64x2Max        simdOp = 0xf5
	f64x2Pmin       simdOp = 0xf6
	f64x2Pmax       simdOp = 0xf7

	// These belong to relaxed SIMD.
	f32x4RelaxedMadd simdOp = 0x105
	f64x2RelaxedMadd simdOp = 0x107
)

// A bytecode is a run of bytes in a module.
type bytecode []byte

func (b *bytecode) put(bytes ...byte) { *b = append(*b, bytes...) }

// unsigned appends n in LEB128, which is Go's varint.
func (b *bytecode) unsigned(n int) { *b = binary.AppendUvarint(*b, uint64(n)) }

func (b *bytecode) signed(n int) {
	for ; n < -64 || n >= 64; n >>= 7 {
		b.put(byte(n) | 0x80)
	}
	b.put(byte(n) & 0x7f)
}

// indexed appends an instruction that names a local, a global or a depth.
func (b *bytecode) indexed(instruction byte, index int) {
	b.put(instruction)
	b.unsigned(index)
}

func (b *bytecode) integer(n int) {
	b.put(i32Const)
	b.signed(n)
}

func (b *bytecode) simd(ops ...simdOp) {
	for _, o := range ops {
		b.indexed(simdPrefix, int(o))
	}
}

// displacement ends a load or a store, and promises no alignment.
func (b *bytecode) displacement(bytes int) {
	b.put(0)
	b.unsigned(bytes)
}

func (b *bytecode) vector(low, high uint64) {
	b.simd(v128Const)
	*b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(*b, low), high)
}

// sized puts the length before a name, a section or a function's body.
func sized(content bytecode) (b bytecode) {
	b.unsigned(len(content))
	return append(b, content...)
}

// list puts their number before some items.
func list(items ...bytecode) (b bytecode) {
	b.unsigned(len(items))
	return append(b, slices.Concat(items...)...)
}

// link returns the module of some functions, none of which has parameters or results.
// It imports go.memory and the address go.frame. It exports run, which calls the
// function whose number starts the frame, and returns 0.
func link(bodies []bytecode) bytecode {
	const (
		typeSection, importSection, functionSection, tableSection = 1, 2, 3, 4
		exportSection, elementSection, codeSection                = 7, 9, 10
		kindFunction, kindMemory, kindGlobal                      = 0, 2, 3
		typeFunction, typeFuncRef                                 = 0x60, 0x70
		noMaximum, immutable                                      = 0, 0
	)
	name := func(s string) bytecode { return sized(bytecode(s)) }
	var types, numbers, code []bytecode
	run := bytecode{0, globalGet, 0, i32Load, 0, 0, wasmCallIndirect, 0, 0, i32Const, 0, wasmEnd}
	for i, body := range append(slices.Clone(bodies), run) {
		types, numbers, code = append(types, bytecode{either[byte](i < len(bodies), 0, 1)}), append(numbers, nil), append(code, sized(body))
		numbers[i].unsigned(i)
	}
	runNumber, kernels := numbers[len(bodies)], numbers[:len(bodies)]

	module := bytecode("\x00asm\x01\x00\x00\x00")
	section := func(id byte, items ...bytecode) { module = slices.Concat(module, bytecode{id}, sized(list(items...))) }
	section(typeSection, bytecode{typeFunction, 0, 0}, bytecode{typeFunction, 0, 1, valueI32})
	section(importSection,
		slices.Concat(name("go"), name("memory"), bytecode{kindMemory, noMaximum, 0}),
		slices.Concat(name("go"), name("frame"), bytecode{kindGlobal, valueI32, immutable}))
	section(functionSection, types...)
	section(tableSection, slices.Concat(bytecode{typeFuncRef, noMaximum}, runNumber))
	section(exportSection, slices.Concat(name("run"), bytecode{kindFunction}, runNumber))
	section(elementSection, slices.Concat(bytecode{0, i32Const, 0, wasmEnd}, list(kernels...)))
	section(codeSection, code...)
	return module
}
