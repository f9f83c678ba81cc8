package main

import (
	"go/ast"
	"go/parser"
	"go/types"
	"slices"
)

// wasm is the machine of WebAssembly with 128-bit SIMD. A vec is two locals, and the
// browser's compiler gives out the real registers.
//
// Arguments and the result lie in the frame that package wasmsimd fills.
type wasm struct {
	fused   bool // opMulAdd is relaxed SIMD's, and not a product and a sum
	kernels []*wasmKernel
	*wasmKernel
}

// A wasmKernel is one function of the module.
type wasmKernel struct {
	e       element
	params  []parameter
	mulAdds bool // it differs with FMA
	omitted bool // from the module

	bytecode             // the stretch that is being written
	label      label     // where that starts
	stretches  []stretch // those before it
	prologue   bytecode  // sets the constants
	localTypes []bytecode
	locals     map[any]local
	regs       int
}

// A local is the index of a variable.
type local int

// The keys of a kernel's locals, besides reg.
type (
	half struct {
		vec
		index int
	}
	temporary int
	literal   [2]uint64
)

// The frame starts with the kernel's number and its result. Each argument then has
// an address and a value, which for a slice is its length.
const (
	frameResult = 8
	frameArgs   = 16
	argBytes    = 16
	argValue    = 8
)

// A parameter is a name in a signature, with its type in Go.
type parameter struct{ name, goType string }

func (p parameter) isAddress() bool { return p.goType[0] == '[' || p.goType[0] == '*' }

// parseSignature returns the parameters of a function type, and the type of its result if it has one.
func parseSignature(signature string) (params []parameter, result string) {
	f, _ := must(parser.ParseExpr(signature)).(*ast.FuncType)
	for _, field := range f.Params.List {
		for _, name := range field.Names {
			params = append(params, parameter{name.Name, types.ExprString(field.Type)})
		}
	}
	if f.Results != nil {
		result = types.ExprString(f.Results.List[0].Type)
	}
	return params, result
}

func (m *wasm) begin(_, signature string, e element) {
	m.wasmKernel = &wasmKernel{e: e, locals: map[any]local{}}
	m.params, _ = parseSignature(signature)
	m.kernels = append(m.kernels, m.wasmKernel)
}

func (m *wasm) ret() { m.put(wasmReturn) }

func (m *wasm) text() ([]byte, error) { return m.take(0), nil }

// take returns a module of the kernels from first on, and marks them as omitted.
func (m *wasm) take(first int) []byte {
	bodies := make([]bytecode, len(m.kernels))
	for i, k := range m.kernels[first:] {
		if !k.omitted {
			k.endStretch("", false)
			bodies[first+i] = slices.Concat(list(k.localTypes...), k.prologue, structured(k.stretches), bytecode{wasmEnd})
		}
		k.omitted = true
	}
	return link(bodies)
}

// registers is what is left of x86's sixteen, which are the fewest. Browsers keep
// any more vecs in memory.
func (m *wasm) registers() int { return 7 }

func (m *wasm) vectorSize() int { return vectorBytes }

func (k *wasmKernel) local(key any) local {
	l, ok := k.locals[key]
	if !ok {
		_, isReg := key.(reg)
		l = local(len(k.locals))
		k.locals[key], k.localTypes = l, append(k.localTypes, bytecode{1, either[byte](isReg, valueI32, valueV128)})
	}
	return l
}

func (k *wasmKernel) get(keys ...any) {
	for _, key := range keys {
		k.indexed(localGet, int(k.local(key)))
	}
}

func (k *wasmKernel) set(key any) { k.indexed(localSet, int(k.local(key))) }
func (k *wasmKernel) tee(key any) { k.indexed(localTee, int(k.local(key))) }

// setHalves sets each half of dst to what push leaves on the stack.
func (k *wasmKernel) setHalves(dst vec, push func(h int)) {
	for h := range 2 {
		push(h)
		k.set(half{dst, h})
	}
}

// setBoth sets both halves of dst to what is on the stack.
func (k *wasmKernel) setBoth(dst vec) {
	k.tee(half{dst, 0})
	k.set(half{dst, 1})
}

