//go:build js && !noasm

package wasmsimd

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"syscall/js"
	"unsafe"
)

// The second module replaces the kernels that gain from FMA, and adds those that need
// it. A browser without relaxed SIMD rejects all of it.
var (
	//go:embed kernels.wasm
	plainCode []byte

	//go:embed kernels_fma.wasm
	fusedCode []byte
)

// A module is the kernels, ready to run.
type module struct {
	// Asking for trigger's length runs a kernel. Of the ways into JavaScript that is the
	// shortest: Invoke goes through an array and Reflect.apply, and takes twice as long.
	trigger js.Value
	fused   bool
	imports any // what each instance is given
}

// loaded is nil if no module could load.
var loaded = choose(os.Getenv("WEFT_WASM_SIMD"))

// Loaded reports whether kernels can be called.
func Loaded() bool { return loaded != nil }

// Fused reports whether they round a product and a sum once.
func Fused() bool { return Loaded() && loaded.fused }

// choose returns the best kernels that load and that the setting allows, or nil.
func choose(setting string) *module {
	if setting == "off" {
		return nil
	}
	if setting != "nofma" {
		// Relaxed SIMD rounds twice on a processor that has no FMA.
		if m, err := load(plainCode, fusedCode); err == nil && m.fused {
			return m
		}
	}
	m, _ := load(plainCode)
	return m
}

// Add loads a pair of modules with more kernels, and reports whether those can be called.
func Add(plain, fused []byte) (ok bool) {
	if !Loaded() {
		return false
	}
	defer func() { ok = recover() == nil }() // syscall/js turns exceptions into panics
	instantiate(plain, loaded.imports)
	if loaded.fused {
		instantiate(fused, loaded.imports)
	}
	return true
}

// instantiate puts a module's kernels in the table, and returns the function that runs one.
func instantiate(code []byte, imports any) js.Value {
	wasm, bytes := js.Global().Get("WebAssembly"), js.Global().Get("Uint8Array").New(len(code))
	js.CopyBytesToJS(bytes, code)
	return wasm.Get("Instance").New(wasm.Get("Module").New(bytes), imports).Get("exports").Get("run")
}

// maxKernels is the size of the table that the modules fill.
const maxKernels = 1024

// load compiles some modules and tries them. It does so synchronously: if initialisation
// waited for a promise, go.run would return before main had set up its functions.
// Browsers allow that for 8 MB on a page, or before Chromium 115 for only 4 KB.
func load(codes ...[]byte) (m *module, err error) {
	defer func() { // syscall/js turns exceptions into panics
		if thrown := recover(); thrown != nil {
			m, err = nil, fmt.Errorf("%v", thrown)
		}
	}()
	memory, err := goMemory()
	if err != nil {
		return nil, err
	}
	wasm := js.Global().Get("WebAssembly")
	imports := map[string]any{"go": map[string]any{
		"memory":  memory,
		"frame":   uintptr(unsafe.Pointer(&frame)),
		"kernels": wasm.Get("Table").New(map[string]any{"element": "anyfunc", "initial": maxKernels}),
	}}
	var run js.Value
	for _, code := range codes {
		run = instantiate(code, imports)
	}
	m = &module{imports: imports, trigger: js.Global().Get("Object").Call("defineProperty", map[string]any{}, "length", map[string]any{"get": run})}
	if err := m.probe(); err != nil {
		return nil, err
	}
	return m, nil
}

// probe has the module compute a·b + c for values that show how it rounds.
func (m *module) probe() error {
	const (
		kernel      = 0
		factor      = 1 + 0x1p-13
		roundedOnce = 0x1p-12 + 0x1p-26
		twice       = 0x1p-12
	)
	switch got := Result[float32](m.call(kernel, []Arg{Scalar[float32](factor), Scalar[float32](factor), Scalar[float32](-1)})); got {
	case roundedOnce, twice:
		m.fused = got == roundedOnce
		return nil
	default:
		return errors.New("the module does not share Go's memory")
	}
}

// goMemory returns the WebAssembly.Memory of this program. No API gives it, but
// wasm_exec.js's Go object holds it, and syscall/js knows that object by the
// number after globalThis's.
func goMemory() (js.Value, error) {
	type layout struct {
		ref       uint64
		finalizer *uint64
	}
	const globalThis = 0x7ff8_0001_0000_0005 // a NaN that says "object 5"
	value := js.Global()
	fields := (*layout)(unsafe.Pointer(&value))
	if unsafe.Sizeof(value) != unsafe.Sizeof(*fields) || fields.ref != globalThis {
		return js.Value{}, errors.New("syscall/js has another layout")
	}
	fields.ref++
	for _, name := range []string{"_inst", "exports", "mem"} {
		value = js.Global().Get("Reflect").Call("get", value, name) // unlike Get, Call survives an exception
	}
	return value, nil
}
