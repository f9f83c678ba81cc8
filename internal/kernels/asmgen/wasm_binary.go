package main

import (
	"encoding/binary"
	"slices"
)

// This file has as much of WebAssembly's binary format as the module needs.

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

// The numbers of sections, and what entries in them say of themselves.
const (
	typeSection, importSection, functionSection     = 1, 2, 3
	exportSection, elementSection, codeSection      = 7, 9, 10
	kindFunction, kindTable, kindMemory, kindGlobal = 0, 1, 2, 3
	typeFunction, typeFuncRef                       = 0x60, 0x70
	noMaximum, immutable                            = 0, 0
)

func number(n int) (b bytecode) {
	b.unsigned(n)
	return b
}

func text(s string) bytecode { return sized(bytecode(s)) }

func section(id byte, items ...bytecode) bytecode {
	return slices.Concat(bytecode{id}, sized(list(items...)))
}

// link returns a module of some kernels, none of which has parameters or results.
// It imports go.memory, the address go.frame and the table go.kernels, and puts each
// body that is not nil in that table. It exports run, which calls the entry whose
// number starts the frame, and returns 0.
func link(bodies []bytecode) bytecode {
	const kernelType, runType = 0, 1
	types := []bytecode{{runType}}
	code := []bytecode{sized(bytecode{0, globalGet, 0, i32Load, 0, 0, wasmCallIndirect, kernelType, 0, i32Const, 0, wasmEnd})}
	var entries []bytecode
	for i, body := range bodies {
		if body == nil {
			continue
		}
		entry := bytecode{0}
		entry.integer(i)
		entries = append(entries, slices.Concat(entry, bytecode{wasmEnd}, list(number(len(code)))))
		types, code = append(types, bytecode{kernelType}), append(code, sized(body))
	}
	fromGo := func(name string, description ...byte) bytecode {
		return slices.Concat(text("go"), text(name), description)
	}
	return slices.Concat(
		bytecode("\x00asm\x01\x00\x00\x00"),
		section(typeSection, bytecode{typeFunction, 0, 0}, bytecode{typeFunction, 0, 1, valueI32}),
		section(importSection,
			fromGo("memory", kindMemory, noMaximum, 0),
			fromGo("frame", kindGlobal, valueI32, immutable),
			fromGo("kernels", kindTable, typeFuncRef, noMaximum, 0)),
		section(functionSection, types...),
		section(exportSection, append(text("run"), kindFunction, 0)),
		section(elementSection, entries...),
		section(codeSection, code...))
}