// literal returns the key of a local that holds a constant. Compilers would build
// it anew in each pass of a loop, from four instructions.
func (k *wasmKernel) literal(low, high uint64) literal {
	key := literal{low, high}
	if _, ok := k.locals[key]; !ok {
		k.prologue.vector(low, high)
		k.prologue.indexed(localSet, int(k.local(key)))
	}
	return key
}

// words returns the literal whose lanes of 32 bits all hold a pattern.
func (k *wasmKernel) words(bits uint64) literal { return k.literal(bits<<32|bits, bits<<32|bits) }

func (m *wasm) constant(dst vec, bits uint64) {
	if bits == 0 {
		m.vector(0, 0)
	} else {
		word := pick(m.e, bits<<32|bits, bits)
		m.get(m.literal(word, word))
	}
	m.setBoth(dst)
}

func (m *wasm) newReg() reg {
	m.regs++
	return reg(m.regs - 1)
}

// param returns an argument, and where it lies in the frame.
func (m *wasm) param(name string) (p parameter, disp int) {
	i := slices.IndexFunc(m.params, func(p parameter) bool { return p.name == name })
	return m.params[i], frameArgs + i*argBytes
}

// fromFrame loads the low half of a word: Go's have 64 bits, and the module's 32.
func (m *wasm) fromFrame(dst reg, disp int) {
	m.indexed(globalGet, 0)
	m.put(i32Load)
	m.displacement(disp)
	m.set(dst)
}

func (m *wasm) arg(dst reg, name string) {
	p, disp := m.param(name)
	m.fromFrame(dst, disp+either(p.isAddress(), 0, argValue))
}

func (m *wasm) argLen(dst reg, name string) {
	_, disp := m.param(name)
	m.fromFrame(dst, disp+argValue)
}

func (m *wasm) argVec(dst vec, name string) {
	_, disp := m.param(name)
	m.indexed(globalGet, 0)
	m.simd(pick(m.e, v128Load32Splat, v128Load64Splat))
	m.displacement(disp + argValue)
	m.setBoth(dst)
}

func (m *wasm) result(src vec) {
	m.indexed(globalGet, 0)
	m.get(half{src, 0})
	m.laneAccess(pick(m.e, v128Store32Lane, v128Store64Lane), frameResult, 0)
}

func (m *wasm) offset(dst, src reg, by int) {
	m.pushSum(src, by)
	m.set(dst)
}

func (m *wasm) pushSum(r reg, n int) {
	if m.get(r); n != 0 {
		m.integer(n)
		m.put(i32Add)
	}
}

func (m *wasm) pushProduct(r reg, factor int) {
	if m.get(r); factor > 1 {
		m.integer(log2(factor))
		m.put(i32Shl)
	}
}

func (m *wasm) addScaled(dst, a, b reg, scale int) {
	m.get(a)
	m.pushProduct(b, scale)
	m.put(i32Add)
	m.set(dst)
}

func (m *wasm) times(dst, src reg, factor int) {
	m.pushProduct(src, factor)
	m.set(dst)
}

func (m *wasm) loadInt32(dst reg, src mem) {
	disp := m.pushAddress(src, 0)
	m.put(i32Load)
	m.displacement(disp)
	m.set(dst)
}

func (m *wasm) loadInt(dst reg, src mem) { m.loadInt32(dst, src) }

func (k *wasmKernel) endStretch(target label, conditional bool) {
	k.stretches = append(k.stretches, stretch{k.label, k.bytecode, target, conditional})
	k.label, k.bytecode = "", nil
}

func (m *wasm) mark(l label) {
	m.endStretch("", false)
	m.label = l
}

func (m *wasm) jump(l label)                             { m.endStretch(l, false) }
func (m *wasm) jumpIfBelow(r reg, limit int, to label)   { m.jumpIf(r, i32LtS, limit, to) }
func (m *wasm) jumpIfAtLeast(r reg, limit int, to label) { m.jumpIf(r, i32GeS, limit, to) }

func (m *wasm) jumpIf(r reg, comparison byte, limit int, to label) {
	m.compare(r, comparison, limit)
	m.endStretch(to, true)
}

func (m *wasm) compare(r reg, comparison byte, limit int) {
	m.get(r)
	m.integer(limit)
	m.put(comparison)
}
